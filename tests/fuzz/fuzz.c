/* libFuzzer targets. TARGET names the one to build; each has seeds in the folder of that name. */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "daemon/progress.h"
#include "daemon/server/advance.h"
#include "daemon/server/api.h"
#include "daemon/server/child.h"
#include "daemon/server/jobs.h"
#include "daemon/server/store.h"
#include "data/import/import.h"
#include "data/import/sheet.h"
#include "forecast/model.h"

#define FUZZ(name)                                                                                 \
    __attribute__((unused)) static void fuzz_##name(char *text, __attribute__((unused)) size_t size)

static void import_and_close(int file) {
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    json_decref(import((char *[]){path}, 1, &(ImportOptions){.order = DETECT, .mark = DETECT},
                       &(Error){0}));
    close(file);
}

/* A file of text: CSV, or JSON. */
FUZZ(csv) {
    int file = memfd_create("csv", 0);
    if (write(file, text, size) < 0) {
        abort();
    }
    import_and_close(file);
}

/* A workbook's parts, with form feeds between them. It is zipped here, so that its sums hold. */
FUZZ(workbook) {
    static const char *const names[] = {
        "xl/workbook.xml",      "xl/_rels/workbook.xml.rels", "xl/styles.xml",
        "xl/sharedStrings.xml", "xl/worksheets/sheet1.xml",   NULL};
    int file = memfd_create("workbook", 0);
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_open_fd(zip, file);
    for (const char *const *name = names; *name && text; name++) {
        const char *part = strsep(&text, "\f");
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, *name);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_write_header(zip, entry);
        archive_write_data(zip, part, strlen(part));
        archive_entry_free(entry);
    }
    archive_write_free(zip);
    import_and_close(file);
}

FUZZ(cell) {
    Stamp stamp;
    Time time = 0;
    Number number = number_parse(text);
    Cell cell = {.kind = CELL_TEXT, .text = text};
    double alone = number_in(cell, MARK_POINT);
    if (!isnan(alone) && alone != number.values[MARK_POINT]) {
        abort();
    }
    stamp_parse(&stamp, text);
    stamp_add_clock(&stamp, cell);
    sheet_count(text);
    heading_split(&(Compound){0}, text);
    time_parse(&time, NULL, text);
    span_parse(&alone, text);
    heading_sense(text);
}

/* A document, and after a zero byte an assignment. */
FUZZ(job) {
    Job job = {.document = json_loads(text, 0, NULL)};
    Error error;
    if (json_is_object(job.document) && strlen(text) < size) {
        settings_assign(job.document, job_settings, text + strlen(text) + 1, false, &error);
    }
    job_parse(&job, job.document, &error);
    job_free(&job);
}

FUZZ(safetensors) {
    TensorFile file;
    Model model = {0};
    Error error;
    if (tensor_file_parse(&file, memcpy(malloc(size + 1), text, size), size, &error)) {
        json_t *job = tensor_file_get_json(&file, "job");
        if (json_figure_at(job, "model.hidden") <= 64) { /* a larger one is only slow */
            model_restore(&model, &file, &error);
        }
        json_decref(job);
    }
    model_free(&model);
    tensor_file_free(&file);
}

static Server *quiet_server(void) {
    static Server server;
    static char folder[] = "/tmp/fuzz.XXXXXX";
    Error error;
    if (!server.gpus) {
        service_load(&server.settings, NULL, NULL, 0, &error);
        server.settings.state = server.settings.jobs = mkdtemp(folder);
        server_open_loop(&server, &error);
        server.workers.helpers = INT16_MAX; /* so that it starts no worker */
        store_open(&server, &error);
        sql_run(server.tasks.db, &error, "PRAGMA synchronous = OFF");
    }
    return &server;
}

/* "METHOD PATH BODY", straight to the routes: the HTTP around them is libmicrohttpd's. */
FUZZ(request) {
    Server *server = quiet_server();
    JobState *job = jobs_add(server, "fx", &(Error){0});
    Request r = {server, strsep(&text, " "), strsep(&text, " ")};
    if (!job->job.document) {
        job_parse(&job->job, json_pack("{s{ss}}", "data", "database", "x"), &(Error){0});
    }
    text_printf(&r.body, "%s", text ? text : "");
    if (r.path) {
        api_handle_socket(&r);
        uv_run(&server->loop, UV_RUN_DEFAULT);
        MHD_destroy_response(r.response);
    }
    if (r.path && r.status == 0) {
        abort();
    }
    text_free(&r.body);
}

static void describe(void *context, json_t *message) {
    (void)context;
    Text line = {0};
    progress_describe(&line, message);
    text_free(&line);
}

static void ignore_line(void *context, const char *line) {
    (void)context, (void)line;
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
        child_start(&loop,
                    json_pack("[sso]", "sh", "-c",
                              json_sprintf("cat /dev/fd/%d; cat /dev/fd/%d >&2", file, file)),
                    (ChildEvents){describe, ignore_line, ignore_end}, (ChildLimits){10, 10});
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = memcpy(calloc(size + 1, 1), bytes, size);
    TARGET(text, size);
    free(text);
    return 0;
}
