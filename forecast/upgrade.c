#include "forecast/upgrade.h"

#include <string.h>

#include "base/macros.h"

/* Format 1 did not name its baseline, which followed from the target's kind. */
static void name_baseline(json_t *metadata) {
    bool is_price = strcasecmp(json_text_at(metadata, "job.target.kind", ""), "price") == 0;
    json_object_set_new(json_at(metadata, "fit"), "baseline",
                        json_string(is_price ? "ewma" : "har"));
}

json_t *upgrade_metadata(const TensorFile *file, Error *error) {
    static const char *const keys[] = {"job", "fit", "correction", "knots", "seen", "about"};
    json_t *metadata = json_object();
    for (int i = 0; i < COUNT_OF(keys); i++) {
        json_object_set_new(metadata, keys[i], tensor_file_get_json(file, keys[i]));
    }
    if (!json_is_object(json_at(metadata, "job"))) {
        json_decref(metadata);
        error_input(error, "it holds no job");
        return NULL;
    }
    name_baseline(metadata);
    return metadata;
}
