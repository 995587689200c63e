#include "base/libraries.h"

#include <glib.h>
#include <jansson.h>
#include <locale.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"

/* jansson drops characters, or asserts, when some of its allocations fail; so none may. */
static void *allocate_for_json(size_t size) {
    return g_malloc0(size);
}

/* GLib's only fatal error is a failed allocation. */
static void on_glib_error(const char *domain, GLogLevelFlags level, const char *text,
                          void *context) {
    (void)domain, (void)level, (void)context;
    log_error("out of memory: %s", text);
    _exit(ERROR_FAILED);
}

void libraries_start(void) {
    json_set_alloc_funcs(allocate_for_json, free);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
    setlocale(LC_CTYPE, "C.UTF-8"); /* libsmartcols measures text by it */
}
