#include "forecast/train/warm.h"

#include "base/file.h"
#include "base/log.h"
#include "base/macros.h"
#include "forecast/weights.h"

enum { MOST_ANCESTORS = 100 }; /* on record; `seen` covers all of them */

/* Why the parent will not do, or NULL. */
static const char *objection(const Dataset *data, const Model *parent) {
    static const char *const keys[][2] = {
        {"target", "the target has changed"},           {"quantiles", "the quantiles have changed"},
        {"horizon", "the horizon has changed"},         {"lookback", "the lookback has changed"},
        {"model.hidden", "the shape has changed"},      {"model.heads", "the shape has changed"},
        {"data.timezone", "the time zone has changed"},
    };
    for (int i = 0; i < COUNT_OF(keys); i++) {
        if (!json_equal(json_at(data->job.document, keys[i][0]),
                        json_at(parent->job.document, keys[i][0]))) {
            return keys[i][1];
        }
    }
    if (!recipe_equal(&data->draft.recipe, &parent->fit.recipe)) {
        return "the earlier model was made by an earlier method";
    }
    if (!fit_same_features(&data->draft, &parent->fit)) {
        return "the inputs have changed";
    }
    if (llabs(data->draft.interval - parent->fit.interval) * 5 > data->draft.interval ||
        data->draft.dates_only != parent->fit.dates_only) {
        return "the size of the bars has changed";
    }
    bool leaks =
        parent->seen.scored >= data->split.validation || parent->seen.validated >= data->split.test;
    return leaks ? "the earlier model has seen the dates that would score this one" : NULL;
}

static json_t *ancestry_of(const Model *parent, const char *path) {
    json_t *older = parent->about.ancestry;
    json_t *ancestry = json_pack(
        "[{so so so}]", "model", json_text(path), "data_through",
        json_text(parent->about.outcome ? time_brief(parent->about.data_through).text : NULL),
        "trained_through", json_string(time_brief(parent->seen.scored).text));
    for (size_t i = 0; i < json_array_size(older) && i + 1 < MOST_ANCESTORS; i++) {
        json_push(&ancestry, json_incref(json_array_get(older, i)));
    }
    return ancestry;
}

bool warm_begin(bool *warm, Model *model, Model *parent, const TrainRequest *request,
                const Dataset *data, Error *error) {
    Path path;
    *warm = false;
    if (!request->folder || !(model->job.training.warm_start || request->parent)) {
        return true;
    }
    if (!(request->parent ? path_format(&path, error, "%s", request->parent)
                          : path_format(&path, error, "%s/model.safetensors", request->folder))) {
        return false;
    }
    Error cause = {0};
    const char *reason = !path_exists(path.text)                  ? "there is no earlier model"
                         : !model_load(parent, path.text, &cause) ? cause.message
                                                                  : objection(data, parent);
    if (reason) {
        log_info("starting cold: %s", reason);
        snprintf(model->about.cold_start, sizeof model->about.cold_start, "%s", reason);
        return cause.kind != ERROR_FAILED || error_set(error, "%s", cause.message);
    }
    log_info("starting warm from %s", path.text);
    model->about.ancestry = ancestry_of(parent, path.text);
    model->fit = fit_take(&parent->fit);
    model->seen = (Seen){.trained = parent->seen.scored,
                         .scored = parent->seen.scored,
                         .validated = parent->seen.validated};
    *warm = true;
    return true;
}

void warm_inherit(float *weights, const Model *model, const Model *parent) {
    weights_inherit(weights, model->network,
                    parent->scored_weights ? parent->scored_weights : parent->weights,
                    parent->network);
}
