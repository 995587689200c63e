#include "daemon/server/run_files.h"

#include <string.h>

#include "base/macros.h"
#include "daemon/server/record.h"
#include "daemon/summary.h"

enum { MAX_REPORT_BYTES = 256 << 20, MOST_KEPT_POINTS = 100 };

RunPlan run_plan_read(const char *document) {
    static const Field fields[] = {
        FIELD_AS("training.device", RunPlan, device),
        FIELD_AS("training.warm_start", RunPlan, warm_start),
        FIELD_AS("schedule.launcher", RunPlan, launcher),
        FIELD_AS("schedule.wait", RunPlan, wait),
        {0},
    };
    json_auto_t *json = json_loads(document, 0, NULL);
    RunPlan plan = {0};
    record_read_json((Record){fields, &plan}, json);
    return plan;
}

RunProgress run_progress_read(const json_t *progress) {
    static const Field fields[] = {
        FIELD(RunProgress, activity),
        FIELD(RunProgress, bus_id),
        FIELD(RunProgress, step),
        FIELD(RunProgress, total_steps),
        FIELD(RunProgress, validations),
        FIELD(RunProgress, mean_loss),
        FIELD(RunProgress, validation_loss),
        FIELD(RunProgress, best_loss),
        FIELD(RunProgress, baseline_loss),
        FIELD(RunProgress, seconds_left),
        {0},
    };
    RunProgress own = {0};
    record_read_json((Record){fields, &own}, progress);
    return own;
}

RunResult run_result_read(const char *summary) {
    static const Field fields[] = {
        FIELD_AMONG(outcome_names, RunResult, outcome),
        FIELD(RunResult, verdict),
        FIELD(RunResult, checksum),
        FIELD_AS("training.trained_through", RunResult, trained_through),
        FIELD_AS("training.device_fallback", RunResult, device_fallback),
        FIELD_AS("reach.last", RunResult, last_bar),
        FIELD_AS("reach.interval", RunResult, interval),
        FIELD_AS("test.skill", RunResult, skill),
        FIELD_AS("test.coverage", RunResult, coverage),
        FIELD_AS("validation.loss.model", RunResult, validation_loss),
        FIELD_AS("validation.skill", RunResult, validation_skill),
        {0},
    };
    json_auto_t *json = json_loads(summary, 0, NULL);
    RunResult result = {0};
    record_read_json((Record){fields, &result}, json);
    return result;
}

/* A part of the report, with no list but its rivals. */
static json_t *without_lists(json_t *part) {
    json_t *kept = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(part, key, value) {
        if (!json_is_array(value) || strcmp(key, "rivals") == 0) {
            json_object_set(kept, key, value);
        }
    }
    return kept;
}

static json_t *thinned(const json_t *points) {
    json_t *kept = json_array();
    size_t count = json_array_size(points);
    for (size_t i = 0; i < count; i++) {
        if (i % CEIL_DIV(count, MOST_KEPT_POINTS) == 0 || i == count - 1) {
            json_array_append(kept, json_array_get(points, i));
        }
    }
    return kept;
}

char *run_summary_read(const char *report_path, Error *error) {
    static const char *const parts[] = {"validation", "test", "training"};
    json_auto_t *report = json_read_file(report_path, MAX_REPORT_BYTES, error);
    if (!report) {
        return NULL;
    }
    json_auto_t *summary = json_object();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(report, key, value) {
        if (!json_is_array(value) && !json_is_object(value)) {
            json_object_set(summary, key, value);
        }
    }
    for (int i = 0; i < COUNT_OF(parts); i++) {
        json_object_set_new(summary, parts[i], without_lists(json_object_get(report, parts[i])));
    }
    json_object_set_new(summary, "exceptions", summary_exceptions(report));
    json_object_set_new(summary, "curve", thinned(json_at(report, "training.history")));
    json_object_set_new(summary, "reach",
                        json_pack("{sO? sO?}", "last", json_at(report, "data.last"), "interval",
                                  json_at(report, "data.interval")));
    return record_dump(summary);
}
