#include "daemon/client/run_commands.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/comparison_view.h"
#include "daemon/progress.h"

typedef struct RunId {
    char text[24];
} RunId;

static RunId id_of(const json_t *run) {
    RunId id;
    snprintf(id.text, sizeof id.text, "%" PRId64, json_integer_at(run, "id"));
    return id;
}

static bool is_run_id(const char *name) {
    return *name && !name[strspn(name, "0123456789")];
}

static bool is_active(const json_t *run) {
    return json_is_object(json_at(run, "progress"));
}

static json_t *fetch_run(const Arguments *a, const char *id, Error *error) {
    return client_call(a, (Call){.collection = "runs", .name = id}, error);
}

/* Takes over `run`, which may be NULL, and returns it in full once it has ended. */
static json_t *follow(const Arguments *a, json_t *run, bool quietly, Error *error) {
    if (!run) {
        return NULL;
    }
    ProgressView view = {0};
    RunId id = id_of(run);
    while (true) {
        json_decref(run);
        run = fetch_run(a, id.text, error);
        if (!is_active(run)) {
            break;
        }
        if (!quietly) {
            progress_show(&view, json_at(run, "progress"));
        }
        g_usleep(POLL_MICROSECONDS);
    }
    progress_end();
    return run;
}

/* Fails as the run did. */
static bool wait_for(const Arguments *a, json_t *started, Error *error) {
    json_auto_t *run = follow(a, started, false, error);
    if (!client_show(json_incref(run), a, view_run, error)) {
        return false;
    }
    error_write(error, (ErrorKind)json_integer_at(run, "exit_status"), "run %s %s: %s",
                id_of(run).text, json_text_at(run, "state", ""), json_text_at(run, "message", ""));
    return error->kind == ERROR_NONE;
}

static bool show_or_wait(const Arguments *a, json_t *run, Error *error) {
    return cli_flag(a, "wait") ? wait_for(a, run, error) : client_show(run, a, view_run, error);
}

bool command_start(const Arguments *a, Error *error) {
    const char *assignments[MAX_OPTIONS_GIVEN];
    int count = cli_all(assignments, a, "set");
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(list, json_text(assignments[i]));
    }
    json_auto_t *body = json_pack("{so sb}", "set", list, "publish", !cli_flag(a, "no-publish"));
    Call call = {.is_post = true,
                 .collection = "jobs",
                 .name = a->operands[0],
                 .action = "start",
                 .body = body};
    return show_or_wait(a, client_call(a, call, error), error);
}

bool command_stop(const Arguments *a, Error *error) {
    const char *name = a->operands[0];
    Call call = {.is_post = true,
                 .collection = is_run_id(name) ? "runs" : "jobs",
                 .name = name,
                 .action = "stop"};
    json_t *run = follow(a, client_call(a, call, error), true, error);
    return client_show(run, a, view_run, error);
}

bool command_resume(const Arguments *a, Error *error) {
    Call call = {.is_post = true, .collection = "runs", .name = a->operands[0], .action = "resume"};
    return show_or_wait(a, client_call(a, call, error), error);
}

static json_t *fetch_runs(const Arguments *a, Error *error) {
    return client_call(a, (Call){.collection = "runs", .query = {{"job", client_subject(a)}}},
                       error);
}

/* The run that the operand names. Of a job's runs, or of all, that is the oldest that is active, or
 * else the newest. */
static json_t *find_run(const Arguments *a, Error *error) {
    const char *name = client_subject(a);
    if (name && is_run_id(name)) {
        return fetch_run(a, name, error);
    }
    json_auto_t *runs = fetch_runs(a, error);
    if (!runs) {
        return NULL;
    }
    const json_t *chosen = json_array_get(runs, 0);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        if (is_active(json_array_get(runs, i))) {
            chosen = json_array_get(runs, i);
        }
    }
    if (!chosen) {
        error_input(error, "there is no run yet; begin one with `tftctl start JOB`");
        return NULL;
    }
    return fetch_run(a, id_of(chosen).text, error);
}

bool command_watch(const Arguments *a, Error *error) {
    return wait_for(a, find_run(a, error), error);
}

bool command_runs(const Arguments *a, Error *error) {
    return client_show(fetch_runs(a, error), a, view_runs, error);
}

bool command_show(const Arguments *a, Error *error) {
    return client_show(find_run(a, error), a, view_run, error);
}

bool command_logs(const Arguments *a, Error *error) {
    json_auto_t *run = find_run(a, error);
    if (!run) {
        return false;
    }
    g_autoptr(GString) log = g_string_new(NULL);
    RunId id = id_of(run);
    if (!client_fetch(log, a, (Call){.collection = "runs", .name = id.text, .action = "log"},
                      error)) {
        return false;
    }
    if (!cli_flag(a, "json")) {
        fputs(log->str, stdout);
        return true;
    }
    g_auto(GStrv) lines = g_strsplit(log->str, "\n", -1);
    json_auto_t *list = json_array();
    for (char **line = lines; *line && **line; line++) {
        json_array_append_new(list, json_text(*line));
    }
    return json_print(list, error);
}

bool command_compare(const Arguments *a, Error *error) {
    g_autoptr(GString) others = g_string_new(a->operands[1]);
    for (int i = 2; i < a->operand_count; i++) {
        g_string_append_printf(others, ",%s", a->operands[i]);
    }
    Call call = {.is_post = true,
                 .collection = "runs",
                 .name = a->operands[0],
                 .action = "compare",
                 .query = {{"with", others->str}, {"on", cli_text(a, "on", NULL)}},
                 .is_slow = true};
    return client_show(client_call(a, call, error), a, comparison_view, error);
}
