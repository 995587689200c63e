#include "daemon/server/stages.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "daemon/server/gpus.h"
#include "daemon/server/runs.h"

#define NEARLY_ALL 0.9

enum { MOST_CURVE_POINTS = 1000, MAX_REPORT_BYTES = 256 << 20 };

static void fail_for_memory(Run *run) {
    Error error;
    error_memory(&error);
    runs_end(run, RUN_FAILED, &error);
}

static void on_log(void *context, const char *line) {
    runs_log(context, "%s", line);
}

static bool write_job(Task *task, Error *error) {
    const char *path = json_text_at(task->in, "path", "");
    char *text = json_dumps(json_at(task->in, "job"), JSON_INDENT(2));
    bool ok = (text || error_memory(error)) && folder_make(path_folder(path).text, error) &&
              file_replace(path, text, strlen(text), error);
    free(text);
    return ok;
}

static void on_prepared(Task *task) {
    Run *run = task->context;
    double wait = 0;
    span_parse(&wait, json_text_at(run->document, "schedule.wait", ""));
    run->busy = false;
    run->stage = run->started_at > 0 ? STAGE_TRAIN : STAGE_PROBE;
    run->wait_until =
        clock_monotonic() + (run->scheduled ? fmin(wait, run->queued_at + wait - clock_now()) : 0);
    if (!task->ok && runs_retry(run, &task->error)) {
        run->stage = STAGE_PREPARE;
    } else if (!task->ok) {
        runs_end(run, RUN_FAILED, &task->error);
    }
    server_wake(run->job->server);
}

static void prepare(Run *run) {
    Server *server = run->job->server;
    run->busy = true;
    task_queue_send(&server->tasks, write_job,
                    json_pack("{so so}", "path", server_run_file(server, run->id, "/job.json"),
                              "job", json_deep_copy(run->document)),
                    on_prepared, run);
}

static void on_probe(void *context, json_t *probe) {
    Run *run = context;
    snprintf(run->fingerprint, sizeof run->fingerprint, "%s",
             json_text_at(probe, "fingerprint", ""));
    json_decref(run->marks);
    run->marks = json_incref(probe);
}

static bool has_new_bars(const Run *run) {
    const json_t *earlier = json_at(run->job->marks, "last");
    json_t *lasts = json_at(run->marks, "last");
    const char *symbol = NULL;
    json_t *last = NULL;
    double fresh = 0;
    json_object_foreach(lasts, symbol, last) {
        const json_t *before = json_object_get(earlier, symbol);
        fresh += !before || json_integer_value(last) > json_integer_value(before);
    }
    return fresh >= NEARLY_ALL * (double)json_object_size(lasts);
}

/* After a wait that brought nothing, new bars may be just the late ones. To go on with those would
 * leave the job a bar behind every night, so that once it also waits for what the clock expects. */
static bool has_awaited_bars(const Run *run) {
    double symbols = (double)json_object_size(json_at(run->marks, "last"));
    return has_new_bars(run) &&
           (!json_is_true(json_at(run->job->marks, "missed")) ||
            json_figure_at(run->marks, "overdue") <= (1 - NEARLY_ALL) * symbols);
}

static void on_probed(void *context, const Error *why) {
    Run *run = context;
    JobState *job = run->job;
    double left = run->wait_until - clock_monotonic();
    workers_end_helper(&job->server->workers);
    run->child = NULL;
    run->busy = false;
    run->probe_fault = *why;
    if (left > 0 && (why->kind || !has_awaited_bars(run))) {
        run->not_before =
            clock_monotonic() + fmin(left, CLAMP((clock_now() - run->queued_at) / 10, 0.5, 60));
    } else if (!job->server->stopping && !run->stop_asked && !runs_retry(run, why)) {
        if (!why->kind && !run->experiment) {
            json_put(&run->marks, "missed", json_boolean(run->scheduled && !has_new_bars(run)));
            json_decref(job->marks);
            job->marks = json_incref(run->marks);
            job->dirty = true;
        }
        if (run->scheduled) {
            publishing_move(&job->publishing, PUBLISHING_ASK);
        }
        run->first_publication =
            job->publishing.ended + (publishing_is_busy(job->publishing.state) ? 2 : 1);
        run->stage = STAGE_PUBLISH_FIRST;
    }
    server_wake(job->server);
}

static void probe(Run *run) {
    Server *server = run->job->server;
    if (!workers_have_room(&server->workers)) {
        return;
    }
    *run->fingerprint = '\0';
    run->child = workers_start_helper(
        &server->workers,
        json_pack("[sso]", server->workers.program.text, "probe",
                  server_run_file(server, run->id, "/job.json")),
        (ChildEvents){
            .on_message = on_probe, .on_log = on_log, .on_end = on_probed, .context = run});
    run->busy = run->child != NULL;
    if (!run->child) {
        fail_for_memory(run);
    }
}

/* A probe that failed for any reason but its input is no reason not to try the training. */
static void after_first_publication(Run *run) {
    const JobState *job = run->job;
    Error unchanged = {ERROR_NONE, "the data and the job have not changed since the last success"};
    if (run->scheduled && (job->publishing.state != PUBLISHING_IDLE) &&
        job->publishing.ended < run->first_publication) {
        return;
    }
    if (run->probe_fault.kind == ERROR_INPUT) {
        runs_end(run, RUN_FAILED, &run->probe_fault);
    } else if (run->scheduled && *run->fingerprint &&
               strcmp(run->fingerprint, job->fingerprint) == 0 && !*job->publishing.fault) {
        runs_end(run, RUN_SKIPPED, &unchanged);
    } else {
        run->stage = STAGE_TRAIN;
    }
}

static const char *device_of(const Run *run) {
    const char *device = json_text_at(run->document, "training.device", "auto");
    if (strcmp(device, "auto") == 0) {
        return json_array_size(gpus_list(run->job->server->gpus)) ? "cuda:0" : "cpu";
    }
    return strcmp(device, "cuda") == 0 ? "cuda:0" : device;
}

static bool is_device_free(const Run *run) {
    for (const JobState *job = run->job->server->jobs; job; job = job->next) {
        const Run *other = job->active;
        if (other && other->stage == STAGE_TRAIN && other->child &&
            strcmp(device_of(other), device_of(run)) == 0) {
            return false;
        }
    }
    return true;
}

static void on_progress(void *context, json_t *progress) {
    Run *run = context;
    if (json_integer_at(progress, "validations") > json_integer_at(run->progress, "validations")) {
        run->curve = run->curve ? run->curve : json_array();
        json_push(&run->curve, json_pack("{sO? sO? sO?}", "step", json_at(progress, "step"), "loss",
                                         json_at(progress, "mean_loss"), "validation_loss",
                                         json_at(progress, "validation_loss")));
        if (json_array_size(run->curve) > MOST_CURVE_POINTS) {
            json_array_remove(run->curve, 0);
        }
    }
    json_decref(run->progress);
    run->progress = json_incref(progress);
    run->retries = json_integer_at(progress, "step") > run->step ? 0 : run->retries;
    run->step = MAX(run->step, json_integer_at(progress, "step"));
}

static void on_trained(void *context, const Error *why) {
    Run *run = context;
    Server *server = run->job->server;
    run->child = NULL;
    run->busy = false;
    if (!why->kind) {
        run->stage = STAGE_READ_REPORT;
        run->retries = 0;
    } else if (run->stop_asked || server->stopping || runs_retry(run, why)) {
        runs_enter(run, RUN_QUEUED);
    } else if (why->kind == ERROR_INPUT || run->restarts >= server->settings.worker.restarts) {
        Error cause = *why;
        cause.kind = why->kind == ERROR_INPUT ? ERROR_INPUT : ERROR_FAILED;
        runs_end(run, RUN_FAILED, &cause);
    } else {
        double wait = ldexp(server->settings.worker.backoff, (int)run->restarts++);
        run->job->restarts++;
        run->not_before = clock_monotonic() + wait;
        runs_enter(run, RUN_QUEUED);
        runs_log(run, "resuming in %s, as %s", span_format(wait).text, why->message);
        log_warning("%s: run %" PRId64 " will be resumed, as %s", run->job->name, run->id,
                    why->message);
    }
    server_wake(server);
}

static json_t *training_words(const Run *run) {
    const Server *server = run->job->server;
    json_t *words =
        json_pack("[ssososss]", server->workers.program.text, "train",
                  server_run_file(server, run->id, "/job.json"), "--out",
                  server_run_file(server, run->id, ""), "--resume", "--restart", "--events");
    if (json_is_true(json_at(run->document, "training.warm_start")) && run->job->standing.current) {
        json_push(&words, json_string("--parent"));
        json_push(&words,
                  server_run_file(server, run->job->standing.current, "/model.safetensors"));
    }
    return words;
}

static void train(Run *run) {
    if (!is_device_free(run)) {
        return;
    }
    Server *server = run->job->server;
    const json_t *launcher = json_object_get(server->settings.launchers,
                                             json_text_at(run->document, "schedule.launcher", ""));
    ChildEvents events = {
        .on_message = on_progress, .on_log = on_log, .on_end = on_trained, .context = run};
    run->child = launcher ? workers_launch(&server->workers, launcher, training_words(run), events)
                          : workers_start(&server->workers, training_words(run), events);
    run->busy = run->child != NULL;
    run->started_at = run->started_at > 0 ? run->started_at : clock_now();
    runs_enter(run, RUN_RUNNING);
    if (!run->child) {
        fail_for_memory(run);
    }
}

/* Keeps the report's main figures: all but its lists, and its parts on the data and the job. */
static bool read_summary(Task *task, Error *error) {
    static const char *const dropped[] = {"data", "job",         "fans",        "explanation",
                                          "risk", "risk_rivals", "risk_latest", "risk_charts"};
    static const char *const lists[] = {"by_quantile", "by_step", "by_symbol", "by_hour",
                                        "by_year",     "history", "ancestry"};
    const char *name = NULL;
    json_t *part = NULL;
    task->out = json_read_file(json_string_value(task->in), MAX_REPORT_BYTES, error);
    if (task->out) {
        json_put(&task->out, "reach",
                 json_pack("{sO? sO?}", "last", json_at(task->out, "data.last"), "interval",
                           json_at(task->out, "data.interval")));
    }
    for (int i = 0; i < COUNT_OF(dropped); i++) {
        json_object_del(task->out, dropped[i]);
    }
    json_object_foreach(task->out, name, part) {
        for (int i = 0; i < COUNT_OF(lists); i++) {
            json_object_del(part, lists[i]);
        }
    }
    return task->out != NULL;
}

static void on_summary(Task *task) {
    Run *run = task->context;
    run->busy = false;
    run->stage = STAGE_PUBLISH;
    json_decref(run->summary);
    run->summary = json_incref(task->out);
    if (!task->ok && runs_retry(run, &task->error)) {
        run->stage = STAGE_READ_REPORT;
    } else if (!task->ok) {
        runs_end(run, RUN_FAILED, &task->error);
    }
    server_wake(run->job->server);
}

void stages_advance(Run *run) {
    Server *server = run->job->server;
    if (run->busy) {
        return;
    }
    if (run->stop_asked) {
        runs_end(run, RUN_STOPPED,
                 &(Error){ERROR_STOPPED, "stopped by hand; `tftctl resume` goes on"});
        return;
    }
    if (run->stage == STAGE_PUBLISH_FIRST) {
        after_first_publication(run);
    }
    if (!run_is_active(run) || clock_monotonic() < run->not_before) {
        return;
    }
    if (run->stage == STAGE_PREPARE) {
        prepare(run);
    } else if (run->stage == STAGE_PROBE) {
        probe(run);
    } else if (run->stage == STAGE_TRAIN) {
        train(run);
    } else if (run->stage == STAGE_READ_REPORT) {
        run->busy = true;
        task_queue_send(&server->tasks, read_summary,
                        server_run_file(server, run->id, "/report.json"), on_summary, run);
    }
}
