#include "daemon/server/notifier.h"

#include <curl/curl.h>
#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/memory.h"
#include "daemon/server/check.h"

#define LOOK_SECONDS 0.5

enum { SETTLING_SECONDS = 600 };

typedef struct Notice {
    JobState *job;
    HashText state;
    char *body;
    Child *child;
    uv_work_t request;
    atomic_bool abandoned;
    Error error;
} Notice;

/* "" if all is well. Figures and dates change by the night, and are no news; other symbols are. */
static HashText state_of(const json_t *reasons) {
    uint64_t hash = 0;
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const char *code = json_text_at(json_array_get(reasons, i), "code", "");
        const char *text = text_starts_with(code, "symbols_")
                               ? json_text_at(json_array_get(reasons, i), "text", "")
                               : code;
        hash = XXH3_64bits_withSeed(text, strlen(text), hash);
    }
    return json_array_size(reasons) ? text_of_hash(hash) : (HashText){""};
}

/* In the midst of a run the answer may change twice in a minute; and a new job has none yet. */
static bool is_settled(const JobState *job, const json_t *reasons) {
    const Run *run = job->active;
    bool is_new = json_array_size(reasons) == 1 &&
                  strcmp(json_text_at(json_array_get(reasons, 0), "code", ""), "no_forecast") == 0;
    bool is_at_rest = !run || run->experiment || run->retries > 0 ||
                      clock_now() - run->queued_at > SETTLING_SECONDS;
    return job->on_disk && !is_new && is_at_rest && job->publishing.state == PUBLISHING_IDLE;
}

static char *body_of(const JobState *job, json_t *reasons) {
    bool sound = json_array_size(reasons) == 0;
    Text text = {0};
    text_printf(&text, "tftd: the forecasts of %s %s", job->name,
                sound ? "can be used again" : "need a look");
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        text_printf(&text, "%s %s", i ? ";" : ":",
                    json_text_at(json_array_get(reasons, i), "text", ""));
    }
    json_t *json = json_pack("{so ss ss so sO}", "job", json_text(job->name), "event",
                             sound ? "recovered" : "failing", "time",
                             time_format((Time)clock_now(), false).text, "text",
                             json_text(text_string(&text)), "reasons", reasons);
    char *body = text.failed ? NULL : json_dumps(json, JSON_COMPACT);
    json_decref(json);
    text_free(&text);
    return body;
}

static void conclude(Notice *notice) {
    JobState *job = notice->job;
    Notifier *notifier = &job->server->notifier;
    if (notice->error.kind) {
        notifier->not_before =
            clock_monotonic() + server_backoff(job->server, notifier->failures++);
        log_warning("%s: a notice will be sent again, as %s", job->name, notice->error.message);
    } else {
        snprintf(job->told, sizeof job->told, "%s", notice->state.text);
        job->dirty = true;
        notifier->failures = 0;
    }
    notifier->notice = NULL;
    free(notice->body);
    free(notice);
    server_wake(job->server);
}

static size_t discard(char *bytes, size_t size, size_t count, void *context) {
    (void)bytes, (void)context;
    return size * count;
}

static int is_abandoned(void *notice, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)a, (void)b, (void)c, (void)d;
    return ((Notice *)notice)->abandoned;
}

/* Off the loop. */
static void post(uv_work_t *request) {
    Notice *notice = request->data;
    const Service *settings = &notice->job->server->settings;
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    CURL *curl = curl_easy_init();
    long status = 0;
    curl_easy_setopt(curl, CURLOPT_URL, settings->notify.url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, notice->body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(1000 * settings->notify.timeout));
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_abandoned);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, notice);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    if (code != CURLE_OK) {
        error_set(&notice->error, "notify.url failed (%s)", curl_easy_strerror(code));
    } else if (status >= 300) {
        error_set(&notice->error, "notify.url answered %ld", status);
    }
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
}

static void on_posted(uv_work_t *request, int status) {
    (void)status;
    conclude(request->data);
}

static void ignore_line(void *context, const char *line) {
    (void)context, (void)line;
}

static void on_command_end(void *context, const Error *why) {
    Notice *notice = context;
    if (why->kind) {
        error_set(&notice->error, "notify.command could not be run, failed, or took too long");
    }
    conclude(notice);
}

static void send_notice(JobState *job, json_t *reasons) {
    Server *server = job->server;
    const Service *settings = &server->settings;
    Notice *notice = NULL;
    if (!MEMORY_NEW(notice, 1, &(Error){0})) {
        return;
    }
    *notice = (Notice){.job = job,
                       .state = state_of(reasons),
                       .body = body_of(job, reasons),
                       .request.data = notice};
    server->notifier.notice = notice;
    if (notice->body && settings->notify.url) {
        uv_queue_work(&server->loop, &notice->request, post, on_posted);
        return;
    }
    ChildLimits limits = {.hang_timeout = settings->notify.timeout,
                          .stop_timeout = 1,
                          .in_all = true,
                          .input = notice->body};
    ChildEvents events = {.on_log = ignore_line, .on_end = on_command_end, .context = notice};
    notice->child =
        notice->body
            ? child_start(&server->loop, json_deep_copy(settings->notify.command), events, limits)
            : NULL;
    if (!notice->child) {
        error_memory(&notice->error);
        conclude(notice);
    }
}

void notifier_advance(Server *server) {
    Notifier *notifier = &server->notifier;
    bool is_set =
        server->settings.notify.url || json_array_size(server->settings.notify.command) > 0;
    if (!is_set || notifier->notice || clock_monotonic() < notifier->not_before) {
        return;
    }
    notifier->not_before = clock_monotonic() + LOOK_SECONDS;
    for (JobState *job = server->jobs; job && !notifier->notice; job = job->next) {
        json_t *reasons = check_reasons(job);
        if (reasons && is_settled(job, reasons) && strcmp(state_of(reasons).text, job->told) != 0) {
            send_notice(job, reasons);
        }
        json_decref(reasons);
    }
}

void notifier_stop(Server *server) {
    Notice *notice = server->notifier.notice;
    if (notice) {
        notice->abandoned = true;
        child_stop(notice->child);
    }
}
