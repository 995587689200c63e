/* A checkpoint is a model, with the best weights so far, and all else that the run needs to go on.
 */
#include <inttypes.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/text.h"
#include "checkpoints/checksum.h"
#include "checkpoints/retention.h"
#include "forecast/diagnose/device_choice.h"
#include "forecast/train/training.h"
#include "forecast/weights.h"
#include <glib.h>

#define FIRST_PREFIX "first."
#define REFITTED_PREFIX "refitted."

static const char *const vector_prefixes[TRAINER_VECTOR_COUNT] = {"current.", "average.", "moment.",
                                                                  "variance."};
static const char *const phase_names[] = {"training", "joining", "refitting", "scoring", NULL};

/* The numbers of the state. The clock's rates are left out, since each step works them out anew. */
#define WHOLE(name, member)                                                                        \
    { name, offsetof(TrainingState, member), true }
#define REAL(name, member)                                                                         \
    { name, offsetof(TrainingState, member), false }
static const struct {
    const char *name;
    size_t offset;
    bool whole;
} numbers[] = {
    WHOLE("step", clock.step),
    WHOLE("skipped", clock.skipped),
    WHOLE("skipped_in_a_row", clock.skipped_in_a_row),
    REAL("loss_sum", clock.loss_sum),
    WHOLE("network", network),
    WHOLE("steps_before", steps_before),
    WHOLE("steps_taken", steps_taken),
    WHOLE("steps_skipped", skipped),
    WHOLE("best_step", best_step),
    WHOLE("best_is_halved", best_is_halved),
    WHOLE("refit_excuse", refit_excuse),
    WHOLE("validated_step", validated_step),
    REAL("best_loss", best_loss),
    REAL("baseline_loss", baseline_loss),
    REAL("regression_loss", regression_loss),
    REAL("sharpe", sharpe),
    REAL("validated_loss_sum", validated_loss_sum),
    REAL("seconds", seconds),
    REAL("step_seconds", step_seconds),
    REAL("timed_steps", timed_steps),
};

static json_t *state_to_json(const Training *run) {
    TrainingState state = run->state;
    state.seconds = training_seconds(run);
    json_t *json = json_pack("{ss sI sO}", "phase", phase_names[state.phase], "as_of",
                             (json_int_t)dataset_as_of(&run->data, run->data.newest), "history",
                             state.history);
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        const void *field = (const char *)&state + numbers[i].offset;
        json_put(&json, numbers[i].name,
                 numbers[i].whole ? json_integer(*(const int64_t *)field)
                                  : json_figure(*(const double *)field));
    }
    return json;
}

bool training_read_state(Training *run, Error *error) {
    json_t *json = tensor_file_get_json(&run->resumed, "state");
    TrainingState *state = &run->state;
    int phase = settings_choose(phase_names, json_text_at(json, "phase", NULL));
    *state = (TrainingState){MAX(phase, 0), .history = json_incref(json_at(json, "history"))};
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        void *field = (char *)state + numbers[i].offset;
        if (numbers[i].whole) {
            *(int64_t *)field = json_integer_at(json, numbers[i].name);
        } else {
            *(double *)field = json_figure_at(json, numbers[i].name);
        }
    }
    state->refit_excuse = CLAMP(state->refit_excuse, 0, REFIT_EXCUSE_COUNT - 1);
    state->network = CLAMP(state->network, 0, run->model.ensemble - (phase == PHASE_REFITTING));
    state->clock.seed = training_seed(run);
    if (isnan(state->best_loss)) {
        state->best_loss = INFINITY;
    }
    json_decref(json);
    if (phase < 0 || !json_is_array(state->history) || state->clock.step < 0) {
        return error_input(error, "the checkpoint in %s holds no state; begin again with --restart",
                           run->request.folder);
    }
    log_info("resuming from step %" PRId64 " of %s", state->clock.step, phase_names[phase]);
    const Model *model = &run->model;
    int refitted = phase == PHASE_REFITTING ? (int)state->network : 0;
    run->first_weights = model_new_weights(model, 1);
    run->refitted = model_new_weights(model, refitted);
    return model_read_weights(run->first_weights, &run->resumed, FIRST_PREFIX, model, 1, error) &&
           model_read_weights(run->refitted, &run->resumed, REFITTED_PREFIX, model, refitted,
                              error);
}

bool training_restore_trainer(Training *run, Error *error) {
    float *flat = model_new_weights(&run->model, 1);
    bool ok = true;
    for (int i = 0; ok && i < TRAINER_VECTOR_COUNT; i++) {
        Tensor vector = run->trainer->vectors[i];
        ok = weights_read(flat, &run->resumed, vector_prefixes[i], run->model.network, error);
        ops_upload(run->ops, vector, tensor_wrap(flat, DTYPE_F32, tensor_shape(vector)));
    }
    trainer_write_clock(run->trainer, &run->state.clock);
    tensor_file_free(&run->resumed);
    g_free(flat);
    return ok;
}

bool training_find_checkpoint(Training *run, bool *found, Error *error) {
    const TrainRequest *request = &run->request;
    CheckpointList list;
    if (!retention_list(&list, run->checkpoints.text, error)) {
        return false;
    }
    if (list.count == 0 || !request->resume) {
        if (request->resume) {
            log_info("there is no checkpoint yet, so this is the beginning");
        }
        return list.count == 0 || request->restart || !path_exists(run->unfinished.text) ||
               error_input(error,
                           "%s holds an unfinished run; go on with --resume, or discard it "
                           "with --restart",
                           request->folder);
    }
    for (int i = 0; i < list.count && !*found; i++) {
        Path path;
        tensor_file_free(&run->resumed);
        *found = retention_path(&path, run->checkpoints.text, list.numbers[i], error) &&
                 checksum_read(&run->resumed, path.text, error);
        if (!*found && error->kind != ERROR_INPUT) {
            return false;
        }
        if (!*found && i + 1 < list.count) {
            log_warning("using the checkpoint before, as %s", error->message);
        }
    }
    return *found;
}

static bool add_vectors(TensorFile *file, float *host[TRAINER_VECTOR_COUNT], Training *run,
                        Error *error) {
    for (int i = 0; i < TRAINER_VECTOR_COUNT; i++) {
        Tensor vector = run->trainer->vectors[i];
        const float *values = tensor_floats(&vector);
        if (vector.device != DEVICE_CPU) {
            host[i] = model_new_weights(&run->model, 1);
            if (!ops_download(run->ops, tensor_wrap(host[i], DTYPE_F32, tensor_shape(vector)),
                              vector, error)) {
                return false;
            }
            values = host[i];
        }
        weights_add(file, vector_prefixes[i], run->model.network, values);
    }
    return true;
}

bool training_save_checkpoint(Training *run, Error *error) {
    if (!ranks_leads(ops_ranks(run->ops))) {
        return true;
    }
    const TrainingState *state = &run->state;
    int64_t number = state->clock.step;
    if (state->phase != PHASE_TRAINING) {
        number += state->steps_taken + 1 + state->steps_before;
    }
    float *host[TRAINER_VECTOR_COUNT] = {0};
    TensorFile file = {0};
    Path path;
    model_store(&file, &run->model);
    weights_add(&file, FIRST_PREFIX, run->model.network, run->first_weights);
    if (state->phase == PHASE_REFITTING) {
        model_add_weights(&file, REFITTED_PREFIX, &run->model, run->refitted, (int)state->network);
    }
    tensor_file_set(&file, "data_fingerprint", text_of_hash(run->data.fingerprint).text);
    device_choice_store(&file, run->ops);
    tensor_file_set_json(&file, "state", state_to_json(run));
    bool ok = add_vectors(&file, host, run, error) && folder_make(run->checkpoints.text, error) &&
              retention_path(&path, run->checkpoints.text, number, error) &&
              checksum_write(&file, "checkpoint", path.text, error) &&
              retention_prune(run->checkpoints.text, number,
                              run->model.job.training.keep_checkpoints, error);
    for (int i = 0; i < TRAINER_VECTOR_COUNT; i++) {
        g_free(host[i]);
    }
    tensor_file_free(&file);
    run->saved = clock_monotonic();
    return ok;
}
