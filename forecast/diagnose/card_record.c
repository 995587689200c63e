#include "forecast/diagnose/card_record.h"

#include <glib.h>
#include <xxhash.h>

#include "base/date.h"
#include "base/system.h"
#include "base/text.h"
#include "base/version.h"

#define GROUP "card"

enum { FAULT_SECONDS = 7 * DAY };

static void describe_variables(GString *text, const Variables *variables) {
    g_string_append_c(text, '|');
    for (int v = 0; v < variables->count; v++) {
        g_string_append_printf(text, " %d", variables->categories[v]);
    }
}

uint64_t card_record_key(const DeviceInfo *gpu, const OpsOptions *options, const Workload *job) {
    const ModelShape *s = &job->shape;
    g_autofree char *driver = NULL;
    g_file_get_contents("/sys/module/nvidia/version", &driver, NULL, NULL);
    g_autoptr(GString) text = g_string_new(driver);
    g_string_append_printf(text, "%s|%s|%s|%s|%s %d %d|", TFTD_VERSION, gpu->name, gpu->uuid,
                           gpu->versions, options->device, options->precision,
                           options->threads ? options->threads : system_cores());
    g_string_append_printf(text, "%d %d %d %d %d %d %d", s->hidden, s->heads, s->lookback,
                           s->horizon, s->quantile_count, (int)job->batch, workload_is_long(job));
    describe_variables(text, &s->statics);
    describe_variables(text, &s->observed);
    describe_variables(text, &s->known);
    return XXH3_64bits(text->str, text->len);
}

static char *path_of(uint64_t key) {
    return g_build_filename(g_get_user_cache_dir(), "tftd", "cards", text_of_hash(key).text, NULL);
}

static int64_t now(void) {
    return g_get_real_time() / G_USEC_PER_SEC;
}

static unsigned number_in(GKeyFile *file, const char *name) {
    return (unsigned)g_key_file_get_integer(file, GROUP, name, NULL);
}

bool card_record_read(CardRecord *record, uint64_t key) {
    g_autofree char *path = path_of(key);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL)) {
        return false;
    }
    g_autofree char *reason = g_key_file_get_string(file, GROUP, "reason", NULL);
    unsigned rung = number_in(file, "rung");
    unsigned lstm = number_in(file, "lstm");
    unsigned products = number_in(file, "products");
    int64_t expires = g_key_file_get_int64(file, GROUP, "expires", NULL);
    if (!reason || rung > RUNG_CPU || lstm > LSTM_STANDARD || products > PRODUCTS_HIGH ||
        (expires && expires < now())) {
        return false;
    }
    *record = (CardRecord){
        .rung = rung, .variant = {.lstm = lstm, .products = products}, .faulty = expires != 0};
    g_strlcpy(record->reason, reason, sizeof record->reason);
    return true;
}

void card_record_write(uint64_t key, const CardRecord *record) {
    g_autofree char *path = path_of(key);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *reason = g_utf8_make_valid(record->reason, -1);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_set_integer(file, GROUP, "rung", (int)record->rung);
    g_key_file_set_integer(file, GROUP, "lstm", (int)record->variant.lstm);
    g_key_file_set_integer(file, GROUP, "products", (int)record->variant.products);
    g_key_file_set_string(file, GROUP, "reason", reason);
    if (record->faulty) {
        g_key_file_set_int64(file, GROUP, "expires", now() + FAULT_SECONDS);
    }
    g_mkdir_with_parents(folder, 0700);
    g_key_file_save_to_file(file, path, NULL);
}
