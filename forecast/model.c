#include "forecast/model.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "checkpoints/checksum.h"
#include "data/fit_json.h"
#include "forecast/upgrade.h"
#include "forecast/weights.h"

#define SCORED_PREFIX "before_refit."

_Static_assert((int)MAX_JOB_QUANTILES <= (int)MAX_QUANTILES, "a job's quantiles fit a network");

static bool find_shape(ModelShape *shape, const Job *job, const Fit *fit, Error *error) {
    *shape = (ModelShape){.hidden = job->model.hidden,
                          .heads = job->model.heads,
                          .lookback = job->lookback,
                          .horizon = job->horizon,
                          .quantile_count = job->quantiles.count};
    Variables *groups[ROLE_COUNT] = {&shape->statics, &shape->observed, &shape->known};
    for (int q = 0; q < job->quantiles.count; q++) {
        shape->quantiles[q] = (float)job->quantiles.levels[q];
    }
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        Variables *group = groups[f->role];
        if (group->count == MAX_VARIABLES) {
            return error_input(error, "%s comes to more than the limit of %d inputs; remove some",
                               role_names[f->role], MAX_VARIABLES);
        }
        group->categories[group->count++] = fit_categories(fit, f);
    }
    return true;
}

bool model_new_weights(float **weights, const Model *model, Error *error) {
    return MEMORY_NEW(*weights, params_size(&model->network->params), error);
}

bool model_build(Model *m, Error *error) {
    ModelShape shape;
    if (!find_shape(&shape, &m->job, &m->fit, error)) {
        return false;
    }
    m->network = network_create(&shape, error);
    if (m->network && params_count(&m->network->params) > MAX_PARAMETERS) {
        return error_input(error,
                           "the network would have %" PRId64 " parameters and the limit is "
                           "%d; lower model.hidden, or use fewer inputs",
                           params_count(&m->network->params), MAX_PARAMETERS);
    }
    if (!m->network || !model_new_weights(&m->weights, m, error) ||
        !MEMORY_NEW(m->anchor, model_outputs(m), error) ||
        !MEMORY_NEW(m->correction, model_outputs(m), error)) {
        return false;
    }
    for (int64_t i = 0; i < model_outputs(m) && m->job.target.anchor; i++) {
        m->anchor[i] = (float)(m->fit.regression.weights ? m->fit.regression.quantiles
                                                         : m->fit.baseline_quantiles)[i];
    }
    return true;
}

void model_store(TensorFile *file, const Model *m) {
    weights_add(file, "", m->network, m->weights);
    if (m->scored_weights) {
        weights_add(file, SCORED_PREFIX, m->network, m->scored_weights);
    }
    tracking_store(file, &m->tracking, &m->fit);
    tensor_file_set_json(file, "job", json_incref(m->job.document));
    tensor_file_set_json(file, "fit", fit_to_json(&m->fit));
    tensor_file_set_json(file, "correction", json_figures(m->correction, model_outputs(m)));
    tensor_file_set_json(file, "knots", json_integer(KNOT_COUNT));
    tensor_file_set_json(file, "seen",
                         json_pack("{sI sI sI}", "trained", (json_int_t)m->seen.trained, "scored",
                                   (json_int_t)m->seen.scored, "validated",
                                   (json_int_t)m->seen.validated));
    tensor_file_set_json(file, "about", about_to_json(&m->about));
}

static bool restore_description(Model *m, const json_t *metadata, Error *error) {
    json_t *job = json_at(metadata, "job");
    if (!job_parse_stored(&m->job, json_incref(job), error) ||
        !fit_from_json(&m->fit, json_at(metadata, "fit"), &m->job, error) ||
        !model_build(m, error)) {
        return false;
    }
    const json_t *seen = json_at(metadata, "seen");
    m->seen = (Seen){.trained = json_integer_at(seen, "trained"),
                     .scored = json_integer_at(seen, "scored"),
                     .validated = json_integer_at(seen, "validated")};
    bool whole =
        seen && about_from_json(&m->about, json_at(metadata, "about")) &&
        json_integer_at(metadata, "knots") == KNOT_COUNT &&
        json_figures_read(m->correction, model_outputs(m), json_at(metadata, "correction"));
    return whole || error_input(error, "its metadata is incomplete");
}

bool model_restore(Model *m, const TensorFile *file, Error *error) {
    json_t *metadata = upgrade_metadata(file, error);
    bool described =
        metadata && restore_description(m, metadata, error) &&
        tracking_restore(&m->tracking, file, json_at(metadata, "tracking"), &m->fit, error);
    json_decref(metadata);
    if (!described || !weights_read(m->weights, file, "", m->network, error)) {
        return false;
    }
    if (tensor_is_none(tensor_file_find(file, SCORED_PREFIX "head.bias"))) {
        return true;
    }
    return model_new_weights(&m->scored_weights, m, error) &&
           weights_read(m->scored_weights, file, SCORED_PREFIX, m->network, error);
}

static void note_checksum(Model *model, const TensorFile *file) {
    const char *checksum = tensor_file_get(file, "checksum");
    snprintf(model->checksum, sizeof model->checksum, "%s", checksum ? checksum : "");
}

bool model_save(Model *model, const char *path, Error *error) {
    TensorFile file = {0};
    model_store(&file, model);
    bool ok = checksum_write(&file, "model", path, error);
    note_checksum(model, &file);
    tensor_file_free(&file);
    return ok;
}

bool model_load(Model *model, const char *path, Error *error) {
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    TensorFile file = {0};
    Path name;
    bool ok = path_format(&name, error, "%s%s", path, is_folder ? "/model.safetensors" : "") &&
              checksum_read(&file, name.text, error) &&
              (model_restore(model, &file, error) || error_prefix(error, "%s", name.text));
    note_checksum(model, &file);
    tensor_file_free(&file);
    return ok;
}

void model_free(Model *model) {
    job_free(&model->job);
    fit_free(&model->fit);
    network_destroy(model->network);
    free(model->weights);
    free(model->scored_weights);
    free(model->anchor);
    free(model->correction);
    free(model->tracking.offsets);
    json_decref(model->about.ancestry);
    *model = (Model){0};
}
