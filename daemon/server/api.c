#include "daemon/server/api.h"

#include <arpa/inet.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "daemon/server/advance.h"
#include "daemon/server/comparison.h"
#include "daemon/server/describe.h"
#include "daemon/server/gpus.h"
#include "daemon/server/jobs.h"
#include "daemon/server/metrics.h"
#include "daemon/server/notifier.h"
#include "daemon/server/publisher.h"
#include "daemon/server/readings.h"
#include "daemon/server/runs.h"
#include "daemon/server/waiters.h"
#include "daemon/web/assets.h"

/* What the path names. */
typedef struct Subject {
    JobState *job;
    Run *run;
} Subject;

typedef void Handler(Request *request, Subject subject);

static Server *server_of(const Request *r) {
    return r->context;
}

static void refuse(Request *r, const Error *error) {
    http_refuse(r, error->kind == ERROR_INPUT ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_CONFLICT, "%s",
                error->message);
}

typedef struct Acknowledgement {
    Request *request;
    json_t *reply;
} Acknowledgement;

static void on_flushed(void *data, const Error *error) {
    (void)error;
    g_autofree Acknowledgement *own = data;
    Request *r = own->request;
    if (*server_of(r)->save_fault) {
        json_decref(own->reply);
        http_refuse(r, MHD_HTTP_INTERNAL_SERVER_ERROR,
                    "the change is made but could not be saved: %s", server_of(r)->save_fault);
    } else {
        http_reply_json(r, MHD_HTTP_OK, own->reply);
    }
}

/* Takes over the reply, and sends it only once the change is in tftd.db. */
static void acknowledge(Request *r, json_t *reply) {
    Acknowledgement *own = g_new(Acknowledgement, 1);
    *own = (Acknowledgement){.request = r, .reply = reply};
    server_advance(server_of(r));
    task_queue_send(&server_of(r)->writes, NULL, on_flushed, own);
}

#define HANDLER(name) static void name(Request *r, __attribute__((unused)) Subject subject)

HANDLER(get_health) {
    if (*server_of(r)->save_fault) {
        http_reply(r, MHD_HTTP_SERVICE_UNAVAILABLE, "text/plain",
                   g_string_new("tftd.db cannot be written\n"));
    } else {
        http_reply(r, MHD_HTTP_OK, "text/plain", g_string_new("ok\n"));
    }
}

HANDLER(get_metrics) {
    GString *text = g_string_new(NULL);
    metrics_write(text, server_of(r));
    http_reply(r, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", text);
}

HANDLER(get_status) {
    http_reply_json(r, MHD_HTTP_OK, describe_status(server_of(r)));
}

HANDLER(get_gpus) {
    http_reply_json(r, MHD_HTTP_OK, json_incref(gpus_list(server_of(r)->gpus)));
}

HANDLER(get_jobs) {
    http_reply_json(r, MHD_HTTP_OK, describe_jobs(server_of(r)));
}

HANDLER(get_job) {
    http_reply_json(r, MHD_HTTP_OK, describe_job(subject.job));
}

HANDLER(get_models) {
    http_reply_json(r, MHD_HTTP_OK, describe_models(subject.job));
}

HANDLER(get_check) {
    http_reply_json(r, MHD_HTTP_OK, describe_check(subject.job));
}

HANDLER(get_forecast) {
    readings_send_rows(r, subject.job, ROWS_FORECASTS);
}

HANDLER(get_risk) {
    readings_send_rows(r, subject.job, ROWS_RISK);
}

HANDLER(get_book) {
    readings_send_rows(r, subject.job, ROWS_BOOKS);
}

HANDLER(get_history) {
    readings_send_rows(r, subject.job, ROWS_HISTORY);
}

HANDLER(get_scores) {
    readings_send_rows(r, subject.job, ROWS_SCORES);
}

HANDLER(get_exceptions) {
    readings_send_rows(r, subject.job, ROWS_EXCEPTIONS);
}

HANDLER(compare) {
    comparison_start(r, server_of(r), subject.run);
}

HANDLER(get_runs) {
    const char *job = http_query(r, "job");
    if (job && !jobs_find(server_of(r), job)) {
        http_refuse(r, MHD_HTTP_NOT_FOUND, "there is no job \"%s\"; see `tftctl jobs`", job);
        return;
    }
    json_t *list = json_array();
    for (const Run *run = server_of(r)->runs; run; run = run->next) {
        if (!job || strcmp(job, run->job->name) == 0) {
            json_array_append_new(list, describe_run(run, false));
        }
    }
    http_reply_json(r, MHD_HTTP_OK, list);
}

HANDLER(get_run) {
    http_reply_json(r, MHD_HTTP_OK, describe_run(subject.run, true));
}

HANDLER(get_log) {
    readings_send_log(r, subject.run);
}

HANDLER(get_report) {
    readings_send_report(r, subject.run);
}

HANDLER(start_job) {
    json_auto_t *body =
        r->body->len ? json_loadb(r->body->str, r->body->len, 0, NULL) : json_object();
    json_t *set = NULL;
    int publish = true;
    if (json_unpack(body, "{s?o s?b !}", "set", &set, "publish", &publish) != 0 ||
        (set && !json_is_array(set))) {
        http_refuse(r, MHD_HTTP_BAD_REQUEST,
                    "the body must be empty, or like {\"set\": [\"training.epochs=5\"]}");
        return;
    }
    Error error;
    const Run *run = runs_create(subject.job, publish ? RUN_BY_HAND : RUN_EXPERIMENT, set, &error);
    if (run) {
        acknowledge(r, describe_run(run, false));
    } else {
        refuse(r, &error);
    }
}

HANDLER(stop) {
    Run *run = subject.run ? subject.run : runs_current(subject.job);
    Error error;
    if (!run) {
        http_refuse(r, MHD_HTTP_CONFLICT, "%s has no run to stop", subject.job->name);
    } else if (runs_stop(run, &error)) {
        acknowledge(r, describe_run(run, false));
    } else {
        refuse(r, &error);
    }
}

HANDLER(resume) {
    Error error;
    if (runs_resume(subject.run, &error)) {
        acknowledge(r, describe_run(subject.run, false));
    } else {
        refuse(r, &error);
    }
}

HANDLER(promote) {
    Error error;
    if (publisher_pin(subject.run->job, subject.run, &error)) {
        acknowledge(r, describe_job(subject.run->job));
    } else {
        refuse(r, &error);
    }
}

/* While the baseline is published, the step back is to the model that it displaced. */
HANDLER(roll_back) {
    const Standing *standing = &subject.job->standing;
    Run *run = runs_find(server_of(r), standing->baseline ? standing->current : standing->previous);
    if (run) {
        promote(r, (Subject){.run = run});
    } else {
        http_refuse(r, MHD_HTTP_CONFLICT, "%s has no earlier model", subject.job->name);
    }
}

HANDLER(unpin) {
    publisher_unpin(subject.job);
    acknowledge(r, describe_job(subject.job));
}

static bool is_answered(const Waiter *waiter) {
    return waiter->job->publishing.answered >= waiter->number;
}

static void on_published(const Waiter *waiter, bool was_refused) {
    const JobState *job = waiter->job;
    if (was_refused) {
        return;
    }
    if (*job->publishing.fault) {
        http_refuse(waiter->request, MHD_HTTP_CONFLICT, "%s could not publish: %s", job->name,
                    job->publishing.fault);
    } else {
        http_reply_json(waiter->request, MHD_HTTP_OK, describe_job(job));
    }
}

HANDLER(publish) {
    JobState *job = subject.job;
    if (!serving_model(&job->standing)) {
        http_refuse(r, MHD_HTTP_CONFLICT, "%s has no model yet; train it with `tftctl start`",
                    job->name);
        return;
    }
    waiters_add(server_of(r), (Waiter){.request = r,
                                       .job = job,
                                       .number = publishing_ask(&job->publishing, PURPOSE_SERVE),
                                       .deadline = INFINITY,
                                       .is_ready = is_answered,
                                       .end = on_published});
}

HANDLER(test_notices) {
    notifier_test(server_of(r), r);
}

static void on_reloaded(void *context, const Error *error) {
    Request *r = context;
    server_wake(server_of(r));
    if (error) {
        refuse(r, error);
    } else {
        get_jobs(r, (Subject){0});
    }
}

HANDLER(reload) {
    jobs_reload(server_of(r), on_reloaded, r);
}

static const struct Route {
    const char *method, *path; /* a * is a job's name or a run's id */
    Handler *handler;
} routes[] = {
    {"GET", "/healthz", get_health},
    {"GET", "/metrics", get_metrics},
    {"GET", "/v1/status", get_status},
    {"GET", "/v1/gpus", get_gpus},
    {"POST", "/v1/reload", reload},
    {"POST", "/v1/notify/test", test_notices},
    {"GET", "/v1/jobs", get_jobs},
    {"GET", "/v1/jobs/*", get_job},
    {"GET", "/v1/jobs/*/models", get_models},
    {"GET", "/v1/jobs/*/forecast", get_forecast},
    {"GET", "/v1/jobs/*/history", get_history},
    {"GET", "/v1/jobs/*/check", get_check},
    {"GET", "/v1/jobs/*/risk", get_risk},
    {"GET", "/v1/jobs/*/book", get_book},
    {"GET", "/v1/jobs/*/scores", get_scores},
    {"GET", "/v1/jobs/*/exceptions", get_exceptions},
    {"POST", "/v1/jobs/*/start", start_job},
    {"POST", "/v1/jobs/*/stop", stop},
    {"POST", "/v1/jobs/*/publish", publish},
    {"POST", "/v1/jobs/*/rollback", roll_back},
    {"POST", "/v1/jobs/*/unpin", unpin},
    {"GET", "/v1/runs", get_runs},
    {"GET", "/v1/runs/*", get_run},
    {"GET", "/v1/runs/*/log", get_log},
    {"GET", "/v1/runs/*/report", get_report},
    {"POST", "/v1/runs/*/stop", stop},
    {"POST", "/v1/runs/*/resume", resume},
    {"POST", "/v1/runs/*/promote", promote},
    {"POST", "/v1/runs/*/compare", compare},
};

/* `name` gets what stood for the *, or "". */
static bool matches(char name[256], const char *pattern, const char *path) {
    size_t before = strcspn(pattern, "*");
    *name = '\0';
    if (!pattern[before] || strncmp(pattern, path, before) != 0) {
        return strcmp(pattern, path) == 0;
    }
    size_t length = strcspn(path + before, "/");
    snprintf(name, 256, "%.*s", (int)length, path + before);
    return length > 0 && length < 256 && strcmp(pattern + before + 1, path + before + length) == 0;
}

static void dispatch(Request *r, const struct Route *route, const char *name) {
    Subject subject = {0};
    int64_t id = 0;
    if (g_str_has_prefix(route->path, "/v1/jobs/")) {
        subject.job = jobs_find(server_of(r), name);
        if (!subject.job) {
            http_refuse(
                r, MHD_HTTP_NOT_FOUND,
                "there is no job \"%s\"; put %s.json in the folder of jobs and run `tftctl reload`",
                name, name);
            return;
        }
    } else if (g_str_has_prefix(route->path, "/v1/runs/")) {
        subject.run = text_to_integer(&id, name) ? runs_find(server_of(r), id) : NULL;
        if (!subject.run) {
            http_refuse(r, MHD_HTTP_NOT_FOUND, "there is no run \"%s\"; see `tftctl runs`", name);
            return;
        }
    }
    route->handler(r, subject);
}

/* A page on another site can point a name of its own at this port, but not localhost or an address.
 */
static bool is_own_host(const Request *r) {
    const char *header = http_header(r, "Host");
    char host[256] = "";
    unsigned char address[16];
    if (header) {
        bool bracketed = *header == '[';
        snprintf(host, sizeof host, "%.*s", (int)strcspn(header + bracketed, bracketed ? "]" : ":"),
                 header + bracketed);
    }
    bool known = strcasecmp(host, "localhost") == 0 || inet_pton(AF_INET, host, address) == 1 ||
                 inet_pton(AF_INET6, host, address) == 1;
    for (size_t i = 0; i < json_array_size(server_of(r)->settings.hosts); i++) {
        known |= strcasecmp(
                     host, json_string_value(json_array_get(server_of(r)->settings.hosts, i))) == 0;
    }
    return known;
}

static bool admit(Request *r, const char *method, bool trusted) {
    bool is_public = strcmp(r->path, "/metrics") == 0 || strcmp(r->path, "/healthz") == 0;
    if (server_of(r)->stopping && !is_public) {
        http_refuse(r, MHD_HTTP_SERVICE_UNAVAILABLE, "tftd is stopping");
    } else if (trusted || is_public) {
        return true;
    } else if (strcmp(method, "GET") != 0) {
        http_refuse(r, MHD_HTTP_FORBIDDEN, "only the Unix socket accepts changes");
    } else if (!is_own_host(r)) {
        http_refuse(r, MHD_HTTP_FORBIDDEN, "this host name is not among tftd's `hosts`");
    } else if (!server_of(r)->settings.dashboard) {
        http_refuse(r, MHD_HTTP_NOT_FOUND,
                    "this port serves /metrics and /healthz; --dashboard adds the rest");
    }
    return r->status == 0;
}

static void handle(Request *r, bool trusted) {
    const char *method = strcmp(r->method, "HEAD") == 0 ? "GET" : r->method;
    const char *allowed = NULL;
    char name[256];
    if (!admit(r, method, trusted)) {
        return;
    }
    for (const struct Route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (!matches(name, route->path, r->path)) {
            continue;
        }
        allowed = route->method;
        if (strcmp(allowed, method) == 0) {
            dispatch(r, route, name);
            return;
        }
    }
    const Asset *asset = strcmp(method, "GET") == 0 ? assets_find(r->path) : NULL;
    if (asset) {
        http_reply(r, MHD_HTTP_OK, asset->type, g_string_new(asset->text));
    } else if (allowed) {
        http_refuse(r, MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes %s", allowed);
    } else {
        http_refuse(r, MHD_HTTP_NOT_FOUND, "there is no such path; see docs/openapi.json");
    }
}

void api_handle_socket(Request *request) {
    handle(request, true);
}

void api_handle_port(Request *request) {
    handle(request, false);
}
