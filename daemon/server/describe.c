#include "daemon/server/describe.h"

#include <math.h>
#include <string.h>

#include "base/system.h"
#include "base/version.h"
#include "config/schedule.h"
#include "daemon/server/check.h"
#include "daemon/server/gpus.h"
#include "daemon/server/runs.h"
#include "daemon/server/stages.h"

static json_t *moment(double seconds) {
    return seconds > 0 && isfinite(seconds) ? json_integer((json_int_t)seconds) : json_null();
}

static json_t *run_id(int64_t id) {
    return id ? json_integer(id) : json_null();
}

static json_t *text_or_null(const char *text) {
    return json_text(*text ? text : NULL);
}

static json_t *parsed_or(const char *text, json_t *fallback) {
    json_t *json = json_loads(text, 0, NULL);
    if (!json) {
        return fallback;
    }
    json_decref(fallback);
    return json;
}

/* Once the steps are over, the worker's plan and its estimate no longer say anything. */
static json_t *describe_progress(const Run *run) {
    const RunProgress *own = &run->progress;
    const char *activity = stages_activity(run);
    json_t *progress = run->last_message ? json_copy(run->last_message) : json_object();
    json_t *gpu = gpus_find(run->job->server->gpus, own->bus_id);
    json_object_set_new(progress, "activity", json_string(activity));
    if (run->last_message) {
        bool is_stepping = strcmp(activity, "training") == 0 || strcmp(activity, "refitting") == 0;
        json_object_set_new(progress, "total_steps",
                            json_integer(MAX(own->step, own->total_steps)));
        json_object_set_new(
            progress, "seconds_left",
            json_figure(is_stepping && own->seconds_left >= 0 ? own->seconds_left : NAN));
    }
    if (json_object_get(gpu, "utilization")) {
        json_object_set(progress, "gpu_utilization", json_object_get(gpu, "utilization"));
    }
    return progress;
}

static void add_details(json_t *out, const Run *run) {
    json_t *summary = parsed_or(run->summary, json_null());
    json_t *curve = run_is_active(run) ? run->curve : json_object_get(summary, "curve");
    json_object_set_new(out, "curve", curve ? json_incref(curve) : json_array());
    json_object_del(summary, "curve");
    json_object_set_new(out, "summary", summary);
    json_object_set_new(out, "settings", parsed_or(run->document, json_null()));
}

json_t *describe_run(const Run *run, bool in_full) {
    bool active = run_is_active(run);
    json_t *out = json_object();
    json_object_set_new(out, "id", json_integer(run->id));
    json_object_set_new(out, "job", json_text(run->job->name));
    json_object_set_new(out, "state", json_string(run_state_names[run->state]));
    json_object_set_new(out, "step", json_integer(run->step));
    json_object_set_new(out, "trigger", json_string(run->scheduled ? "schedule" : "manual"));
    json_object_set_new(out, "publish", json_boolean(!run->experiment));
    json_object_set_new(out, "changes", parsed_or(run->changes, json_object()));
    json_object_set_new(out, "queued_at", moment(run->queued_at));
    json_object_set_new(out, "started_at", moment(run->started_at));
    json_object_set_new(out, "ended_at", moment(run->ended_at));
    json_object_set_new(out, "restarts", json_integer(run->restarts));
    json_object_set_new(out, "exit_status", active ? json_null() : json_integer(run->exit_status));
    json_object_set_new(out, "message", text_or_null(active ? "" : run->message));
    json_object_set_new(out, "verdict", text_or_null(run->result.verdict));
    json_object_set_new(
        out, "validation_loss",
        json_figure(active ? run->progress.best_loss : run->result.validation_loss));
    json_object_set_new(out, "validation_skill", json_figure(run->result.validation_skill));
    json_object_set_new(out, "pid", run_id(child_pid(run->child)));
    json_object_set_new(out, "progress", active ? describe_progress(run) : json_null());
    if (in_full) {
        add_details(out, run);
    }
    return out;
}

static json_t *describe_model(const Run *run) {
    const Standing *standing = &run->job->standing;
    json_t *out = json_object();
    json_object_set_new(out, "run", json_integer(run->id));
    json_object_set_new(out, "current", json_boolean(run->id == standing->current));
    json_object_set_new(out, "previous", json_boolean(run->id == standing->previous));
    json_object_set_new(out, "pinned",
                        json_boolean(standing->pinned && run->id == standing->current));
    json_object_set_new(out, "ended_at", moment(run->ended_at));
    json_object_set_new(out, "verdict", text_or_null(run->result.verdict));
    json_object_set_new(out, "outcome", json_string(outcome_name(run->result.outcome)));
    json_object_set_new(out, "skill", json_figure(run->result.skill));
    json_object_set_new(out, "coverage", json_figure(run->result.coverage));
    json_object_set_new(out, "trained_through", text_or_null(run->result.trained_through));
    json_object_set_new(out, "reason", text_or_null(run->message));
    return out;
}

json_t *describe_models(const JobState *job) {
    json_t *list = json_array();
    for (const Run *run = job->server->runs; run; run = run->next) {
        if (run->job == job && run_has_model(run)) {
            json_array_append_new(list, describe_model(run));
        }
    }
    return list;
}

json_t *describe_check(const JobState *job) {
    g_autoptr(GArray) reasons = check_reasons(job);
    return json_pack("{so sb so}", "job", json_text(job->name), "ok", reasons->len == 0, "reasons",
                     check_describe(reasons));
}

static json_t *describe_run_or_null(const Run *run) {
    return run ? describe_run(run, false) : json_null();
}

static const Run *last_run_of(const JobState *job, bool with_model) {
    for (const Run *run = job->server->runs; run; run = run->next) {
        if (run->job == job && (with_model ? run_has_model(run) : !run_is_active(run))) {
            return run;
        }
    }
    return NULL;
}

static json_t *describe_baskets(const Job *job) {
    json_t *names = json_array();
    const char *name = NULL;
    json_t *weights = NULL;
    json_object_foreach((json_t *)job->data.baskets, name, weights) {
        json_array_append_new(names, json_string(name));
    }
    return names;
}

json_t *describe_job(const JobState *job) {
    const Run *model = runs_find(job->server, serving_model(&job->standing));
    const Run *trained = last_run_of(job, true);
    const Publishing *publishing = &job->publishing;
    json_t *schedule = json_object_get(job->job.document, "schedule");
    double next_run = job->job.document ? schedule_next(&job->job, &job->zone, job->last_tick) : 0;
    json_t *out = json_object();
    json_object_set_new(out, "name", json_text(job->name));
    json_object_set_new(out, "check", describe_check(job));
    json_object_set_new(out, "error", text_or_null(job->on_disk ? job->fault : "its file is gone"));
    json_object_set(out, "schedule", schedule ? schedule : json_null());
    json_object_set_new(out, "timezone", json_text(job->job.data.timezone));
    json_object_set_new(out, "baskets", describe_baskets(&job->job));
    json_object_set_new(out, "next_run_at", moment(next_run));
    json_object_set_new(out, "last_success_at", moment(job->last_success));
    json_object_set_new(out, "active_run", describe_run_or_null(runs_current(job)));
    json_object_set_new(out, "last_run", describe_run_or_null(last_run_of(job, false)));
    json_object_set_new(out, "model", model ? describe_model(model) : json_null());
    json_object_set_new(out, "device_fallback",
                        text_or_null(trained ? trained->result.device_fallback : ""));
    json_object_set_new(out, "pinned", json_boolean(job->standing.pinned));
    json_object_set_new(out, "baseline", json_boolean(job->standing.baseline));
    json_object_set_new(
        out, "publishing",
        json_boolean(publishing_is_pending(publishing) || publishing->state > PUBLISHING_LOOKING));
    json_object_set_new(out, "publication", newest_describe(job->publication));
    json_object_set_new(out, "publication_error", text_or_null(publishing->fault));
    return out;
}

json_t *describe_jobs(const Server *server) {
    json_t *list = json_array();
    for (const JobState *job = server->jobs; job; job = job->next) {
        if (job->on_disk || runs_current(job)) {
            json_array_append_new(list, describe_job(job));
        }
    }
    return list;
}

static const char *notify_fault_of(const Server *server) {
    for (const JobState *job = server->jobs; job; job = job->next) {
        if (job->on_disk && *job->delivery.fault) {
            return job->delivery.fault;
        }
    }
    return server->notifier.tested.fault;
}

json_t *describe_status(const Server *server) {
    json_t *runs = json_array();
    for (const Run *run = server->runs; run; run = run->next) {
        if (run_is_active(run)) {
            json_array_insert_new(runs, 0, describe_run(run, false));
        }
    }
    json_t *out = json_object();
    json_object_set_new(out, "version", json_string(TFTD_VERSION));
    json_object_set_new(out, "started_at", moment(server->started_at));
    json_object_set_new(out, "now", moment(clock_now()));
    json_object_set_new(out, "listen", text_or_null(server->address));
    json_object_set_new(out, "memory", json_integer(system_memory_used()));
    json_object_set_new(out, "error", text_or_null(server->save_fault));
    json_object_set_new(out, "notify_error", text_or_null(notify_fault_of(server)));
    json_object_set_new(out, "free_bytes", json_figure(server->room.free_bytes));
    json_object_set_new(out, "bytes_a_day", json_figure(server->room.bytes_a_day));
    json_object_set_new(out, "jobs", describe_jobs(server));
    json_object_set_new(out, "runs", runs);
    json_object_set(out, "gpus", gpus_list(server->gpus));
    return out;
}
