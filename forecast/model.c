#include "forecast/model.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "checkpoints/checksum.h"
#include "forecast/weights.h"

#define SCORED_PREFIX "before_refit."

_Static_assert((int)MAX_JOB_QUANTILES <= (int)MAX_QUANTILES, "a job's quantiles fit a network");

static ModelShape shape_of(const Job *job, const Fit *fit) {
    ModelShape shape = {job->model.hidden, job->model.heads, job->lookback, job->horizon,
                        job->quantiles.count};
    Variables *groups[ROLE_COUNT] = {&shape.statics, &shape.observed, &shape.known};
    for (int q = 0; q < job->quantiles.count; q++) {
        shape.quantiles[q] = (float)job->quantiles.levels[q];
    }
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        if (groups[f->role]->count < MAX_VARIABLES) {
            groups[f->role]->categories[groups[f->role]->count++] = fit_categories(fit, f);
        }
    }
    return shape;
}

static int64_t outputs_of(const Model *model) {
    return (int64_t)model->job.horizon * model->job.quantiles.count;
}

bool model_new_weights(float **weights, const Model *model, Error *error) {
    return MEMORY_NEW(*weights, params_size(&model->network->params), error);
}

bool model_build(Model *m, Error *error) {
    ModelShape shape = shape_of(&m->job, &m->fit);
    m->network = network_create(&shape, error);
    if (m->network && params_count(&m->network->params) > MAX_PARAMETERS) {
        return error_input(error,
                           "the network would have %" PRId64 " parameters and the limit is "
                           "%d; lower model.hidden, or use fewer inputs",
                           params_count(&m->network->params), MAX_PARAMETERS);
    }
    if (!m->network || !model_new_weights(&m->weights, m, error) ||
        !MEMORY_NEW(m->anchor, outputs_of(m), error) ||
        !MEMORY_NEW(m->correction, outputs_of(m), error)) {
        return false;
    }
    for (int64_t i = 0; i < outputs_of(m) && m->job.target.anchor; i++) {
        m->anchor[i] = (float)m->fit.baseline_quantiles[i];
    }
    return true;
}

void model_store(TensorFile *file, const Model *m) {
    weights_add(file, "", m->network, m->weights);
    if (m->scored_weights) {
        weights_add(file, SCORED_PREFIX, m->network, m->scored_weights);
    }
    tensor_file_set_json(file, "job", json_incref(m->job.document));
    tensor_file_set_json(file, "fit", fit_to_json(&m->fit));
    tensor_file_set_json(file, "correction", json_figures(m->correction, outputs_of(m)));
    tensor_file_set_json(file, "knots", json_integer(KNOT_COUNT));
    tensor_file_set_json(file, "seen",
                         json_pack("{sI sI sI}", "trained", (json_int_t)m->seen.trained, "scored",
                                   (json_int_t)m->seen.scored, "validated",
                                   (json_int_t)m->seen.validated));
    tensor_file_set_json(file, "about", m->about ? json_incref(m->about) : json_object());
}

static bool restore_rest(Model *m, const TensorFile *file, Error *error) {
    json_t *correction = tensor_file_get_json(file, "correction");
    json_t *knots = tensor_file_get_json(file, "knots");
    json_t *seen = tensor_file_get_json(file, "seen");
    m->about = tensor_file_get_json(file, "about");
    m->seen = (Seen){json_integer_at(seen, "trained"), json_integer_at(seen, "scored"),
                     json_integer_at(seen, "validated")};
    bool ok = seen && json_is_object(m->about) && json_integer_value(knots) == KNOT_COUNT &&
              json_figures_read(m->correction, outputs_of(m), correction);
    json_decref(correction);
    json_decref(knots);
    json_decref(seen);
    return ok || error_input(error, "its metadata is incomplete");
}

bool model_restore(Model *m, const TensorFile *file, Error *error) {
    json_t *fit = tensor_file_get_json(file, "fit");
    bool refitted = !tensor_is_none(tensor_file_find(file, SCORED_PREFIX "head.bias"));
    bool ok = (tensor_file_get(file, "job") || error_input(error, "it holds no job")) &&
              job_parse(&m->job, tensor_file_get_json(file, "job"), error) &&
              fit_from_json(&m->fit, fit, &m->job, error) && model_build(m, error) &&
              restore_rest(m, file, error) && weights_read(m->weights, file, "", m->network, error);
    json_decref(fit);
    return ok &&
           (!refitted || (model_new_weights(&m->scored_weights, m, error) &&
                          weights_read(m->scored_weights, file, SCORED_PREFIX, m->network, error)));
}

bool model_save(const Model *model, const char *path, Error *error) {
    TensorFile file = {0};
    model_store(&file, model);
    bool ok = checksum_write(&file, "model", path, error);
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
    json_decref(model->about);
    *model = (Model){0};
}
