#include "daemon/server/notifier.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/text.h"
#include "daemon/server/check.h"
#include "daemon/server/notice.h"

#define LOOK_SECONDS 0.5
#define MOST_RETRY_AFTER 3600.0

enum { SETTLING_SECONDS = 600 };

static GArray *reasons_to_tell(const JobState *job) {
    GArray *reasons = check_reasons(job);
    for (guint i = reasons->len; i > 0; i--) {
        if (g_array_index(reasons, Reason, i - 1).news == NEWS_NEVER) {
            g_array_remove_index(reasons, i - 1);
        }
    }
    return reasons;
}

/* "" if all is well. */
static HashText state_of(const GArray *reasons) {
    uint64_t hash = 0;
    for (guint i = 0; i < reasons->len; i++) {
        const Reason *reason = &g_array_index(reasons, Reason, i);
        const char *text = reason->news == NEWS_IF_TEXT ? reason->text : reason->code;
        hash = XXH3_64bits_withSeed(text, strlen(text), hash);
    }
    return reasons->len ? text_of_hash(hash) : (HashText){""};
}

/* In the midst of a run the answer may change twice in a minute; and a new job has none yet. */
static bool is_settled(const JobState *job, const GArray *reasons) {
    const Run *run = job->active;
    bool is_new =
        reasons->len == 1 && strcmp(g_array_index(reasons, Reason, 0).code, "no_forecast") == 0;
    bool is_at_rest = !run || run->retries > 0 || clock_now() - run->queued_at > SETTLING_SECONDS;
    return job->on_disk && !is_new && is_at_rest && !publishing_is_pending(&job->publishing);
}

/* Chat services read markup in a text. These are Slack's three escapes, and a word joiner that
 * breaks up a mention or a Markdown link, and cannot be seen. */
static void disarm(GString *text) {
    static const char *const changes[][2] = {
        {"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"@", "@\u2060"}, {"](", "]\u2060("}};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_string_replace(text, changes[i][0], changes[i][1], 0);
    }
    text_make_printable(text->str);
}

static json_t *body_of(const char *job, const char *event, const char *text, json_t *reasons) {
    return json_pack("{so ss ss so so}", "job", json_text(job), "event", event, "time",
                     time_format((Time)clock_now(), false).text, "text", json_text(text), "reasons",
                     reasons);
}

static json_t *body_of_job(const JobState *job, const GArray *reasons) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "tftd: the forecasts of %s %s", job->name,
                    reasons->len ? "need a look" : "can be used again");
    for (guint i = 0; i < reasons->len; i++) {
        g_string_append_printf(text, "%s %s", i ? ";" : ":",
                               g_array_index(reasons, Reason, i).text);
    }
    disarm(text);
    return body_of(job->name, reasons->len ? "failing" : "recovered", text->str,
                   check_describe(reasons));
}

/* Retry-After is about the receiver, so it holds for every job. */
static void note_receipt(Server *server, Delivery *delivery, const Receipt *receipt) {
    Notifier *notifier = &server->notifier;
    if (receipt->error.kind) {
        delivery->not_before = clock_monotonic() + server_backoff(server, delivery->failures++);
        g_strlcpy(delivery->fault, receipt->error.message, sizeof delivery->fault);
        notifier->not_before = fmax(
            notifier->not_before, clock_monotonic() + fmin(receipt->retry_after, MOST_RETRY_AFTER));
    } else {
        *delivery = (Delivery){0};
        notifier->tested = (Delivery){0};
    }
    server_wake(server);
}

typedef struct Telling {
    JobState *job;
    HashText state;
} Telling;

static void on_told(void *context, const Receipt *receipt) {
    g_autofree Telling *telling = context;
    JobState *job = telling->job;
    job->server->notifier.notice = NULL;
    note_receipt(job->server, &job->delivery, receipt);
    if (receipt->error.kind) {
        log_warning("%s: a notice will be sent again, as %s", job->name, receipt->error.message);
    } else {
        g_strlcpy(job->told, telling->state.text, sizeof job->told);
        job->dirty = true;
    }
}

/* After a failure the present state is sent even if it is no longer news, as nothing else would
 * show that the receiver works again. */
static void tell_if_news(JobState *job) {
    if (clock_monotonic() < job->delivery.not_before) {
        return;
    }
    g_autoptr(GArray) reasons = reasons_to_tell(job);
    HashText state = state_of(reasons);
    bool is_news = strcmp(state.text, job->told) != 0 || job->delivery.failures > 0;
    if (is_news && is_settled(job, reasons)) {
        json_auto_t *body = body_of_job(job, reasons);
        Telling *telling = g_new(Telling, 1);
        *telling = (Telling){.job = job, .state = state};
        job->server->notifier.last = job;
        job->server->notifier.notice = notice_send(job->server, body, on_told, telling);
    }
}

void notifier_advance(Server *server) {
    Notifier *notifier = &server->notifier;
    if (!notice_has_receiver(&server->settings) || notifier->notice ||
        clock_monotonic() < notifier->not_before) {
        return;
    }
    notifier->not_before = clock_monotonic() + LOOK_SECONDS;
    JobState *first = notifier->last ? notifier->last->next : NULL;
    for (JobState *job = first; job && !notifier->notice; job = job->next) {
        tell_if_news(job);
    }
    for (JobState *job = server->jobs; job != first && !notifier->notice; job = job->next) {
        tell_if_news(job);
    }
}

void notifier_forget(Server *server) {
    if (!notice_has_receiver(&server->settings)) {
        return;
    }
    for (JobState *job = server->jobs; job; job = job->next) {
        g_strlcpy(job->told, "unknown", sizeof job->told);
        job->dirty = true;
    }
}

static void on_tested(void *request, const Receipt *receipt) {
    Request *r = request;
    Server *server = r->context;
    server->notifier.test = NULL;
    note_receipt(server, &server->notifier.tested, receipt);
    if (receipt->error.kind) {
        http_refuse(r, MHD_HTTP_BAD_GATEWAY, "%s", receipt->error.message);
        return;
    }
    for (JobState *job = server->jobs; job; job = job->next) {
        job->delivery.not_before = 0;
    }
    http_reply_json(r, MHD_HTTP_OK,
                    json_pack("{so so}", "status",
                              receipt->status ? json_integer(receipt->status) : json_null(),
                              "reply", json_text(receipt->reply)));
}

void notifier_test(Server *server, Request *request) {
    if (!notice_has_receiver(&server->settings)) {
        http_refuse(
            request, MHD_HTTP_BAD_REQUEST,
            "tftd's settings have no notify.url or notify.command; add one, and restart it");
    } else if (server->notifier.test) {
        http_refuse(request, MHD_HTTP_CONFLICT, "another test is on its way; try again");
    } else {
        json_auto_t *body =
            body_of(NULL, "test", "tftd: this is a test of its notices", json_array());
        server->notifier.test = notice_send(server, body, on_tested, request);
    }
}

void notifier_stop(Server *server) {
    notice_abandon(server->notifier.notice);
    notice_abandon(server->notifier.test);
}
