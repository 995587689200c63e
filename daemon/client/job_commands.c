#include "daemon/client/job_commands.h"

static bool get(const Arguments *a, const char *collection, const char *action, View *view,
                Error *error) {
    Call call = {.collection = collection, .name = client_subject(a), .action = action};
    return client_show(client_call(a, call, error), a, view, error);
}

static json_t *post(const Arguments *a, const char *collection, const char *action, Error *error) {
    Call call = {
        .is_post = true, .collection = collection, .name = client_subject(a), .action = action};
    return client_call(a, call, error);
}

bool command_status(const Arguments *a, Error *error) {
    return get(a, "status", NULL, view_status, error);
}

bool command_gpus(const Arguments *a, Error *error) {
    return get(a, "gpus", NULL, view_gpus, error);
}

bool command_jobs(const Arguments *a, Error *error) {
    return get(a, "jobs", NULL, view_jobs, error);
}

bool command_models(const Arguments *a, Error *error) {
    return get(a, "jobs", "models", view_models, error);
}

bool command_notify(const Arguments *a, Error *error) {
    Call call = {.is_post = true, .collection = "notify", .action = "test", .is_slow = true};
    return client_show(client_call(a, call, error), a, view_receipt, error);
}

bool command_reload(const Arguments *a, Error *error) {
    json_auto_t *jobs = post(a, "reload", NULL, error);
    if (!client_show(json_incref(jobs), a, view_jobs, error)) {
        return false;
    }
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const char *fault = json_text_at(json_array_get(jobs, i), "error", NULL);
        if (fault) {
            return error_input(error, "%s", fault);
        }
    }
    return true;
}

bool command_check(const Arguments *a, Error *error) {
    json_t *answer = client_call(a, (Call){.collection = "jobs", .name = client_subject(a)}, error);
    if (!answer) {
        return false;
    }
    json_auto_t *jobs = json_is_array(answer) ? answer : json_pack("[o]", answer);
    json_t *checks = json_array();
    size_t count = json_array_size(jobs);
    int failing = 0;
    for (size_t i = 0; i < count; i++) {
        json_t *check = json_at(json_array_get(jobs, i), "check");
        failing += !json_is_true(json_at(check, "ok"));
        json_array_append(checks, check);
    }
    if (!client_show(checks, a, view_checks, error)) {
        return false;
    }
    if (count == 0) {
        return error_set(error, "there are no jobs");
    }
    return failing == 0 ||
           error_set(error, "the forecasts of %d of %zu jobs need a look", failing, count);
}

bool command_publish(const Arguments *a, Error *error) {
    Call call = {.is_post = true,
                 .collection = "jobs",
                 .name = a->operands[0],
                 .action = "publish",
                 .is_slow = true};
    return client_show(client_call(a, call, error), a, view_job, error);
}

/* Takes over the job, and waits for the publication that a change of model brings. */
static bool show_when_published(const Arguments *a, json_t *changed, Error *error) {
    json_auto_t *job = changed;
    while (json_is_true(json_at(job, "publishing"))) {
        g_usleep(POLL_MICROSECONDS);
        json_t *now = client_call(
            a, (Call){.collection = "jobs", .name = json_text_at(job, "name", "")}, error);
        json_decref(job);
        job = now;
    }
    if (!client_show(json_incref(job), a, view_job, error)) {
        return false;
    }
    const char *fault = json_text_at(job, "publication_error", NULL);
    return !fault || error_set(error, "the model is pinned, but could not publish: %s", fault);
}

bool command_promote(const Arguments *a, Error *error) {
    return show_when_published(a, post(a, "runs", "promote", error), error);
}

bool command_rollback(const Arguments *a, Error *error) {
    return show_when_published(a, post(a, "jobs", "rollback", error), error);
}

bool command_unpin(const Arguments *a, Error *error) {
    return client_show(post(a, "jobs", "unpin", error), a, view_job, error);
}
