#include "forecast/bookmark.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/version.h"
#include "checkpoints/checksum.h"
#include "data/read/digest.h"
#include "forecast/members/regression/apply.h"

enum { UNSETTLED_BARS = 4 }; /* of each symbol, whose revision costs no replay */
enum { RUN_FIELDS = sizeof(TimeRun) / sizeof(int32_t) };

static MemberFit *regression_in(Model *model) {
    return &model->members->fits[MEMBER_regression];
}

/* All that the states depend on, other than the rows. */
static char *key_of(const Model *model) {
    struct stat database = {0};
    stat(model->job.data.database, &database);
    char *job = json_dumps(model->job.document, JSON_SORT_KEYS);
    char *key = g_strdup_printf("%s %s %ju %s", TFTD_VERSION, model->checksum,
                                (uintmax_t)database.st_ino, job ? job : "");
    free(job);
    return key;
}

static int64_t reach_of(const Model *model) {
    return dataset_reach(&model->job, &model->fit, model_history(model));
}

/* Whether the table has future rows decides the steps' times from every origin, past ones too. */
static uint64_t digest_recent(const Model *model, const Bars *bars, Time settled) {
    return digest_rows(bars, settled, settled, reach_of(model)) + digest_beside(bars, settled) +
           bars->reads_ahead;
}

static uint64_t digest_whole(const Bookmark *b, const Bars *bars, Time settled) {
    return digest_rows(bars, b->start, settled, reach_of(b->model)) +
           digest_rows(bars, b->start - PATTERN_SPAN, b->start, 0);
}

static void store_timetable(TensorFile *file, const Timetable *t) {
    json_t *symbols = json_array();
    for (int i = 0; i < t->symbols.count; i++) {
        json_push(&symbols, json_text(t->symbols.items[i]));
    }
    tensor_file_set_json(file, "symbols", symbols);
    tensor_file_add(file, "timetable",
                    tensor_wrap(t->runs->data, DTYPE_I32, SHAPE(t->runs->len, RUN_FIELDS)));
}

static bool read_timetable(Timetable *t, const TensorFile *file, Time end) {
    Tensor runs = tensor_file_find(file, "timetable");
    if (tensor_is_none(runs) || runs.type != DTYPE_I32) {
        return false;
    }
    *t = (Timetable){.end = end, .runs = g_array_new(false, false, sizeof(TimeRun))};
    g_array_append_vals(t->runs, tensor_data(runs), (guint)(tensor_count(runs) / RUN_FIELDS));
    json_auto_t *symbols = tensor_file_get_json(file, "symbols");
    for (size_t i = 0; json_is_string(json_array_get(symbols, i)); i++) {
        names_add(&t->symbols, json_string_value(json_array_get(symbols, i)));
    }
    return true;
}

static bool read_states(Bookmark *b, const TensorFile *file) {
    g_autofree char *key = key_of(b->model);
    if (g_strcmp0(tensor_file_get(file, "key"), key) != 0) {
        return false;
    }
    json_auto_t *digests = tensor_file_get_json(file, "digests");
    b->digests = (Digests){.settled = json_integer_at(digests, "settled"),
                           .recent = (uint64_t)json_integer_at(digests, "recent"),
                           .whole = (uint64_t)json_integer_at(digests, "whole")};

    MemberFit regression = *regression_in(b->model);
    json_auto_t *state = tensor_file_get_json(file, "regression");
    bool ok = regression.member->load(&regression, state, file, &b->model->fit);
    b->regression = regression.state;

    json_auto_t *tracking = tensor_file_get_json(file, "tracking");
    b->calibration.width = b->model->calibration.width;
    b->calibration.sets = b->model->calibration.sets;
    ok = ok && calibration_state_restore(&b->calibration, file, tracking, &(Error){0});
    return ok && read_timetable(&b->timetable, file, b->digests.settled);
}

static bool passes_scan(const Bookmark *b) {
    const Model *model = b->model;
    Recall recall = {.as_of = AS_OF_NOW, .from = b->start, .history = model_history(model)};
    Dataset all = {0};
    bool ok = dataset_read(&all, &model->job, &model->fit, recall, &(Error){0});
    ok = ok && digest_whole(b, &all.bars, b->digests.settled) == b->digests.whole;
    dataset_free(&all);
    return ok;
}

static void exchange_states(Bookmark *b) {
    CalibrationState calibration = b->model->calibration;
    void *regression = regression_in(b->model)->state;
    b->model->calibration = b->calibration;
    regression_in(b->model)->state = b->regression;
    b->calibration = calibration;
    b->regression = regression;
    b->is_in_use = !b->is_in_use;
}

void bookmark_resume(Bookmark *b, StreamRequest *request, bool scans) {
    b->start = stream_start(b->model, TIME_MAX);
    if (!b->path) {
        return;
    }
    request->keeps_rows = true;
    TensorFile file = {0};
    bool is_sound = checksum_read(&file, b->path, &(Error){0}) && read_states(b, &file);
    tensor_file_free(&file);
    if (is_sound && (!scans || passes_scan(b))) {
        exchange_states(b);
        request->timetable = &b->timetable;
    } else {
        unlink(b->path);
    }
}

/* The least, over the active symbols, of the time that is `back` bars before a row: the last one,
 * or if that is earlier the last origin, and the last by `limit`. */
static Time time_behind_all(const Dataset *d, Time limit, int64_t back) {
    const Panel *p = &d->panel;
    Time time = TIME_MAX;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t origin = origins_last(p, s, s->first + s->count);
        if (origin >= 0 && dataset_is_active(d, s)) {
            int64_t row = MIN(origin, panel_row_at(p, s, limit + 1) - 1) - back;
            time = MIN(time, row >= s->first ? p->times[row] : p->times[s->first] - 1);
        }
    }
    return time;
}

bool bookmark_confirm(Bookmark *b, StreamRequest *request, const Stream *stream) {
    const Dataset *d = &stream->data;
    if (!b->is_in_use) {
        return true;
    }
    if (time_behind_all(d, d->newest, 0) >= b->digests.settled &&
        digest_recent(b->model, &d->bars, b->digests.settled) == b->digests.recent) {
        return true;
    }
    exchange_states(b);
    request->timetable = NULL;
    unlink(b->path);
    return false;
}

/* A forecast reads the known inputs of its horizon, so the states stop that far short of the rows
 * that are settled. */
void bookmark_prepare(Bookmark *b, Stream *stream) {
    const Dataset *d = &stream->data;
    const Model *model = b->model;
    if (!b->path || b->start == TIME_MAX) {
        return;
    }
    Time settled = time_behind_all(d, d->newest, UNSETTLED_BARS);
    if (settled == TIME_MAX || (b->is_in_use && settled <= b->digests.settled)) {
        return;
    }
    Time through = time_behind_all(d, settled, model->job.horizon);
    if (through <= MAX(model->calibration.through, b->start)) {
        return;
    }
    b->next.through = through;
    b->next_digests =
        (Digests){.settled = settled, .recent = digest_recent(model, &d->bars, settled)};
    if (b->is_in_use) {
        b->next_digests.whole =
            b->digests.whole + digest_rows(&d->bars, b->digests.settled, settled, 0);
    } else {
        b->next_digests.whole = digest_whole(b, &d->bars, settled);
    }
    stream->next_calibration = &b->next;
}

void bookmark_save(Bookmark *b, const Stream *stream) {
    if (b->next.through == 0) {
        return;
    }
    MemberFit *regression = regression_in(b->model);
    regression_advance(regression, &stream->data.panel, b->next.through);
    g_autofree char *key = key_of(b->model);
    TensorFile file = {0};
    tensor_file_set(&file, "key", key);
    tensor_file_set_json(&file, "digests",
                         json_pack("{sI sI sI}", "settled", (json_int_t)b->next_digests.settled,
                                   "recent", (json_int_t)b->next_digests.recent, "whole",
                                   (json_int_t)b->next_digests.whole));
    tensor_file_set_json(&file, "regression",
                         regression->member->save(&file, regression, &b->model->fit));
    calibration_state_store(&file, &b->next);
    const Dataset *d = &stream->data;
    Time first_seen = time_behind_all(d, regression_start(regression, b->next.through),
                                      dataset_window(&b->model->job, &b->model->fit));
    Timetable timetable =
        timetable_take(&d->panel, first_seen - PATTERN_SPAN, b->next_digests.settled);
    store_timetable(&file, &timetable);
    checksum_write(&file, "bookmark", b->path, &(Error){0});
    tensor_file_free(&file);
    timetable_free(&timetable);
}

void bookmark_free(Bookmark *b) {
    timetable_free(&b->timetable);
    if (b->regression) {
        regression_in(b->model)->member->free(b->regression);
    }
    calibration_state_free(&b->calibration);
    calibration_state_free(&b->next);
}
