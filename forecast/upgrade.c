#include "forecast/upgrade.h"

#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "checkpoints/checksum.h"

static void add_to_symbol(json_t *symbol) {
    json_object_set_new(symbol, "garch", json_pack("[iiii]", 0, 0, 0, 0));
}

/* Format 1 had no regression, screened no ticks and tracked no quantiles. Its baseline followed
 * from the target's kind, and its "auto" calibration is now called "conformal". */
static void rename_calibration(json_t *job) {
    if (strcasecmp(json_text_at(job, "training.calibrate", ""), "auto") == 0) {
        json_object_set_new(json_at(job, "training"), "calibrate", json_string("conformal"));
    }
}

static void from_format_1(json_t *metadata) {
    json_t *fit = json_at(metadata, "fit");
    bool is_price = strcasecmp(json_text_at(metadata, "job.target.kind", ""), "price") == 0;
    json_object_update_new(fit,
                           json_pack("{ss sb sn s{si}}", "baseline", is_price ? "ewma" : "har",
                                     "screened", false, "regression", "rhythm", "per_year", 0));
    add_to_symbol(json_at(fit, "pooled"));
    for (size_t i = 0; i < json_array_size(json_at(fit, "symbols")); i++) {
        add_to_symbol(json_array_get(json_at(fit, "symbols"), i));
    }
    rename_calibration(json_at(metadata, "job"));
}

/* Step n takes format n + 1 to the next. */
static void (*const steps[FORMAT_VERSION - 1])(json_t *metadata) = {from_format_1};

static int64_t version_of(const TensorFile *file) {
    const char *text = tensor_file_get(file, "format_version");
    int64_t version = 0;
    return text && text_to_integer(&version, text) ? MAX(version, 1) : FORMAT_VERSION;
}

json_t *upgrade_metadata(const TensorFile *file, Error *error) {
    static const char *const keys[] = {"job",  "fit",   "correction", "knots",
                                       "seen", "about", "tracking"};
    json_t *metadata = json_object();
    for (int i = 0; i < COUNT_OF(keys); i++) {
        json_object_set_new(metadata, keys[i], tensor_file_get_json(file, keys[i]));
    }
    if (!json_is_object(json_at(metadata, "job"))) {
        json_decref(metadata);
        error_input(error, "it holds no job");
        return NULL;
    }
    for (int64_t version = version_of(file); version < FORMAT_VERSION; version++) {
        steps[version - 1](metadata);
    }
    return metadata;
}

bool upgrade_job(Job *out, const Job *given, const Job *stored, Error *error) {
    json_t *document = json_deep_copy(given->document);
    bool ok = true;
    for (const Setting *s = job_settings; ok && s->key; s++) {
        json_t *then = json_at(stored->document, s->key);
        json_t *stated = json_at(given->stated ? given->stated : given->document, s->key);
        if (then && (!stated || json_is_null(stated))) {
            ok = settings_put(document, s->key, json_deep_copy(then), error);
        }
    }
    rename_calibration(document);
    *out = (Job){.document = document};
    return ok && job_parse(out, document, error);
}
