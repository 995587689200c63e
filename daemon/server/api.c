#include "daemon/server/api.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "daemon/server/advance.h"
#include "daemon/server/comparison.h"
#include "daemon/server/describe.h"
#include "daemon/server/gpus.h"
#include "daemon/server/jobs.h"
#include "daemon/server/live.h"
#include "daemon/server/metrics.h"
#include "daemon/server/publisher.h"
#include "daemon/server/runs.h"
#include "daemon/web/assets.h"

enum { MAX_FILE_BYTES = 256 << 20 };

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

static bool hand_back(Task *task, Error *error) {
    (void)task, (void)error;
    return true;
}

static void on_flushed(Task *task) {
    Request *r = task->context;
    if (*server_of(r)->save_fault) {
        http_refuse(r, MHD_HTTP_INTERNAL_SERVER_ERROR,
                    "the change is made but could not be saved: %s", server_of(r)->save_fault);
    } else {
        http_reply_json(r, MHD_HTTP_OK, json_incref(task->in));
    }
}

/* A change is acknowledged only after it is in tftd.db. */
static void conclude(Request *r, Subject subject, bool ok, const Error *error) {
    if (!ok) {
        refuse(r, error);
        return;
    }
    json_t *reply = subject.run ? describe_run(subject.run, false) : describe_job(subject.job);
    server_advance(server_of(r));
    task_queue_send(&server_of(r)->tasks, hand_back, reply, on_flushed, r);
}

static void on_text(Task *task) {
    Request *r = task->context;
    if (task->ok) {
        http_reply(r, MHD_HTTP_OK, json_text_at(task->in, "type", "application/json"), &task->text);
    } else {
        http_refuse(r,
                    task->error.kind == ERROR_INPUT ? MHD_HTTP_NOT_FOUND
                                                    : MHD_HTTP_INTERNAL_SERVER_ERROR,
                    "%s", task->error.message);
    }
}

static bool read_file(Task *task, Error *error) {
    size_t size = 0;
    bool ok = file_read(&task->text.data, &size, json_text_at(task->in, "path", ""), MAX_FILE_BYTES,
                        error);
    task->text.length = task->text.capacity = (int64_t)size;
    return ok;
}

static void send_file(Request *r, const Run *run, const char *name, const char *type) {
    task_queue_send(
        &server_of(r)->reads, read_file,
        json_pack("{so ss}", "path", server_run_file(server_of(r), run->id, name), "type", type),
        on_text, r);
}

/* As tftd.db holds times. A date is its first second, or with `end_of_day` its last. */
static bool add_time(json_t **values, Request *r, const char *key, bool end_of_day) {
    const char *text = http_query(r, key);
    Time time = 0;
    bool has_clock = false;
    if (text && !time_parse(&time, &has_clock, text)) {
        http_refuse(r, MHD_HTTP_BAD_REQUEST,
                    "%s must be a time such as 2025-03-28 or 2025-03-28 18:30", key);
        return false;
    }
    TimeText own =
        end_of_day ? time_format(has_clock ? time : time + DAY - 1, false) : time_brief(time);
    json_put(values, key, text ? json_string(own.text) : json_null());
    return true;
}

static void send_rows(Request *r, const JobState *job, TaskWork *work) {
    static const char *const groups[] = {"symbol", "step", "month", NULL};
    const char *by = http_query(r, "by");
    int group = settings_choose(groups, by);
    json_t *values = json_pack("{so so so}", "job", json_text(job->name), "symbol",
                               json_text(http_query(r, "symbol")), "by",
                               json_text(group < 0 ? NULL : groups[group]));
    if (by && group < 0) {
        http_refuse(r, MHD_HTTP_BAD_REQUEST, "by must be symbol, step or month");
    } else if (add_time(&values, r, "as_of", true) && add_time(&values, r, "from", false)) {
        task_queue_send(&server_of(r)->reads, work, values, on_text, r);
        return;
    }
    json_decref(values);
}

static void send_published(Request *r, const JobState *job, TaskWork *work) {
    if (job->publication) {
        send_rows(r, job, work);
    } else {
        http_refuse(r, MHD_HTTP_CONFLICT,
                    "%s has published nothing yet; train it with `tftctl start`", job->name);
    }
}

#define HANDLER(name) static void name(Request *r, __attribute__((unused)) Subject subject)

HANDLER(get_health) {
    const char *fault = server_of(r)->save_fault;
    Text text = {0};
    text_printf(&text, "%s\n", *fault ? "tftd.db cannot be written" : "ok");
    http_reply(r, *fault ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK, "text/plain", &text);
}

HANDLER(get_metrics) {
    Text text = {0};
    metrics_write(&text, server_of(r));
    http_reply(r, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &text);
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
    send_published(r, subject.job, live_forecasts);
}

HANDLER(get_risk) {
    send_published(r, subject.job, live_risk);
}

HANDLER(get_history) {
    send_rows(r, subject.job, live_history);
}

HANDLER(get_scores) {
    send_rows(r, subject.job, live_scores);
}

HANDLER(get_exceptions) {
    send_rows(r, subject.job, live_exceptions);
}

HANDLER(compare) {
    comparison_start(r, server_of(r), subject.run, http_query(r, "with"));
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
            json_push(&list, describe_run(run, false));
        }
    }
    http_reply_json(r, MHD_HTTP_OK, list);
}

HANDLER(get_run) {
    http_reply_json(r, MHD_HTTP_OK, describe_run(subject.run, true));
}

HANDLER(get_log) {
    send_file(r, subject.run, "/log", "text/plain; charset=utf-8");
}

HANDLER(get_report) {
    send_file(r, subject.run, "/report.json", "application/json");
}

HANDLER(start_job) {
    json_t *body =
        r->body.length ? json_loadb(r->body.data, (size_t)r->body.length, 0, NULL) : json_object();
    json_t *set = NULL;
    int publish = true;
    Error error;
    bool ok = ((json_unpack(body, "{s?o s?b !}", "set", &set, "publish", &publish) == 0 &&
                (!set || json_is_array(set))) ||
               error_input(&error,
                           "the body must be empty, or like {\"set\": [\"training.epochs=5\"]}")) &&
              (subject.run = runs_create(subject.job, set, false, &error));
    if (ok) {
        subject.run->experiment = !publish;
    }
    json_decref(body);
    conclude(r, subject, ok, &error);
}

HANDLER(stop) {
    Error error;
    subject.run = subject.run ? subject.run : subject.job->active;
    conclude(r, subject,
             subject.run ? runs_stop(subject.run, &error)
                         : error_set(&error, "%s has no run to stop", subject.job->name),
             &error);
}

HANDLER(resume) {
    Error error;
    conclude(r, subject, runs_resume(subject.run, &error), &error);
}

HANDLER(promote) {
    Error error;
    conclude(r, (Subject){subject.run->job}, publisher_pin(subject.run->job, subject.run, &error),
             &error);
}

/* While the baseline is published, the step back is to the model that it displaced. */
HANDLER(roll_back) {
    JobState *job = subject.job;
    const Run *run = runs_find(server_of(r), job->standing.baseline ? job->standing.current
                                                                    : job->standing.previous);
    Error error;
    conclude(r, subject,
             run ? publisher_pin(job, run, &error)
                 : error_set(&error, "%s has no earlier model", job->name),
             &error);
}

HANDLER(unpin) {
    subject.job->standing.pinned = subject.job->publishing.asked = false;
    subject.job->dirty = true;
    conclude(r, subject, true, NULL);
}

static void on_reloaded(void *context, const Error *error) {
    Request *r = context;
    error ? refuse(r, error) : get_jobs(r, (Subject){0});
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
    {"GET", "/v1/jobs", get_jobs},
    {"GET", "/v1/jobs/*", get_job},
    {"GET", "/v1/jobs/*/models", get_models},
    {"GET", "/v1/jobs/*/forecast", get_forecast},
    {"GET", "/v1/jobs/*/history", get_history},
    {"GET", "/v1/jobs/*/check", get_check},
    {"GET", "/v1/jobs/*/risk", get_risk},
    {"GET", "/v1/jobs/*/scores", get_scores},
    {"GET", "/v1/jobs/*/exceptions", get_exceptions},
    {"POST", "/v1/jobs/*/start", start_job},
    {"POST", "/v1/jobs/*/stop", stop},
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
    bool of_job = text_starts_with(route->path, "/v1/jobs/");
    if (*name && of_job && !(subject.job = jobs_find(server_of(r), name))) {
        http_refuse(
            r, MHD_HTTP_NOT_FOUND,
            "there is no job \"%s\"; put %s.json in the folder of jobs and run `tftctl reload`",
            name, name);
    } else if (*name && !of_job &&
               !(text_to_integer(&id, name) && (subject.run = runs_find(server_of(r), id)))) {
        http_refuse(r, MHD_HTTP_NOT_FOUND, "there is no run \"%s\"; see `tftctl runs`", name);
    } else {
        route->handler(r, subject);
    }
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
        if (matches(name, route->path, r->path) && strcmp(allowed = route->method, method) == 0) {
            dispatch(r, route, name);
            return;
        }
    }
    const Asset *asset = strcmp(method, "GET") == 0 ? assets_find(r->path) : NULL;
    if (asset) {
        Text text = {0};
        text_printf(&text, "%s", asset->text);
        http_reply(r, MHD_HTTP_OK, asset->type, &text);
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
