/* A data set that is loaded and fitted, for unit tests. */
#pragma once

#include <unistd.h>

#include "base/sql.h"
#include "forecast/model.h"
#include "tests/unit.h"

typedef struct Fitted {
    Dataset data;
    Model model;
} Fitted;

/* Symbols A and B have daily bars, on which `columns` may use i (the day), k (0 or 1) and u (noise
 * from 0 to 1). `keys` is the job, without its braces or its data. */
static inline Fitted *fitted_open(int days, const char *columns, const char *keys) {
    char path[] = "/tmp/tftd-test-XXXXXX";
    sqlite3 *db = NULL;
    Error error = {0};
    Job job = {0};
    Fitted *f = calloc(1, sizeof *f);
    close(mkstemp(path));
    json_t *text = json_sprintf("{\"data\": {\"database\": \"%s\"}, %s}", path, keys);
    bool ok = sql_open(&db, path, true, &error) &&
              sql_run(db, &error,
                      "CREATE TABLE bars AS WITH RECURSIVE n(j, x) AS (SELECT 0, 1 UNION ALL "
                      "SELECT j + 1, x * 48271 %% 2147483647 FROM n WHERE j + 1 < 2 * %d) "
                      "SELECT char(65 + k) AS symbol, date('2020-01-06', i || ' days') AS time, %s "
                      "FROM (SELECT j / 2 AS i, j %% 2 AS k, x / 2147483647.0 AS u FROM n)",
                      days, columns) &&
              job_parse(&job, json_loads(json_string_value(text), 0, NULL), &error) &&
              dataset_load(&f->data, &job, AS_OF_NOW, &error);
    f->model = (Model){.job = job_copy(&f->data.job), .fit = fit_take(&f->data.draft)};
    ok = ok && model_fit(&f->model, &f->data, &error);
    sqlite3_close(db);
    unlink(path);
    json_decref(text);
    job_free(&job);
    assert_string_equal(ok ? "" : error.message, "");
    return f;
}

/* A member's frames from a row of symbol A (0) or B (1). */
static inline void fitted_frames(Frame *frames, const Fitted *f, int member, int symbol, int day) {
    const PanelSymbol *s = &f->data.panel.symbols[symbol];
    PastOrigin past;
    member_frames(frames, &f->model.members->fits[member],
                  origin_in_the_past(&past, f->model.members, &f->data.panel, s, s->first + day));
}

static inline void fitted_close(Fitted *f) {
    dataset_free(&f->data);
    model_free(&f->model);
    free(f);
}
