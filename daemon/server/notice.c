#include "daemon/server/notice.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/text.h"
#include "daemon/server/record.h"

enum { MOST_HEARD_BYTES = 4096, LEAST_SECRET_LENGTH = 4 };

struct Notice {
    const Service *settings;
    char *body;
    NoticeDone *done;
    void *context;
    Child *child;
    uv_work_t request;
    atomic_bool abandoned;
    GString *heard;
    Receipt receipt;
};

bool notice_has_receiver(const Service *settings) {
    return settings->notify.url || json_array_size(settings->notify.command) > 0;
}

static void hear(Notice *notice, const char *bytes, size_t size) {
    if (notice->heard->len < MOST_HEARD_BYTES) {
        g_string_append_len(notice->heard, bytes, (gssize)size);
    }
}

/* A receiver may repeat any part of its address. `words` may hold one. */
static void blot_out(GString *text, const char *words) {
    const char *address = strstr(words, "://");
    g_auto(GStrv) parts = g_strsplit_set(address ? address : "", "/?&=#@:'\" ", -1);
    for (char **part = parts; *part; part++) {
        if (strlen(*part) >= LEAST_SECRET_LENGTH) {
            g_string_replace(text, *part, "...", 0);
        }
    }
}

static void conclude(Notice *notice) {
    const Service *settings = notice->settings;
    Receipt *receipt = &notice->receipt;
    blot_out(notice->heard, settings->notify.url ? settings->notify.url : "");
    for (size_t i = 0; i < json_array_size(settings->notify.command); i++) {
        blot_out(notice->heard, json_string_value(json_array_get(settings->notify.command, i)));
    }
    g_strlcpy(receipt->reply, g_strstrip(notice->heard->str), sizeof receipt->reply);
    text_make_printable(receipt->reply);
    if (receipt->error.kind && *receipt->reply) {
        Error bare = receipt->error;
        error_set(&receipt->error, "%s, saying: %s", bare.message, receipt->reply);
    }
    notice->done(notice->context, receipt);
    g_string_free(notice->heard, true);
    g_free(notice->body);
    g_free(notice);
}

static size_t on_reply(char *bytes, size_t size, size_t count, void *notice) {
    hear(notice, bytes, size * count);
    return size * count;
}

static int is_abandoned(void *notice, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d) {
    (void)a, (void)b, (void)c, (void)d;
    return ((Notice *)notice)->abandoned;
}

/* Off the loop. */
static void post(uv_work_t *request) {
    Notice *notice = request->data;
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, notice->settings->notify.url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, notice->body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(1000 * notice->settings->notify.timeout));
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_reply);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, notice);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_abandoned);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, notice);
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
    notice->receipt = (Receipt){.status = status, .retry_after = (double)retry_after};
    if (code != CURLE_OK) {
        error_set(&notice->receipt.error, "notify.url failed (%s)", curl_easy_strerror(code));
    } else if (status >= 300) {
        error_set(&notice->receipt.error, "notify.url answered %ld", status);
    }
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
}

static void on_posted(uv_work_t *request, int status) {
    (void)status;
    conclude(request->data);
}

static void on_command_line(void *notice, const char *line) {
    hear(notice, line, strlen(line));
    hear(notice, " ", 1);
}

static void on_command_end(void *context, const Error *why) {
    Notice *notice = context;
    if (why->kind) {
        error_set(&notice->receipt.error,
                  "notify.command could not be run, failed, or took too long");
    }
    conclude(notice);
}

static void run_command(Notice *notice, uv_loop_t *loop) {
    const json_t *command = notice->settings->notify.command;
    GPtrArray *words = words_new();
    for (size_t i = 0; i < json_array_size(command); i++) {
        words_add(words, "%s", json_string_value(json_array_get(command, i)));
    }
    ChildLimits limits = {.hang_timeout = notice->settings->notify.timeout,
                          .stop_timeout = 1,
                          .in_all = true,
                          .is_plain = true,
                          .input = notice->body};
    ChildEvents events = {.on_log = on_command_line, .on_end = on_command_end, .context = notice};
    notice->child = child_start(loop, words, events, limits);
}

Notice *notice_send(Server *server, const json_t *body, NoticeDone *done, void *context) {
    Notice *notice = g_new(Notice, 1);
    *notice = (Notice){.settings = &server->settings,
                       .body = record_dump(body),
                       .done = done,
                       .context = context,
                       .request.data = notice,
                       .heard = g_string_new(NULL)};
    if (server->settings.notify.url) {
        uv_queue_work(&server->loop, &notice->request, post, on_posted);
    } else {
        run_command(notice, &server->loop);
    }
    return notice;
}

void notice_abandon(Notice *notice) {
    if (notice) {
        notice->abandoned = true;
        child_stop(notice->child);
    }
}
