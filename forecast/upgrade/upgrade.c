#include "forecast/upgrade/upgrade.h"

#include "base/json.h"
#include "base/macros.h"
#include "base/text.h"
#include "checkpoints/checksum.h"
#include "forecast/upgrade/steps.h"

static void (*const steps[FORMAT_VERSION - 1])(json_t *metadata) = {upgrade_format1,
                                                                    upgrade_format2};

static int64_t version_of(const TensorFile *file) {
    const char *text = tensor_file_get(file, "format_version");
    int64_t version = 0;
    return text && text_to_integer(&version, text) ? MAX(version, 1) : FORMAT_VERSION;
}

json_t *upgrade_metadata(const TensorFile *file, Error *error) {
    static const char *const keys[] = {"job",   "fit",  "members", "networks", "correction",
                                       "knots", "seen", "about",   "tracking"};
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

bool upgrade_resumed_job(Job *out, const Job *given, const Job *stored,
                         const TensorFile *checkpoint, Error *error) {
    if (version_of(checkpoint) == FORMAT_VERSION) {
        *out = job_copy(given);
        return true;
    }
    *out = job_copy(stored);
    for (const char *const *key = job_incidental_keys; *key; key++) {
        json_t *value = json_at(given->document, *key);
        if (value && !job_replace_key(out, *key, json_deep_copy(value), error)) {
            return false;
        }
    }
    return true;
}
