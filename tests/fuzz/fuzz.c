/* libFuzzer targets. TARGET names the one to build; each has seeds in the folder of that name. */
#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/import/import.h"
#include "data/import/json_scan.h"
#include "data/import/sheet.h"
#include "data/import/zip.h"
#include "forecast/model.h"

#define FUZZ(name)                                                                                 \
    __attribute__((unused)) static void fuzz_##name(char *text, __attribute__((unused)) size_t size)

static void import_and_close(int file, size_t size) {
    ImportOptions options = {.timezone = size % 2 ? "Europe/Berlin" : NULL,
                             .order = DETECT,
                             .mark = DETECT,
                             .duplicates = (Duplicates)(size % 3)};
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    json_decref(import((char *[]){path}, 1, &options, &(Error){0}));
    close(file);
}

/* Any file. */
FUZZ(csv) {
    int file = memfd_create("csv", 0);
    if (write(file, text, size) < 0) {
        abort();
    }
    import_and_close(file, size);
}

/* What jansson takes for JSON must pass our own check too. */
FUZZ(json) {
    json_t *value = json_loads(text, 0, NULL);
    if (value && !json_scan_check(text, &(Error){0})) {
        abort();
    }
    json_decref(value);
    fuzz_csv(text, size);
}

static bool discard(void *context, const char *bytes, size_t size, Error *error) {
    (void)context, (void)bytes, (void)size, (void)error;
    return true;
}

FUZZ(zip) {
    Zip zip = {(uint8_t *)text, size, &(int64_t){1 << 20}};
    zip_read(&zip, "a", discard, NULL, &(Error){0});
    zip_read(&zip, "b", discard, NULL, &(Error){0});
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
    import_and_close(file, size);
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

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = memcpy(calloc(size + 1, 1), bytes, size);
    TARGET(text, size);
    free(text);
    return 0;
}
