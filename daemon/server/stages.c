#include "daemon/server/stages.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "daemon/server/gpus.h"
#include "daemon/server/runs.h"

enum { MOST_CURVE_POINTS = 1000 };

static void on_log(void *context, const char *line) {
    runs_log(context, "%s", line);
}

static void add_run_file(GPtrArray *words, const Run *run, int64_t id, const char *name) {
    g_ptr_array_add(words, server_run_file(&run->job->server->settings, id, name));
}

static void retry_or_fail(Run *run, const Error *why) {
    if (!runs_retry(run, why)) {
        runs_end(run, RUN_FAILED, why);
    }
}

/* Off the loop, a task reads only the run's id and document, which never change. */
static bool write_job(void *data, sqlite3 *db, Error *error) {
    (void)db;
    const Run *run = data;
    g_autofree char *path = server_run_file(&run->job->server->settings, run->id, "job.json");
    if (!folder_make(path_folder(path).text, error)) {
        return false;
    }
    json_auto_t *document = json_loads(run->document, 0, NULL);
    char *text = json_dumps(document, JSON_INDENT(2));
    if (!text) {
        return error_input(error, "tftd.db has lost the job of this run; start another");
    }
    bool ok = file_replace(path, text, strlen(text), error);
    free(text);
    return ok;
}

static void on_prepared(void *data, const Error *error) {
    Run *run = data;
    run->busy = false;
    server_wake(run->job->server);
    if (error) {
        retry_or_fail(run, error);
        return;
    }
    double wait = 0;
    if (run->scheduled && span_parse(&wait, run->plan.wait)) {
        wait = fmin(wait, run->queued_at + wait - clock_now());
    }
    run->wait_until = clock_monotonic() + wait;
    runs_enter_stage(run, run->experiment || run->started_at > 0 ? STAGE_TRAIN : STAGE_PROBE);
}

static void prepare(Run *run) {
    run->busy = true;
    task_queue_send(&run->job->server->writes, write_job, on_prepared, run);
}

static void on_probe(void *context, json_t *probe) {
    Run *run = context;
    marks_read(&run->marks, probe);
    g_strlcpy(run->fingerprint, run->marks.fingerprint, sizeof run->fingerprint);
}

static void stop_waiting(Run *run, const Marks *earlier) {
    JobState *job = run->job;
    if (!run->probe_fault.kind) {
        run->marks.missed = run->scheduled && !marks_have_new_bars(&run->marks, earlier);
        g_free(job->marks);
        job->marks = marks_to_text(&run->marks);
        job->dirty = true;
    }
    run->first_publication = run->scheduled ? publishing_ask(&job->publishing, PURPOSE_SERVE) : 0;
    runs_enter_stage(run, STAGE_PUBLISH_FIRST);
}

static void on_probed(void *context, const Error *why) {
    Run *run = context;
    Server *server = run->job->server;
    Marks earlier = marks_from_text(run->job->marks);
    double left = run->wait_until - clock_monotonic();
    workers_end_helper(&server->workers);
    run->child = NULL;
    run->busy = false;
    run->probe_fault = *why;
    if (left > 0 && (why->kind || !marks_have_awaited_bars(&run->marks, &earlier))) {
        double pause = CLAMP((clock_now() - run->queued_at) / 10, 0.5, 60);
        run->not_before = clock_monotonic() + fmin(left, pause);
        runs_log(run, "waiting up to %s more for new bars", span_format(left).text);
    } else if (!server->stopping && !run->stop_asked && !runs_retry(run, why)) {
        stop_waiting(run, &earlier);
    }
    marks_clear(&earlier);
    server_wake(server);
}

static void probe(Run *run) {
    Workers *workers = &run->job->server->workers;
    if (!workers_have_room(workers)) {
        return;
    }
    GPtrArray *words = workers_command(workers, "probe");
    add_run_file(words, run, run->id, "job.json");
    *run->fingerprint = '\0';
    run->busy = true;
    run->child = workers_start_helper(
        workers, words,
        (ChildEvents){
            .on_message = on_probe, .on_log = on_log, .on_end = on_probed, .context = run});
}

/* A probe that failed for any reason but its input is no reason not to try the training. */
static void await_first_publication(Run *run) {
    static const Error unchanged = {
        .message = "the data and the job have not changed since the last success"};
    const JobState *job = run->job;
    if (job->publishing.answered < run->first_publication) {
        return;
    }
    bool is_unchanged = *run->fingerprint && strcmp(run->fingerprint, job->fingerprint) == 0;
    if (run->probe_fault.kind == ERROR_INPUT) {
        runs_end(run, RUN_FAILED, &run->probe_fault);
    } else if (run->scheduled && is_unchanged && !*job->publishing.fault) {
        runs_end(run, RUN_SKIPPED, &unchanged);
    } else {
        runs_enter_stage(run, STAGE_TRAIN);
        server_wake(job->server);
    }
}

static const char *device_of(const Run *run) {
    const char *device = run->plan.device;
    if (strcmp(device, "auto") == 0) {
        return json_array_size(gpus_list(run->job->server->gpus)) ? "cuda:0" : "cpu";
    }
    return strcmp(device, "cuda") == 0 ? "cuda:0" : device;
}

static Run *holder_of_device(const Run *run) {
    for (Run *other = run->job->server->runs; other; other = other->next) {
        if (other->stage == STAGE_TRAIN && other->child &&
            strcmp(device_of(other), device_of(run)) == 0) {
            return other;
        }
    }
    return NULL;
}

static void add_to_curve(Run *run, const RunProgress *progress) {
    if (!run->curve) {
        run->curve = json_array();
    }
    json_array_append_new(run->curve,
                          json_pack("{sI so so}", "step", (json_int_t)progress->step, "loss",
                                    json_figure(progress->mean_loss), "validation_loss",
                                    json_figure(progress->validation_loss)));
    if (json_array_size(run->curve) > MOST_CURVE_POINTS) {
        json_array_remove(run->curve, 0);
    }
}

static void on_progress(void *context, json_t *message) {
    Run *run = context;
    RunProgress progress = run_progress_read(message);
    if (progress.validations > run->progress.validations) {
        add_to_curve(run, &progress);
    }
    if (progress.step > run->step) {
        run->step = progress.step;
        run->retries = 0;
    }
    run->progress = progress;
    json_decref(run->last_message);
    run->last_message = json_incref(message);
}

static void resume_later(Run *run, const Error *why) {
    double wait = ldexp(run->job->server->settings.worker.backoff, (int)run->restarts++);
    run->job->restarts++;
    run->not_before = clock_monotonic() + wait;
    runs_enter(run, RUN_QUEUED);
    runs_log(run, "resuming in %s, as %s", span_format(wait).text, why->message);
    log_warning("%s: run %" PRId64 " will be resumed, as %s", run->job->name, run->id,
                why->message);
}

static void on_trained(void *context, const Error *why) {
    Run *run = context;
    Server *server = run->job->server;
    bool was_asked = run->stop_asked || run->gives_way || server->stopping;
    run->child = NULL;
    run->busy = false;
    run->gives_way = false;
    if (!why->kind) {
        runs_enter_stage(run, STAGE_READ_REPORT);
        run->retries = 0;
    } else if (was_asked || runs_retry(run, why)) {
        runs_enter(run, RUN_QUEUED);
    } else if (why->kind == ERROR_INPUT) {
        runs_end(run, RUN_FAILED, why);
    } else if (run->restarts < server->settings.worker.restarts) {
        resume_later(run, why);
    } else {
        Error cause = *why;
        cause.kind = ERROR_FAILED;
        runs_end(run, RUN_FAILED, &cause);
    }
    server_wake(server);
}

static GPtrArray *training_words(const Run *run) {
    GPtrArray *words = workers_command(&run->job->server->workers, "train");
    add_run_file(words, run, run->id, "job.json");
    words_add(words, "--resume");
    words_add(words, "--restart");
    words_add(words, "--events");
    words_add(words, "--out");
    add_run_file(words, run, run->id, "");
    if (run->plan.warm_start && run->job->standing.current) {
        words_add(words, "--parent");
        add_run_file(words, run, run->job->standing.current, "model.safetensors");
    }
    return words;
}

static void train(Run *run) {
    Run *holder = holder_of_device(run);
    if (holder && holder->experiment && run->scheduled && !holder->gives_way) {
        runs_log(holder, "giving way to the scheduled run %" PRId64, run->id);
        holder->gives_way = true;
        child_stop(holder->child);
    }
    if (holder) {
        return;
    }
    Server *server = run->job->server;
    const json_t *launcher = json_object_get(server->settings.launchers, run->plan.launcher);
    ChildEvents events = {
        .on_message = on_progress, .on_log = on_log, .on_end = on_trained, .context = run};
    run->busy = true;
    run->child = workers_start(&server->workers, launcher, training_words(run), events);
    if (run->started_at == 0) {
        run->started_at = clock_now();
    }
    runs_enter(run, RUN_RUNNING);
}

typedef struct Reading {
    Run *run;
    char *path, *summary;
} Reading;

static bool read_summary(void *data, sqlite3 *db, Error *error) {
    (void)db;
    Reading *reading = data;
    reading->summary = run_summary_read(reading->path, error);
    return reading->summary != NULL;
}

static void on_summary(void *data, const Error *error) {
    g_autofree Reading *reading = data;
    Run *run = reading->run;
    g_free(reading->path);
    g_free(run->summary);
    run->summary = reading->summary;
    run->result = run_result_read(run->summary);
    run->busy = false;
    if (error) {
        retry_or_fail(run, error);
    } else if (run->experiment) {
        runs_succeed(run, "not promoted, as it was started with --no-publish");
    } else {
        runs_enter_stage(run, STAGE_PUBLISH);
    }
    server_wake(run->job->server);
}

static void read_report(Run *run) {
    Server *server = run->job->server;
    Reading *reading = g_new(Reading, 1);
    *reading =
        (Reading){.run = run, .path = server_run_file(&server->settings, run->id, "report.json")};
    run->busy = true;
    task_queue_send(&server->reads, read_summary, on_summary, reading);
}

/* The publisher ends the run. */
static void offer_candidate(Run *run) {
    run->busy = true;
    publishing_ask(&run->job->publishing, PURPOSE_CANDIDATE);
}

static const struct {
    void (*step)(Run *run);
    const char *activity;
} stages[STAGE_COUNT] = {
    [STAGE_PREPARE] = {prepare, "starting"},
    [STAGE_PROBE] = {probe, "waiting for data"},
    [STAGE_PUBLISH_FIRST] = {await_first_publication, "publishing"},
    [STAGE_TRAIN] = {train, "waiting for the device"},
    [STAGE_READ_REPORT] = {read_report, "finishing"},
    [STAGE_PUBLISH] = {offer_candidate, "publishing"},
};

static bool awaits_its_turn(const Run *run) {
    return run->experiment && run->stage == STAGE_TRAIN && run != runs_first_experiment(run->job);
}

const char *stages_activity(const Run *run) {
    if (run->stage == STAGE_TRAIN && run->child) {
        return *run->progress.activity ? run->progress.activity : "loading";
    }
    if (run->stage == STAGE_TRAIN && clock_monotonic() < run->not_before) {
        return "waiting to be resumed";
    }
    if (run->stage == STAGE_PROBE && !run->scheduled) {
        return "loading";
    }
    return awaits_its_turn(run) ? "waiting for its turn" : stages[run->stage].activity;
}

static void advance(Run *run) {
    static const Error stopped = {.kind = ERROR_STOPPED,
                                  .message = "stopped by hand; `tftctl resume` goes on"};
    if (run->busy) {
        return;
    }
    if (run->stop_asked) {
        runs_end(run, RUN_STOPPED, &stopped);
    } else if (clock_monotonic() >= run->not_before && !awaits_its_turn(run)) {
        stages[run->stage].step(run);
    }
}

static int order_by_turn(const void *a, const void *b) {
    const Run *first = *(Run *const *)a;
    const Run *second = *(Run *const *)b;
    if (first->experiment != second->experiment) {
        return first->experiment ? 1 : -1;
    }
    return (first->id > second->id) - (first->id < second->id);
}

void stages_advance(Server *server) {
    g_autoptr(GPtrArray) active = g_ptr_array_new();
    for (Run *run = server->runs; run; run = run->next) {
        if (run_is_active(run)) {
            g_ptr_array_add(active, run);
        }
    }
    g_ptr_array_sort(active, order_by_turn);
    for (guint i = 0; i < active->len; i++) {
        advance(active->pdata[i]);
    }
}
