/* HTTP by libmicrohttpd, driven from the loop. */
#pragma once

#include <glib.h>
#include <microhttpd.h>
#include <uv.h>

#include "base/json.h"

enum { MAX_BODY_BYTES = 1 << 16, MAX_CONNECTIONS = 256, IDLE_SECONDS = 10 };

typedef struct Listener Listener;

/* Every request gets exactly one reply, at once or later. */
typedef struct Request {
    void *context; /* the listener's */
    const char *method, *path;
    GString *body;

    Listener *listener;
    struct MHD_Connection *connection;
    bool handled, suspended;
    unsigned status; /* 0 until there is a reply */
    struct MHD_Response *response;
} Request;

typedef void RequestHandler(Request *request);

/* Takes over the listening socket. */
Listener *http_listen(uv_loop_t *loop, int socket, RequestHandler *handler, void *context,
                      Error *error);

/* Only when no request is waiting for its reply. */
void http_close(Listener *listener);

const char *http_header(const Request *request, const char *name); /* or NULL */
const char *http_query(const Request *request, const char *name);  /* or NULL */

/* These take over the text or the JSON. */
void http_reply(Request *request, unsigned status, const char *type, GString *text);
void http_reply_json(Request *request, unsigned status, json_t *json);
void http_refuse(Request *request, unsigned status, const char *format, ...) PRINTF_LIKE(3, 4);
