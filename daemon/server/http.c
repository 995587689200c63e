#include "daemon/server/http.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/macros.h"

struct Listener {
    RequestHandler *handler;
    void *context;
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    int open_handles;
    struct MHD_Connection *idle[MAX_CONNECTIONS]; /* those without a request, the oldest first */
    int idle_count, connections;
};

static void run(Listener *listener);

static void on_timer(uv_timer_t *timer) {
    run(timer->data);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    run(poll->data);
}

static void run(Listener *l) {
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    uv_timer_stop(&l->timer);
    MHD_run(l->daemon);
    if (!uv_is_active((uv_handle_t *)&l->timer)) {
        /* At the limit of connections it listens again only on a later run, which nothing else asks
         * for. */
        bool has_timeout = MHD_get_timeout(l->daemon, &milliseconds) == MHD_YES;
        uv_timer_start(&l->timer, on_timer, has_timeout ? MIN(milliseconds, 1000) : 1000, 0);
    }
}

const char *http_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *http_query(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

void http_reply(Request *r, unsigned status, const char *type, GString *text) {
    static const char *const headers[][2] = {
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src "
                                    "'self' data:; frame-ancestors 'none'"},
    };
    size_t size = text->len;
    r->status = status;
    r->response = MHD_create_response_from_buffer_with_free_callback(
        size, g_string_free(text, false), g_free);
    if (r->response) {
        MHD_add_response_header(r->response, "Content-Type", type);
        for (int i = 0; i < COUNT_OF(headers); i++) {
            MHD_add_response_header(r->response, headers[i][0], headers[i][1]);
        }
    }
    if (r->suspended) {
        r->suspended = false;
        MHD_resume_connection(r->connection);
        uv_timer_start(&r->listener->timer, on_timer, 0, 0);
    }
}

static int append_json(const char *bytes, size_t size, void *text) {
    g_string_append_len(text, bytes, (gssize)size);
    return 0;
}

void http_reply_json(Request *request, unsigned status, json_t *json) {
    GString *text = g_string_new(NULL);
    json_dump_callback(json, append_json, text, JSON_REAL_PRECISION(10));
    g_string_append_c(text, '\n');
    json_decref(json);
    http_reply(request, status, "application/json", text);
}

void http_refuse(Request *request, unsigned status, const char *format, ...) {
    char message[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    http_reply_json(request, status, json_pack("{so}", "error", json_text(message)));
}

static void set_idle(Listener *l, struct MHD_Connection *connection, bool idle) {
    int kept = 0;
    for (int i = 0; i < l->idle_count; i++) {
        if (l->idle[i] != connection) {
            l->idle[kept++] = l->idle[i];
        }
    }
    l->idle_count = kept;
    if (idle && kept < MAX_CONNECTIONS) {
        l->idle[l->idle_count++] = connection;
    }
}

/* Near the limit, the connection that has been idle longest gives way. */
static void on_connection(void *listener, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code) {
    (void)state;
    Listener *l = listener;
    bool opened = code == MHD_CONNECTION_NOTIFY_STARTED;
    l->connections += opened ? 1 : -1;
    if (opened && l->connections > MAX_CONNECTIONS * 3 / 4 && l->idle_count > 0) {
        shutdown(MHD_get_connection_info(l->idle[0], MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                 SHUT_RDWR);
        set_idle(l, l->idle[0], false);
    }
    set_idle(l, connection, opened);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state) {
    (void)version;
    Listener *listener = context;
    Request *r = *state;
    if (!r) {
        r = g_new(Request, 1);
        set_idle(listener, connection, false);
        *state = r;
        *r = (Request){.context = listener->context,
                       .method = method,
                       .path = path,
                       .body = g_string_new(NULL),
                       .listener = listener,
                       .connection = connection};
        const char *length = http_header(r, "Content-Length");
        if (!length || strtod(length, NULL) <= MAX_BODY_BYTES) {
            return MHD_YES;
        }
        http_refuse(r, MHD_HTTP_CONTENT_TOO_LARGE, "the body is larger than the limit of %d bytes",
                    MAX_BODY_BYTES);
    } else if (*upload_size > 0) {
        g_string_append_len(r->body, upload, (gssize)*upload_size);
        *upload_size = 0;
        return r->body->len <= MAX_BODY_BYTES ? MHD_YES : MHD_NO;
    } else if (!r->handled) {
        r->handled = true;
        listener->handler(r);
    }
    if (r->status == 0) {
        r->suspended = true;
        MHD_suspend_connection(connection);
        return MHD_YES;
    }
    return r->response ? MHD_queue_response(connection, r->status, r->response) : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode why) {
    set_idle(context, connection, why == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    Request *r = *state;
    if (r && r->response) {
        MHD_destroy_response(r->response);
    }
    if (r) {
        g_string_free(r->body, true);
    }
    g_free(r);
}

Listener *http_listen(uv_loop_t *loop, int socket, RequestHandler *handler, void *context,
                      Error *error) {
    Listener *l = g_new0(Listener, 1);
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, l,
        MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)64 << 10, MHD_OPTION_NOTIFY_CONNECTION, on_connection, l,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, l, MHD_OPTION_END);
    if (!daemon) {
        g_free(l);
        error_set(error, "cannot start the HTTP server");
        return NULL;
    }
    *l = (Listener){.handler = handler, .context = context, .daemon = daemon, .open_handles = 2};
    uv_poll_init(loop, &l->poll, MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &l->timer);
    l->poll.data = l->timer.data = l;
    uv_poll_start(&l->poll, UV_READABLE, on_ready);
    return l;
}

static void on_closed(uv_handle_t *handle) {
    Listener *l = handle->data;
    if (--l->open_handles == 0) {
        MHD_stop_daemon(l->daemon);
        g_free(l);
    }
}

/* The socket is taken back and closed here: libmicrohttpd would shut it down, and it may be
 * systemd's. */
void http_close(Listener *l) {
    if (l) {
        MHD_run(l->daemon);
        close(MHD_quiesce_daemon(l->daemon));
        uv_close((uv_handle_t *)&l->poll, on_closed);
        uv_close((uv_handle_t *)&l->timer, on_closed);
    }
}
