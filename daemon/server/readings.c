#include "daemon/server/readings.h"

#include <string.h>

#include "base/text.h"
#include "daemon/server/waiters.h"

#define FOLLOW_SECONDS 20.0

enum { MAX_FILE_BYTES = 256 << 20 };

typedef struct Reading {
    Request *request;
    const char *type;
    char *path;     /* of a file; */
    RowQuery query; /* or else this */
    GString *text;
} Reading;

static Reading *new_reading(Request *request, const char *type) {
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){.request = request, .type = type, .text = g_string_new(NULL)};
    return reading;
}

static void free_reading(Reading *reading) {
    if (reading->text) {
        g_string_free(reading->text, true);
    }
    rows_clear(&reading->query);
    g_free(reading->path);
    g_free(reading);
}

static void on_read(void *data, const Error *error) {
    Reading *reading = data;
    if (!error) {
        http_reply(reading->request, MHD_HTTP_OK, reading->type, g_steal_pointer(&reading->text));
    } else if (reading->path && error->kind == ERROR_INPUT) {
        http_refuse(reading->request, MHD_HTTP_NOT_FOUND, "%s", error->message);
    } else {
        http_refuse(reading->request, MHD_HTTP_INTERNAL_SERVER_ERROR, "%s", error->message);
    }
    free_reading(reading);
}

static bool read_file(void *data, sqlite3 *db, Error *error) {
    (void)db;
    Reading *reading = data;
    char *bytes = NULL;
    size_t size = 0;
    if (!file_read(&bytes, &size, reading->path, MAX_FILE_BYTES, error)) {
        return false;
    }
    g_string_append_len(reading->text, bytes, (gssize)size);
    free(bytes);
    return true;
}

static void send_file(TaskQueue *queue, Request *r, const Run *run, const char *name,
                      const char *type) {
    Reading *reading = new_reading(r, type);
    reading->path = server_run_file(&run->job->server->settings, run->id, name);
    task_queue_send(queue, read_file, on_read, reading);
}

void readings_send_log(Request *r, const Run *run) {
    send_file(&run->job->server->logs, r, run, "log", "text/plain; charset=utf-8");
}

void readings_send_report(Request *r, const Run *run) {
    send_file(&run->job->server->reads, r, run, "report.json", "application/json");
}

/* As tftd.db holds times. A date is its first second, or with `end_of_day` its last. */
static bool parse_time(char **value, const Request *r, const char *key, bool end_of_day,
                       Error *error) {
    const char *text = http_query(r, key);
    Time time = 0;
    bool has_clock = false;
    if (!text) {
        return true;
    }
    if (!time_parse(&time, &has_clock, text)) {
        return error_input(error, "%s must be a time such as 2025-03-28 or 2025-03-28 18:30", key);
    }
    if (end_of_day && !has_clock) {
        time += DAY - 1;
    }
    *value = g_strdup(end_of_day ? time_format(time, false).text : time_brief(time).text);
    return true;
}

static bool parse_count(int64_t *value, const Request *r, const char *key, Error *error) {
    const char *text = http_query(r, key);
    if (text && (!text_to_integer(value, text) || *value < 0)) {
        return error_input(error, "%s must be a whole number", key);
    }
    return true;
}

static bool parse_query(RowQuery *query, const Request *r, const JobState *job, RowKind kind,
                        Error *error) {
    static const char *const groups[] = {"symbol", "step", "month", "book", NULL};
    const char *by = http_query(r, "by");
    *query = (RowQuery){.kind = kind,
                        .job = g_strdup(job->name),
                        .symbol = g_strdup(http_query(r, "symbol")),
                        .book = g_strdup(http_query(r, "book")),
                        .after = -1};
    if (by && settings_choose(groups, by) < 0) {
        return error_input(error, "by must be symbol, step, month or book");
    }
    if (by) {
        query->by = g_strdup(groups[settings_choose(groups, by)]);
    }
    if (kind == ROWS_SCORES && g_strcmp0(query->by, "book") == 0) {
        query->kind = ROWS_BOOK_SCORES;
    } else if (kind == ROWS_EXCEPTIONS && query->book) {
        query->kind = ROWS_BOOK_EXCEPTIONS;
    }
    bool ok = parse_time(&query->as_of, r, "as_of", true, error);
    ok = ok && parse_time(&query->from, r, "from", false, error);
    ok = ok && parse_count(&query->after, r, "after", error);
    return ok && parse_count(&query->last, r, "last", error);
}

static bool read_rows(void *data, sqlite3 *db, Error *error) {
    Reading *reading = data;
    return rows_read(reading->text, &reading->query, db, error);
}

static bool has_later_publication(const Waiter *waiter) {
    const Reading *reading = waiter->data;
    return waiter->job->publication && waiter->job->publication->publication > reading->query.after;
}

static void send_when_due(const Waiter *waiter, bool was_refused) {
    if (was_refused) {
        free_reading(waiter->data);
    } else {
        task_queue_send(&waiter->job->server->reads, read_rows, on_read, waiter->data);
    }
}

void readings_send_rows(Request *r, JobState *job, RowKind kind) {
    Reading *reading = new_reading(r, "application/json");
    bool needs_publication = kind == ROWS_FORECASTS || kind == ROWS_RISK || kind == ROWS_BOOKS;
    Error error;
    if (!parse_query(&reading->query, r, job, kind, &error)) {
        http_refuse(r, MHD_HTTP_BAD_REQUEST, "%s", error.message);
        free_reading(reading);
    } else if (reading->query.after >= 0) {
        waiters_add(job->server, (Waiter){.request = r,
                                          .job = job,
                                          .data = reading,
                                          .deadline = clock_monotonic() + FOLLOW_SECONDS,
                                          .is_ready = has_later_publication,
                                          .end = send_when_due});
    } else if (needs_publication && !job->publication) {
        http_refuse(r, MHD_HTTP_CONFLICT,
                    "%s has published nothing yet; train it with `tftctl start`", job->name);
        free_reading(reading);
    } else {
        task_queue_send(&job->server->reads, read_rows, on_read, reading);
    }
}
