#include "daemon/server/tuning.h"

#include <glib.h>
#include <string.h>

#include "base/macros.h"

static bool is_for_experiments(const char *key) {
    static const char *const patterns[] = {
        "observed",     "known",         "static",       "target.*",     "horizon",   "quantiles",
        "origins",      "risk",          "risk.levels",  "risk.steps",   "risk.side", "split.*",
        "data.history", "data.resample", "data.symbols", "data.exclude",
    };
    for (int i = 0; i < COUNT_OF(patterns); i++) {
        if (g_pattern_match_simple(patterns[i], key)) {
            return true;
        }
    }
    return false;
}

static bool is_tuning_key(const char *key) {
    for (const Setting *setting = job_settings; setting->key; setting++) {
        if (strcmp(setting->key, key) == 0) {
            return setting->tuning;
        }
    }
    return false;
}

static bool assign(json_t *document, json_t *changes, const char *assignment, bool is_experiment,
                   Error *error) {
    if (!assignment) {
        return error_input(error, "\"set\" must be a list of texts like \"training.epochs=5\"");
    }
    g_autofree char *key = g_strndup(assignment, strcspn(assignment, "="));
    bool needs_experiment = is_for_experiments(key) && !is_tuning_key(key);
    if (needs_experiment && !is_experiment) {
        return error_input(
            error,
            "%s is not a tuning key; change it in the job's file, or try it with --no-publish",
            key);
    }
    if (!settings_assign(document, job_settings, assignment, !needs_experiment, error)) {
        return false;
    }
    json_t *value = json_at(document, key);
    json_object_set_new(changes, key, value ? json_deep_copy(value) : json_null());
    return true;
}

json_t *tuning_apply(json_t *changes, const Job *job, const json_t *assignments, bool is_experiment,
                     Error *error) {
    json_auto_t *document = json_deep_copy(job->document);
    for (size_t i = 0; i < json_array_size(assignments); i++) {
        const char *assignment = json_string_value(json_array_get(assignments, i));
        if (!assign(document, changes, assignment, is_experiment, error)) {
            return NULL;
        }
    }
    Job tuned;
    json_t *parsed = NULL;
    if (job_parse(&tuned, json_incref(document), error)) {
        parsed = json_incref(tuned.document);
    }
    job_free(&tuned);
    return parsed;
}
