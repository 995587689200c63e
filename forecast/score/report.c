#include "forecast/score/report.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

/* With no "<" in the data, nothing in it can end the element that holds it. */
static int append_escaped(const char *bytes, size_t size, void *text) {
    for (const char *at = bytes; at < bytes + size; at++) {
        text_append(text, *at == '<' ? "\\u003c" : at, *at == '<' ? 6 : 1);
    }
    return 0;
}

static bool write_page(const char *path, const json_t *report, const char *page, Error *error) {
    const char *mark = strstr(page, REPORT_MARK);
    Text html = {0};
    text_append(&html, page, (size_t)(mark - page));
    json_dump_callback(report, append_escaped, &html, JSON_COMPACT | JSON_REAL_PRECISION(7));
    text_printf(&html, "%s", mark + strlen(REPORT_MARK));
    bool ok = file_replace(path, html.data, (size_t)html.length, error);
    text_free(&html);
    return ok;
}

bool report_write(const char *folder, const json_t *report, const char *page, Error *error) {
    Path path;
    return path_format(&path, error, "%s/report.html", folder) &&
           write_page(path.text, report, page, error) &&
           path_format(&path, error, "%s/report.json", folder) &&
           json_write_file(path.text, report, error);
}
