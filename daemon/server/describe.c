#include "daemon/server/describe.h"

#include <math.h>

#include "base/system.h"
#include "base/version.h"
#include "config/schedule.h"
#include "daemon/server/check.h"
#include "daemon/server/gpus.h"
#include "daemon/server/runs.h"

static json_t *moment(double seconds) {
    return seconds > 0 && isfinite(seconds) ? json_integer((json_int_t)seconds) : json_null();
}

static json_t *run_id(int64_t id) {
    return id ? json_integer(id) : json_null();
}

static json_t *text_or_null(const char *text) {
    return json_text(*text ? text : NULL);
}

static const char *activity_of(const Run *run) {
    static const char *const by_stage[] = {
        [STAGE_PREPARE] = "starting",         [STAGE_PROBE] = "waiting for data",
        [STAGE_PUBLISH_FIRST] = "publishing", [STAGE_TRAIN] = "waiting for the device",
        [STAGE_READ_REPORT] = "publishing",   [STAGE_PUBLISH] = "publishing",
    };
    if (run->stage == STAGE_TRAIN && run->child) {
        return json_text_at(run->progress, "activity", "loading");
    }
    if (run->stage == STAGE_TRAIN && clock_monotonic() < run->not_before) {
        return "waiting to be resumed";
    }
    return run->stage == STAGE_PROBE && !run->scheduled ? "loading" : by_stage[run->stage];
}

static json_t *describe_progress(const Run *run) {
    json_t *progress = run->progress ? json_copy(run->progress) : json_object();
    json_t *gpu = gpus_find(run->job->server->gpus, json_text_at(run->progress, "bus_id", ""));
    json_put(&progress, "activity", json_string(activity_of(run)));
    if (json_at(gpu, "utilization")) {
        json_put(&progress, "gpu_utilization", json_incref(json_at(gpu, "utilization")));
    }
    return progress;
}

json_t *describe_run(const Run *run, bool in_full) {
    bool active = run_is_active(run);
    json_t *out =
        json_pack("{sI so ss sI ss so so so sI so so sO? so so}", "id", (json_int_t)run->id, "job",
                  json_text(run->job->name), "state", run_state_names[run->state], "step",
                  (json_int_t)run->step, "trigger", run->scheduled ? "schedule" : "manual",
                  "queued_at", moment(run->queued_at), "started_at", moment(run->started_at),
                  "ended_at", moment(run->ended_at), "restarts", (json_int_t)run->restarts,
                  "exit_status", active ? json_null() : json_integer(run->exit_status), "message",
                  text_or_null(active ? "" : run->message), "verdict",
                  json_at(run->summary, "verdict"), "pid", run_id(child_pid(run->child)),
                  "progress", active ? describe_progress(run) : json_null());
    json_put(&out, "publish", json_boolean(!run->experiment));
    if (in_full) {
        json_put(&out, "summary", run->summary ? json_incref(run->summary) : json_null());
        json_put(&out, "curve", run->curve ? json_incref(run->curve) : json_array());
        json_put(&out, "settings", run->document ? json_incref(run->document) : json_null());
    }
    return out;
}

static json_t *describe_model(const Run *run) {
    const JobState *job = run->job;
    const json_t *s = run->summary;
    return json_pack(
        "{sI sb sb sb so sO? sO? sO? sO? sO? so}", "run", (json_int_t)run->id, "current",
        run->id == job->standing.current, "previous", run->id == job->standing.previous, "pinned",
        job->standing.pinned && run->id == job->standing.current, "ended_at", moment(run->ended_at),
        "verdict", json_at(s, "verdict"), "outcome", json_at(s, "outcome"), "skill",
        json_at(s, "test.skill"), "coverage", json_at(s, "test.coverage"), "trained_through",
        json_at(s, "training.trained_through"), "reason", text_or_null(run->message));
}

json_t *describe_models(const JobState *job) {
    json_t *list = json_array();
    for (const Run *run = job->server->runs; run; run = run->next) {
        if (run->job == job && run_has_model(run)) {
            json_push(&list, describe_model(run));
        }
    }
    return list;
}

json_t *describe_check(const JobState *job) {
    json_t *reasons = check_reasons(job);
    return json_pack("{so sb so}", "job", json_text(job->name), "ok",
                     reasons && json_array_size(reasons) == 0, "reasons", reasons);
}

json_t *describe_job(const JobState *job) {
    const Run *model = runs_find(job->server, serving_model(&job->standing));
    const Run *last = job->server->runs;
    while (last && (last->job != job || run_is_active(last))) {
        last = last->next;
    }
    return json_pack(
        "{so so so sO? so so so so so sb sb sb sO? so}", "name", json_text(job->name), "check",
        describe_check(job), "error",
        job->on_disk ? text_or_null(job->fault) : json_string("its file is gone"), "schedule",
        json_at(job->job.document, "schedule"), "next_run_at",
        moment(job->job.document ? schedule_next(&job->job, &job->zone, job->last_tick) : 0),
        "last_success_at", moment(job->last_success), "active_run",
        job->active ? describe_run(job->active, false) : json_null(), "last_run",
        last ? describe_run(last, false) : json_null(), "model",
        model ? describe_model(model) : json_null(), "pinned", job->standing.pinned != 0,
        "baseline", job->standing.baseline != 0, "publishing",
        job->publishing.state != PUBLISHING_IDLE, "publication", job->publication,
        "publication_error", text_or_null(job->publishing.fault));
}

json_t *describe_jobs(const Server *server) {
    json_t *list = json_array();
    for (const JobState *job = server->jobs; job; job = job->next) {
        if (job->on_disk || job->active) {
            json_push(&list, describe_job(job));
        }
    }
    return list;
}

json_t *describe_status(const Server *server) {
    json_t *runs = json_array();
    for (const JobState *job = server->jobs; job; job = job->next) {
        if (job->active) {
            json_push(&runs, describe_run(job->active, false));
        }
    }
    return json_pack("{ss so so so sI so so so sO}", "version", TFTD_VERSION, "started_at",
                     moment(server->started_at), "now", moment(clock_now()), "listen",
                     text_or_null(server->address), "memory", (json_int_t)system_memory_used(),
                     "error", text_or_null(server->save_fault), "jobs", describe_jobs(server),
                     "runs", runs, "gpus", gpus_list(server->gpus));
}
