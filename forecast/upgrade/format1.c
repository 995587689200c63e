/* Format 1 had no regression, no rhythm and no online calibration, and its baseline followed from
 * the target's kind. Its "auto" calibration was what format 2 called "conformal". */
#include <strings.h>

#include "base/json.h"
#include "forecast/upgrade/steps.h"

void upgrade_format1(json_t *metadata) {
    bool is_price = strcasecmp(json_text_at(metadata, "job.target.kind", ""), "price") == 0;
    json_object_update_new(json_at(metadata, "fit"),
                           json_pack("{ss sn s{si}}", "baseline", is_price ? "ewma" : "har",
                                     "regression", "rhythm", "per_year", 0));
    if (strcasecmp(json_text_at(metadata, "job.training.calibrate", ""), "auto") == 0) {
        json_object_set_new(json_at(metadata, "job.training"), "calibrate",
                            json_string("conformal"));
    }
}
