/* tftctl: starts, stops and watches tftd's runs. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "config/service.h"
#include "daemon/client/client.h"
#include "daemon/client/published.h"
#include "daemon/client/views.h"
#include "daemon/progress.h"

enum { POLL_MICROSECONDS = 100000 };

/* Prints the answer and frees it. */
static bool show(json_t *answer, const Arguments *a, View *view, Error *error) {
    bool ok = answer && (cli_flag(a, "json") ? json_print : view)(answer, error);
    json_decref(answer);
    return ok;
}

static bool get(const Arguments *a, const char *collection, const char *action, View *view,
                Error *error) {
    Call call = {"GET", collection, a->operand_count ? a->operands[0] : NULL, action};
    return show(client_call(a, call, error), a, view, error);
}

static json_t *post(const Arguments *a, const char *collection, const char *action, json_t *body,
                    Error *error) {
    return client_call(
        a,
        (Call){"POST", collection, a->operand_count ? a->operands[0] : NULL, action, .body = body},
        error);
}

static bool is_run_id(const char *name) {
    return *name && !name[strspn(name, "0123456789")];
}

typedef struct RunId {
    char text[24];
} RunId;

static RunId id_of(const json_t *run) {
    RunId id;
    snprintf(id.text, sizeof id.text, "%" PRId64, json_integer_at(run, "id"));
    return id;
}

/* Takes over `run`, and returns it as it is once it has ended. */
static json_t *follow(const Arguments *a, json_t *run, bool quietly, Error *error) {
    ProgressView view = {0};
    RunId id = id_of(run);
    for (bool first = true; run && (first || json_is_object(json_at(run, "progress")));
         first = false) {
        if (!first && !quietly) {
            progress_show(&view, json_at(run, "progress"));
        }
        usleep(first ? 0 : POLL_MICROSECONDS);
        json_decref(run);
        run = client_call(a, (Call){"GET", "runs", id.text}, error);
    }
    progress_end();
    return run;
}

/* Fails as the run did. */
static bool wait_for(const Arguments *a, json_t *run, Error *error) {
    if (!(run = follow(a, run, false, error))) {
        return false;
    }
    Error outcome;
    error_write(&outcome, (ErrorKind)json_integer_at(run, "exit_status"), "run %" PRId64 " %s: %s",
                json_integer_at(run, "id"), json_text_at(run, "state", ""),
                json_text_at(run, "message", ""));
    if (!show(run, a, view_run, error)) {
        return false;
    }
    *error = outcome;
    return outcome.kind == ERROR_NONE;
}

static bool show_or_wait(const Arguments *a, json_t *run, Error *error) {
    return cli_flag(a, "wait") ? wait_for(a, run, error) : show(run, a, view_run, error);
}

static bool start(const Arguments *a, Error *error) {
    const char *assignments[MAX_OPTIONS_GIVEN];
    int count = cli_all(assignments, a, "set");
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        json_push(&list, json_text(assignments[i]));
    }
    json_t *body = json_pack("{so}", "set", list);
    if (cli_flag(a, "no-publish")) {
        json_put(&body, "publish", json_false());
    }
    return (body || error_memory(error)) &&
           show_or_wait(a, post(a, "jobs", "start", body, error), error);
}

static bool stop(const Arguments *a, Error *error) {
    json_t *run = post(a, is_run_id(a->operands[0]) ? "runs" : "jobs", "stop", NULL, error);
    return show(follow(a, run, true, error), a, view_run, error);
}

static bool resume(const Arguments *a, Error *error) {
    return show_or_wait(a, post(a, "runs", "resume", NULL, error), error);
}

/* The run that the operand names. Of a job's runs, or of all, that is the oldest that is active, or
 * else the newest. */
static json_t *find_run(const Arguments *a, Error *error) {
    const char *name = a->operand_count ? a->operands[0] : NULL;
    if (name && is_run_id(name)) {
        return client_call(a, (Call){"GET", "runs", name}, error);
    }
    json_t *runs = client_call(a, (Call){"GET", "runs", .key = "job", .value = name}, error);
    json_t *chosen = json_array_get(runs, 0);
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        chosen = json_is_object(json_at(run, "progress")) ? run : chosen;
    }
    if (runs && !chosen) {
        error_input(error, "there is no run yet; begin one with `tftctl start JOB`");
    }
    json_t *run = chosen ? client_call(a, (Call){"GET", "runs", id_of(chosen).text}, error) : NULL;
    json_decref(runs);
    return run;
}

static bool watch(const Arguments *a, Error *error) {
    return wait_for(a, find_run(a, error), error);
}

/* Waits for the publication that a change of model brings. */
static bool show_when_published(const Arguments *a, json_t *job, Error *error) {
    while (json_is_true(json_at(job, "publishing"))) {
        usleep(POLL_MICROSECONDS);
        json_t *now = client_call(a, (Call){"GET", "jobs", json_text_at(job, "name", "")}, error);
        json_decref(job);
        job = now;
    }
    bool published = !json_text_at(job, "publication_error", NULL) ||
                     error_set(error, "the model is pinned, but could not publish: %s",
                               json_text_at(job, "publication_error", ""));
    return show(job, a, view_job, error) && published;
}

static bool promote(const Arguments *a, Error *error) {
    return show_when_published(a, post(a, "runs", "promote", NULL, error), error);
}

static bool roll_back(const Arguments *a, Error *error) {
    return show_when_published(a, post(a, "jobs", "rollback", NULL, error), error);
}

static bool unpin(const Arguments *a, Error *error) {
    return show(post(a, "jobs", "unpin", NULL, error), a, view_job, error);
}

static bool reload(const Arguments *a, Error *error) {
    json_t *jobs = post(a, "reload", NULL, NULL, error);
    bool sound = true;
    for (size_t i = 0; sound && i < json_array_size(jobs); i++) {
        const char *fault = json_text_at(json_array_get(jobs, i), "error", NULL);
        sound = !fault || error_input(error, "%s", fault);
    }
    return show(jobs, a, view_jobs, error) && sound;
}

static bool logs(const Arguments *a, Error *error) {
    Text log = {0};
    json_t *lines = json_array();
    json_t *run = find_run(a, error);
    bool ok = run && client_fetch(&log, a, (Call){"GET", "runs", id_of(run).text, "log"}, error);
    json_decref(run);
    for (char *rest = log.data, *line = NULL; ok && (line = strsep(&rest, "\n")) && *line;) {
        cli_flag(a, "json") ? json_push(&lines, json_text(line)) : (void)puts(line);
    }
    ok = ok && (!cli_flag(a, "json") || json_print(lines, error));
    json_decref(lines);
    text_free(&log);
    return ok;
}

static bool runs(const Arguments *a, Error *error) {
    Call call = {"GET", "runs", .key = "job", .value = a->operand_count ? a->operands[0] : NULL};
    return show(client_call(a, call, error), a, view_runs, error);
}

static bool status(const Arguments *a, Error *error) {
    return get(a, "status", NULL, view_status, error);
}

static bool show_run(const Arguments *a, Error *error) {
    return show(find_run(a, error), a, view_run, error);
}

static bool jobs(const Arguments *a, Error *error) {
    return get(a, "jobs", NULL, view_jobs, error);
}

static bool models(const Arguments *a, Error *error) {
    return get(a, "jobs", "models", view_models, error);
}

static bool gpus(const Arguments *a, Error *error) {
    return get(a, "gpus", NULL, view_gpus, error);
}

static const Option options[] = {
    {"wait", NULL, "Show progress until the run ends, and exit as it did"},
    {"set", "KEY=VALUE", "Change a tuning key for this run, such as training.epochs=5"},
    {"symbol", "NAME", "Only this symbol; it may be repeated"},
    {"no-publish", NULL, "Train and report, and change nothing that is served"},
    {"as-of", "TIME", "What had been published by this time, in UTC"},
    {"by", "GROUP", "symbol, step or month"},
    {"from", "TIME", "The first origin"},
    {"format", "FORMAT", "table, csv or json"},
    {"socket", "PATH", "tftd's socket (default: TFTD_SOCKET, or " DEFAULT_SOCKET ")"},
    {"json", NULL, "Print the result as JSON"},
    {0},
};

#define ALWAYS "socket json"

static const Command commands[] = {
    {"status", "", 0, 0, ALWAYS, "Show the jobs, the active runs and the GPUs", status},
    {"start", "JOB", 1, 1, "wait set no-publish " ALWAYS, "Train a job now", start},
    {"stop", "RUN|JOB", 1, 1, ALWAYS, "Stop a run at a checkpoint", stop},
    {"resume", "RUN", 1, 1, "wait " ALWAYS, "Go on with a run that stopped or failed", resume},
    {"watch", "[RUN|JOB]", 0, 1, ALWAYS, "Follow a run to its end", watch},
    {"check", "[JOB]", 0, 1, ALWAYS, "Fail, with reasons, unless the forecasts can be used",
     command_check},
    {"forecast", "JOB", 1, 1, "symbol as-of format " ALWAYS, "Show a job's newest forecasts",
     command_forecast},
    {"risk", "JOB", 1, 1, "symbol as-of format " ALWAYS,
     "Show its value at risk and expected shortfall", command_risk},
    {"scores", "JOB", 1, 1, "by from " ALWAYS, "Show live loss and coverage beside the baseline's",
     command_scores},
    {"compare", "RUN RUN", 2, 2, ALWAYS,
     "Score two runs' models on the dates that neither has seen", command_compare},
    {"runs", "[JOB]", 0, 1, ALWAYS, "List runs, the newest first", runs},
    {"show", "RUN|JOB", 1, 1, ALWAYS, "Show a run and its scores", show_run},
    {"logs", "RUN|JOB", 1, 1, ALWAYS, "Print a run's log", logs},
    {"jobs", "", 0, 0, ALWAYS, "List the jobs", jobs},
    {"models", "JOB", 1, 1, ALWAYS, "List a job's models, and why each was or was not promoted",
     models},
    {"promote", "RUN", 1, 1, ALWAYS, "Pin a run's model, and publish from it", promote},
    {"rollback", "JOB", 1, 1, ALWAYS, "Pin the previous model, and publish from it", roll_back},
    {"unpin", "JOB", 1, 1, ALWAYS, "Let new models be promoted again", unpin},
    {"gpus", "", 0, 0, ALWAYS, "Show the GPUs", gpus},
    {"reload", "", 0, 0, ALWAYS, "Reread the folder of jobs", reload},
    {0},
};

int main(int argc, char **argv) {
    return cli_main(&(Program){"tftctl",
                               "Start, stop and watch tftd's runs, and read its forecasts", options,
                               commands},
                    argc, argv);
}
