#include "daemon/server/comparison.h"

#include "daemon/server/runs.h"

static void on_result(void *request, json_t *result) {
    Request *r = request;
    json_decref(r->result);
    r->result = json_incref(result);
}

static void ignore_line(void *request, const char *line) {
    (void)request, (void)line;
}

static void on_end(void *request, const Error *why) {
    Request *r = request;
    Server *server = r->context;
    json_t *result = r->result;
    r->result = NULL;
    server->comparison = NULL;
    workers_end_helper(&server->workers);
    if (why->kind) {
        json_decref(result);
        http_refuse(
            r, why->kind == ERROR_INPUT ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR,
            "%s", why->message);
    } else {
        http_reply_json(r, MHD_HTTP_OK, result);
    }
}

void comparison_start(Request *r, Server *server, const Run *run, const char *other) {
    int64_t id = 0;
    const Run *second = other && text_to_integer(&id, other) ? runs_find(server, id) : NULL;
    if (!second || !run_has_model(run) || !run_has_model(second)) {
        http_refuse(r, MHD_HTTP_BAD_REQUEST, "name two runs that have models; see `tftctl models`");
        return;
    }
    if (server->comparison || !workers_have_room(&server->workers)) {
        http_refuse(r, MHD_HTTP_CONFLICT,
                    "tftd is busy with another comparison, or with publishing; try again");
        return;
    }
    json_t *words = json_pack("[ssoos]", server->workers.program.text, "compare",
                              server_run_file(server, run->id, ""),
                              server_run_file(server, second->id, ""), "--events");
    server->comparison = workers_start_helper(
        &server->workers, words,
        (ChildEvents){
            .on_message = on_result, .on_log = ignore_line, .on_end = on_end, .context = r});
    if (!server->comparison) {
        http_refuse(r, MHD_HTTP_INTERNAL_SERVER_ERROR, "out of memory");
    }
}
