#include "forecast/model.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "checkpoints/checksum.h"
#include "data/fit_json.h"
#include "data/inputs/families.h"
#include "data/inputs/inputs.h"
#include "forecast/members/regression/apply.h"
#include "forecast/upgrade/upgrade.h"
#include "forecast/weights.h"
#include <glib.h>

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

float *model_new_weights(const Model *model, int networks) {
    return g_new0(float, networks *model_weight_count(model));
}

/* They are worked out at each origin with no span, so none may have a history. */
static bool find_step_inputs(Model *m) {
    for (int i = 0; i < m->fit.feature_count; i++) {
        if (m->fit.features[i].family != &input_step) {
            continue;
        }
        if (!m->step_inputs) {
            m->step_inputs = g_new0(Term, m->fit.feature_count);
        }
        if (m->fit.features[i].role != ROLE_KNOWN ||
            !terms_parse_step(&m->step_inputs[i], m->fit.features[i].name, &m->fit) ||
            m->step_inputs[i].column->history > 0) {
            return false;
        }
    }
    return true;
}

/* Makes the networks of the job and the finished fit, with weights of zero. */
static bool build(Model *m, int ensemble, Error *error) {
    ModelShape shape;
    if (!find_step_inputs(m)) {
        return error_input(error, "it has an input that this version does not know");
    }
    if (!find_shape(&shape, &m->job, &m->fit, error)) {
        return false;
    }
    m->network = network_create(&shape, error);
    if (!m->network) {
        return false;
    }
    if (params_count(&m->network->params) > MAX_PARAMETERS) {
        return error_input(error,
                           "the network would have %" PRId64 " parameters and the limit is "
                           "%d; lower model.hidden, or use fewer inputs",
                           params_count(&m->network->params), MAX_PARAMETERS);
    }
    m->ensemble = ensemble;
    m->weights = model_new_weights(m, ensemble);
    m->anchor = g_new0(float, model_outputs(m));
    m->correction = g_new0(double, model_outputs(m));
    m->calibration =
        (CalibrationState){.width = 2 * model_outputs(m), .sets = 1 + m->fit.symbols.count};
    for (int64_t i = 0; i < model_outputs(m) && m->job.target.anchor; i++) {
        m->anchor[i] = (float)m->members->anchor->quantiles[i];
    }
    return true;
}

/* What the regression expects of each next bar. */
static void supply_inputs(const Model *m, Panel *panel, const InputFitting *fitting) {
    double *cells = panel_new_column(panel, sizeof(double));
    for (int i = 0; i < m->fit.feature_count; i++) {
        const InputFamily *family = m->fit.features[i].family;
        if (family != &input_anchor_move && family != &input_anchor_scale) {
            continue;
        }
        for (const PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
            for (int64_t row = panel_first_seen(s); row < s->first + s->count; row++) {
                Correction c = regression_correction(m->members->regression, panel, row, 0);
                cells[row] = family == &input_anchor_move ? c.shift : log(c.factor);
                if (!panel_has_baseline(panel, row)) {
                    cells[row] = NAN;
                }
            }
        }
        inputs_supply(panel, i, cells, fitting);
    }
    panel_free_column(panel, cells);
}

bool model_fit(Model *m, Dataset *data, Error *error) {
    if (!dataset_fit(data, &m->fit, error)) {
        return false;
    }
    FitDates dates = {.split = data->split, .complete = dataset_complete_through(data)};
    m->members = members_fit(&data->panel, &dates);
    if (!m->members) {
        return dataset_refuse_history(data, error);
    }
    supply_inputs(m, &data->panel,
                  &(InputFitting){.fit = &m->fit, .until = data->split.validation});
    return build(m, 1, error);
}

void model_update(const Model *model, Panel *panel) {
    members_update(model->members, panel);
    supply_inputs(model, panel, NULL);
}

int model_history(const Model *model) {
    return terms_history(&regression_of(model->members)->terms, &model->fit);
}

static Name prefix_of(const char *prefix, int network) {
    return network == 0 ? name_of("%s", prefix) : name_of("%snetwork%d.", prefix, network + 1);
}

void model_add_weights(TensorFile *file, const char *prefix, const Model *m, const float *weights,
                       int networks) {
    for (int n = 0; n < networks; n++) {
        weights_add(file, prefix_of(prefix, n).text, m->network,
                    weights + n * model_weight_count(m));
    }
}

bool model_read_weights(float *weights, const TensorFile *file, const char *prefix, const Model *m,
                        int networks, Error *error) {
    for (int n = 0; n < networks; n++) {
        if (!weights_read(weights + n * model_weight_count(m), file, prefix_of(prefix, n).text,
                          m->network, error)) {
            return false;
        }
    }
    return true;
}

void model_store(TensorFile *file, const Model *m) {
    model_add_weights(file, "", m, m->weights, m->ensemble);
    if (m->scored_weights) {
        model_add_weights(file, SCORED_PREFIX, m, m->scored_weights, m->ensemble);
    }
    calibration_state_store(file, &m->calibration);
    tensor_file_set_json(file, "job", json_incref(m->job.document));
    tensor_file_set_json(file, "fit", fit_to_json(&m->fit));
    tensor_file_set_json(file, "members", members_save(file, m->members, &m->fit));
    tensor_file_set_json(
        file, "networks",
        json_pack("{si sI}", "count", m->ensemble, "refit_from", (json_int_t)m->refit_from));
    tensor_file_set_json(file, "correction", json_figures(m->correction, model_outputs(m)));
    tensor_file_set_json(file, "knots", json_integer(KNOT_COUNT));
    tensor_file_set_json(file, "seen",
                         json_pack("{sI sI sI}", "trained", (json_int_t)m->seen.trained, "scored",
                                   (json_int_t)m->seen.scored, "validated",
                                   (json_int_t)m->seen.validated));
    tensor_file_set_json(file, "about", about_to_json(&m->about));
}

static bool restore_description(Model *m, const json_t *metadata, const TensorFile *file,
                                Error *error) {
    if (!job_parse_stored(&m->job, json_incref(json_at(metadata, "job")), error)) {
        return false;
    }
    if (fit_from_json(&m->fit, json_at(metadata, "fit"))) {
        m->members = members_load(json_at(metadata, "members"), file, &m->job, &m->fit);
    }
    if (!m->members) {
        return error_input(error, "its scalers and forecasters do not match its job");
    }
    int64_t ensemble = json_integer_at(metadata, "networks.count");
    if (!build(m, (int)CLAMP(ensemble, 1, MAX_ENSEMBLE), error)) {
        return false;
    }
    const json_t *seen = json_at(metadata, "seen");
    m->seen = (Seen){.trained = json_integer_at(seen, "trained"),
                     .scored = json_integer_at(seen, "scored"),
                     .validated = json_integer_at(seen, "validated")};
    m->refit_from = json_integer_at(metadata, "networks.refit_from");
    bool is_whole =
        seen && about_from_json(&m->about, json_at(metadata, "about")) &&
        json_integer_at(metadata, "knots") == KNOT_COUNT &&
        json_figures_read(m->correction, model_outputs(m), json_at(metadata, "correction"));
    if (!is_whole) {
        return error_input(error, "its metadata is incomplete");
    }
    return calibration_state_restore(&m->calibration, file, json_at(metadata, "tracking"), error);
}

bool model_restore(Model *m, const TensorFile *file, Error *error) {
    json_t *metadata = upgrade_metadata(file, error);
    bool described = metadata && restore_description(m, metadata, file, error);
    json_decref(metadata);
    if (!described || !model_read_weights(m->weights, file, "", m, m->ensemble, error)) {
        return false;
    }
    if (tensor_is_none(tensor_file_find(file, SCORED_PREFIX "head.bias"))) {
        return true;
    }
    m->scored_weights = model_new_weights(m, m->ensemble);
    return model_read_weights(m->scored_weights, file, SCORED_PREFIX, m, m->ensemble, error);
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
    members_free(model->members);
    g_free(model->step_inputs);
    g_free(model->weights);
    g_free(model->scored_weights);
    g_free(model->anchor);
    g_free(model->correction);
    calibration_state_free(&model->calibration);
    json_decref(model->about.ancestry);
    *model = (Model){0};
}
