/* The server's libFuzzer targets. TARGET names the one to build; its seeds are in tests/fuzz. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/progress.h"
#include "daemon/server/advance.h"
#include "daemon/server/api.h"
#include "daemon/server/jobs.h"
#include "daemon/server/store/state.h"

#define FUZZ(name)                                                                                 \
    __attribute__((unused)) static void fuzz_##name(char *text, __attribute__((unused)) size_t size)

static Server *quiet_server(void) {
    static Server server;
    static char folder[] = "/tmp/fuzz.XXXXXX";
    Error error;
    if (!server.gpus) {
        service_load(&server.settings, NULL, NULL, 0, &error);
        server.settings.state = server.settings.jobs = mkdtemp(folder);
        server_open_loop(&server, &error);
        server.workers.helpers = INT16_MAX; /* so that it starts no helper, */
        g_strlcpy(server.workers.program.text, "false", PATH_MAX); /* and no real trainer */
        state_open(&server, &error);
        sql_run(server.writes.lanes[0].db, &error, "PRAGMA synchronous = OFF");
    }
    return &server;
}

/* "METHOD PATH BODY", straight to the routes: the HTTP around them is libmicrohttpd's. */
FUZZ(request) {
    Server *server = quiet_server();
    JobState *job = jobs_add(server, "fx");
    Request r = {.context = server};
    r.method = strsep(&text, " ");
    r.path = strsep(&text, " ");
    r.body = g_string_new(text);
    if (!job->job.document) {
        job_parse(&job->job, json_pack("{s{ss}}", "data", "database", "x"), &(Error){0});
    }
    if (r.path) {
        api_handle_socket(&r);
        uv_run(&server->loop, UV_RUN_DEFAULT);
        MHD_destroy_response(r.response);
    }
    if (r.path && r.status == 0) {
        abort();
    }
    g_string_free(r.body, true);
}

static void describe(void *context, json_t *message) {
    (void)context;
    Text line = {0};
    run_progress_read(message);
    progress_describe(&line, message);
    text_free(&line);
}

static void ignore_end(void *context, const Error *why) {
    (void)context, (void)why;
}

/* A worker that prints the text on both of its streams. */
FUZZ(message) {
    uv_loop_t loop;
    int file = memfd_create("message", 0);
    uv_loop_init(&loop);
    if (write(file, text, size) >= 0) {
        GPtrArray *words = words_new();
        words_add(words, "sh");
        words_add(words, "-c");
        words_add(words, "cat /dev/fd/%d; cat /dev/fd/%d >&2", file, file);
        child_start(&loop, words, (ChildEvents){.on_message = describe, .on_end = ignore_end},
                    (ChildLimits){.hang_timeout = 10, .stop_timeout = 10});
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_autofree char *text = memcpy(g_malloc0(size + 1), bytes, size);
    TARGET(text, size);
    return 0;
}
