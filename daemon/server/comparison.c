#include "daemon/server/comparison.h"

#include "base/text.h"
#include "daemon/server/runs.h"
#include "forecast/compare.h"

enum { MOST_COMPARED = 100 };

typedef struct Comparing {
    Request *request;
    json_t *runs, *result;
} Comparing;

static void on_result(void *context, json_t *result) {
    Comparing *comparing = context;
    json_decref(comparing->result);
    comparing->result = json_incref(result);
}

static void on_end(void *context, const Error *why) {
    g_autofree Comparing *comparing = context;
    json_auto_t *runs = comparing->runs;
    json_auto_t *result = comparing->result;
    Request *r = comparing->request;
    Server *server = r->context;
    server->comparison = NULL;
    workers_end_helper(&server->workers);
    if (why->kind) {
        http_refuse(
            r, why->kind == ERROR_INPUT ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR,
            "%s", why->message);
        return;
    }
    json_object_set(result, "runs", runs);
    http_reply_json(r, MHD_HTTP_OK, json_incref(result));
}

static bool add_run(json_t *runs, const Run *run) {
    if (!run || !run_has_model(run) || json_array_size(runs) == MOST_COMPARED) {
        return false;
    }
    json_array_append_new(runs, json_integer(run->id));
    return true;
}

static bool list_runs(json_t *runs, const Server *server, const Run *first, const char *others) {
    g_auto(GStrv) names = g_strsplit(others ? others : "", ",", -1);
    bool ok = *names && add_run(runs, first);
    for (char **name = names; ok && *name; name++) {
        int64_t id = 0;
        ok = text_to_integer(&id, *name) && add_run(runs, runs_find(server, id));
    }
    return ok;
}

void comparison_start(Request *r, Server *server, const Run *first) {
    json_auto_t *runs = json_array();
    const char *dates = http_query(r, "on");
    int on = dates ? settings_choose(compared_dates_names, dates) : COMPARE_ON_VALIDATION;
    if (on < 0) {
        http_refuse(r, MHD_HTTP_BAD_REQUEST, "on must be validation or test");
        return;
    }
    if (!list_runs(runs, server, first, http_query(r, "with"))) {
        http_refuse(r, MHD_HTTP_BAD_REQUEST,
                    "name from 2 to %d runs that have models; see `tftctl models`", MOST_COMPARED);
        return;
    }
    if (server->comparison || !workers_have_room(&server->workers)) {
        http_refuse(r, MHD_HTTP_CONFLICT,
                    "tftd is busy with another comparison, or with publishing; try again");
        return;
    }
    GPtrArray *words = workers_command(&server->workers, "compare");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        int64_t id = json_integer_value(json_array_get(runs, i));
        g_ptr_array_add(words, server_run_file(&server->settings, id, ""));
    }
    words_add(words, "--on=%s", compared_dates_names[on]);
    words_add(words, "--events");
    Comparing *comparing = g_new(Comparing, 1);
    *comparing = (Comparing){.request = r, .runs = json_incref(runs)};
    server->comparison = workers_start_helper(
        &server->workers, words,
        (ChildEvents){.on_message = on_result, .on_end = on_end, .context = comparing});
}
