/* The training loop. What it does at a step depends on the step alone, unless time runs out, so a
 * run that is resumed does just what it would have done. */
#include "base/macros.h"
#include "forecast/score/score.h"
#include "forecast/train/training.h"
#include <glib.h>

#define BURST_SECONDS 0.05 /* a GPU is given this much work before it is asked how it went */

enum { MOST_SKIPPED_IN_A_ROW = 20, MOST_HISTORY = 400, REFIT_SAMPLE = 8192 };

#define REFIT_TOLERANCE 0.01
#define STRONG_GAIN 0.02 /* over the regression */

/* Whatever one rank alone can know, all must act on at the same step: a signal, and the time. */
static bool confer(bool *out_of_time, Training *run, Error *error) {
    const Job *job = &run->model.job;
    /* A refit may take as long again as the training, so that gets half of the time. */
    double limit = job->training.max_time *
                   (run->state.phase == PHASE_TRAINING && job->training.refit ? 0.5 : 1);
    double votes[] = {training_is_asked_to_stop(run), limit > 0 && training_seconds(run) >= limit};
    bool ok = ranks_sum(ops_ranks(run->ops), votes, COUNT_OF(votes), error);
    *out_of_time = votes[1] > 0;
    return ok && (votes[0] == 0 || training_stop_here(run, error));
}

typedef struct Validation {
    Training *run;
    Score score;
} Validation;

static bool add_and_tell(void *context, const Forecast *forecast, Error *error) {
    Validation *v = context;
    return score_add(&v->score, forecast, error) && training_tell(v->run, "training", false, error);
}

static bool score_validation(Validation *v, const Origins *origins, Error *error) {
    const Dataset *data = &v->run->data;
    Ranks *ranks = ops_ranks(v->run->ops);
    int64_t first = ranks_share(ranks, origins->count, 0);
    Origins own = {.rows = origins->rows + first,
                   .count = ranks_share(ranks, origins->count, 1) - first};
    score_free(&v->score);
    v->score = score_create(&data->panel, data->split.validation, data->split.test);
    v->score.is_brief = true;
    score_meet(&v->score, v->run->model.members);
    return forecaster_run(v->run->validator, &own, add_and_tell, v, error) &&
           score_combine(&v->score, ranks, error);
}

static bool download_average(float *weights, Training *run, Error *error) {
    Tensor average = run->trainer->vectors[TRAINER_AVERAGE];
    return ops_download(run->ops, tensor_wrap(weights, DTYPE_F32, tensor_shape(average)), average,
                        error);
}

static void record_validation(Training *run, double loss, double sharpe) {
    TrainingState *s = &run->state;
    double steps = (double)(s->clock.step - MAX(s->validated_step, 0));
    if (json_array_size(s->history) == MOST_HISTORY) { /* every other point goes */
        for (size_t i = 1; i < json_array_size(s->history); i++) {
            json_array_remove(s->history, i);
        }
    }
    json_push(&s->history,
              json_pack("{sI so so so so}", "step", (json_int_t)s->clock.step, "epoch",
                        json_figure((double)s->clock.step / (double)run->epoch_steps), "loss",
                        json_figure((s->clock.loss_sum - s->validated_loss_sum) / steps),
                        "validation_loss", json_figure(loss), "sharpe", json_figure(sharpe)));
    if (!isnan(sharpe)) {
        s->sharpe = sharpe;
    }
    s->validated_step = s->clock.step;
    s->validated_loss_sum = s->clock.loss_sum;
    if (loss < s->best_loss) {
        s->best_loss = loss;
        s->best_step = s->clock.step;
        s->best_is_halved = run->halved;
        memcpy(run->model.weights, run->average,
               sizeof(float) * (size_t)model_weight_count(&run->model));
    }
}

static bool loss_of_average(double *loss, Validation *v, Error *error) {
    forecaster_load(v->run->validator, v->run->average, 1);
    bool ok = score_validation(v, &v->run->sample, error);
    *loss = ok ? score_loss(&v->score, THE_MODEL) : NAN;
    return ok;
}

/* A weak correction to the regression is part noise, and half of it then does better than the
 * whole. Leaves the better of the two in `average`, and in the validator. */
static bool choose_share(double *loss, Validation *v, Error *error) {
    Training *run = v->run;
    const Model *model = &run->model;
    run->halved = false;
    if (!loss_of_average(loss, v, error)) {
        return false;
    }
    bool is_weak = *loss > (1 - STRONG_GAIN) * score_loss(&v->score, MEMBER_regression);
    if (!is_weak || !model->job.target.anchor || run->state.clock.step == 0) {
        return true;
    }
    double of_half = NAN;
    network_scale_output(run->average, model->network, 0.5f);
    if (!loss_of_average(&of_half, v, error)) {
        return false;
    }
    run->halved = of_half < *loss;
    if (!run->halved) {
        network_scale_output(run->average, model->network, 2);
        forecaster_load(run->validator, run->average, 1);
    }
    *loss = fmin(*loss, of_half);
    return true;
}

/* The Sharpe ratio needs every window in turn, so it is found only once an epoch. */
static bool validate(Training *run, Error *error) {
    TrainingState *s = &run->state;
    if (!run->average) {
        run->average = model_new_weights(&run->model, 1);
    }
    if (!download_average(run->average, run, error)) {
        return false;
    }
    Validation v = {.run = run};
    double loss = NAN;
    bool ok = choose_share(&loss, &v, error);
    double sharpe = NAN;
    if (ok) {
        s->baseline_loss = score_loss(&v.score, v.score.baseline);
        s->regression_loss = score_loss(&v.score, MEMBER_regression);
    }
    if (ok && isnan(loss)) {
        ok = error_input(error, "no validation window has rows ahead for its known inputs; make "
                                "split.validation longer");
    }
    bool is_new_epoch =
        s->clock.step / run->epoch_steps > MAX(s->validated_step, 0) / run->epoch_steps;
    if (ok && is_new_epoch && !isnan(score_sharpe(&v.score, TRADES_OF_MODEL))) {
        ok = run->sample.count == run->validation.count ||
             score_validation(&v, &run->validation, error);
        sharpe = score_sharpe(&v.score, TRADES_OF_MODEL);
    }
    score_free(&v.score);
    if (!ok) {
        return false;
    }
    record_validation(run, loss, sharpe);
    return training_tell(run, "training", true, error);
}

static bool take_steps(Training *run, Error *error) {
    TrainingState *s = &run->state;
    int64_t to_validation = run->validation_interval - s->clock.step % run->validation_interval;
    int64_t count = 1;
    if (ops_info(run->ops)->device != DEVICE_CPU && s->timed_steps > 0) {
        count = (int64_t)ceil(BURST_SECONDS * s->timed_steps / s->step_seconds);
        count = MIN(count, MIN(to_validation, training_last_step(run) - s->clock.step));
    }
    if (!ranks_broadcast(ops_ranks(run->ops), &count, sizeof count, error)) {
        return false;
    }
    int64_t copies = ops_counters(run->ops).layout_copies;
    double started = clock_monotonic();
    for (int64_t i = 0; i < count; i++) {
        trainer_step(run->trainer);
    }
    if (!trainer_read_clock(&s->clock, run->trainer, error)) {
        return false;
    }
    s->step_seconds += clock_monotonic() - started;
    s->timed_steps += (double)count;
    run->layout_copies += ops_counters(run->ops).layout_copies - copies;
    bool hopeless =
        s->clock.skipped_in_a_row >= MIN(MOST_SKIPPED_IN_A_ROW, training_last_step(run));
    return !hopeless || error_set(error, "the loss or its gradient was not finite, step after "
                                         "step; lower training.learning_rate");
}

static bool is_over(const Training *run) {
    const TrainingState *s = &run->state;
    bool tired = s->phase == PHASE_TRAINING && s->validated_step == s->clock.step &&
                 (s->clock.step - s->best_step >= run->patience || training_adds_nothing(run));
    return s->clock.step >= training_last_step(run) || tired;
}

static bool run_phase(Training *run, Error *error) {
    TrainingState *s = &run->state;
    bool training = s->phase == PHASE_TRAINING;
    for (;;) {
        bool over = false;
        if (!confer(&over, run, error)) {
            return false;
        }
        over |= is_over(run);
        bool due = over || s->clock.step % run->validation_interval == 0;
        if (training && due && s->validated_step < s->clock.step) {
            if (!validate(run, error)) {
                return false;
            }
            continue;
        }
        if (over) {
            return true;
        }
        bool unsaved = clock_monotonic() - run->saved >= run->model.job.training.checkpoint_every;
        if ((unsaved && !training_save_checkpoint(run, error)) || !take_steps(run, error) ||
            !training_tell(run, s->phase == PHASE_REFITTING ? "refitting" : "training", false,
                           error)) {
            return false;
        }
    }
}

static bool begin_phase(Training *run, Error *error) {
    if (!training_equip(run, error)) {
        return false;
    }
    if (run->resumed.bytes) {
        return training_restore_trainer(run, error);
    }
    const Model *model = &run->model;
    g_autofree float *own = NULL; /* a later network of a cold start has first weights of its own */
    if (run->state.network > 0 && !model->about.ancestry) {
        own = model_new_weights(model, 1);
        network_initialise(own, model->network, training_seed(run), model->job.target.anchor);
    }
    trainer_start(run->trainer, own ? own : run->first_weights, training_seed(run));
    return trainer_read_clock(&run->state.clock, run->trainer, error);
}

static bool loss_on_test(double *loss, Training *run, const Origins *origins, const float *weights,
                         Error *error) {
    Score score = score_create(&run->data.panel, run->data.split.test, TIME_MAX);
    score.is_brief = true;
    forecaster_load(run->validator, weights, run->model.ensemble);
    bool ok = forecaster_run(run->validator, origins, score_add, &score, error);
    *loss = score_loss(&score, THE_MODEL);
    score_free(&score);
    return ok;
}

/* The refitted weights have trained on the test dates, so they should do no worse there. */
static bool check_refit(Training *run, Error *error) {
    Origins sample = origins_copy(&run->test);
    double before = 0;
    double after = 0;
    origins_thin(&sample, REFIT_SAMPLE);
    bool ok = loss_on_test(&before, run, &sample, run->model.weights, error) &&
              loss_on_test(&after, run, &sample, run->refitted, error);
    if (after > before * (1 + REFIT_TOLERANCE) || (isnan(after) && !isnan(before))) {
        run->state.refit_excuse = REFIT_WORSE;
    }
    origins_free(&sample);
    return ok;
}

/* A refit that the job asks for serves the past too. One that the run chose leaves that to the
 * weights that were scored, so that their forecasts stay out of sample. */
static bool end_refit(Training *run, Error *error) {
    Model *model = &run->model;
    if (!run->state.refit_excuse && !check_refit(run, error)) {
        return false;
    }
    if (run->state.refit_excuse) {
        model->seen.trained = model->seen.scored;
        return true;
    }
    model->scored_weights = model->weights;
    model->weights = g_steal_pointer(&run->refitted);
    model->refit_from = model->job.training.refit ? TIME_MIN : run->data.newest;
    return true;
}

/* Takes the trainer's weights as those of the state's network, in `*weights`, which grows. */
static bool keep_network(float **weights, Training *run, Error *error) {
    const Model *model = &run->model;
    int64_t size = model_weight_count(model);
    *weights = g_renew(float, *weights, (run->state.network + 1) * size);
    float *own = *weights + run->state.network * size;
    if (!download_average(own, run, error)) {
        return false;
    }
    if (run->state.best_is_halved) {
        network_scale_output(own, model->network, 0.5f);
    }
    return true;
}

static void begin_refit(Training *run) {
    TrainingState *s = &run->state;
    bool is_wanted = training_refits(run);
    s->network = 0;
    s->phase = is_wanted && training_refit_steps(run) > 0 ? PHASE_REFITTING : PHASE_SCORING;
    if (is_wanted && s->phase == PHASE_SCORING) {
        s->refit_excuse = REFIT_NO_STEPS;
    }
}

/* Its output becomes zero, so the forecasts are the regression's, and it need never be run. */
static void set_network_aside(Training *run) {
    network_scale_output(run->model.weights, run->model.network, 0);
    run->state.best_step = 0;
    run->state.best_loss = run->state.regression_loss;
}

/* A network that time cut short is dropped, and a refit with it: it is not like the others. */
static bool end_network(Training *run, Error *error) {
    TrainingState *s = &run->state;
    Model *model = &run->model;
    bool is_whole = s->phase == PHASE_TRAINING || s->clock.step >= training_refit_steps(run);
    s->skipped += s->clock.skipped;
    s->clock.skipped = 0;
    if (s->phase == PHASE_TRAINING && training_adds_nothing(run)) {
        set_network_aside(run);
    }
    if (s->phase == PHASE_TRAINING) {
        s->steps_taken = s->clock.step;
    } else {
        s->steps_before += s->clock.step + 1;
    }
    if (s->phase == PHASE_REFITTING) {
        s->refit_excuse = is_whole ? 0 : REFIT_NO_TIME;
        if (is_whole && !keep_network(&run->refitted, run, error)) {
            return false;
        }
        if (is_whole && ++s->network < model->ensemble) {
            return true;
        }
        s->phase = PHASE_SCORING;
        return end_refit(run, error);
    }
    if (s->phase == PHASE_JOINING && is_whole) {
        if (!keep_network(&model->weights, run, error)) {
            return false;
        }
        model->ensemble++;
    }
    if (is_whole && model->ensemble < training_ensemble(run) && training_refit_steps(run) > 0) {
        s->phase = PHASE_JOINING;
        s->network = model->ensemble;
    } else {
        begin_refit(run);
    }
    return true;
}

bool training_steps(Training *run, Error *error) {
    bool ok = true;
    run->saved = clock_monotonic();
    while (ok && run->state.phase != PHASE_SCORING) {
        ok = begin_phase(run, error) && run_phase(run, error) && end_network(run, error);
    }
    bool stopped = !ok && error->kind == ERROR_STOPPED;
    if (run->trainer && (ok || stopped)) {
        ok = training_save_checkpoint(run, error) && ok;
    }
    training_unequip(run);
    return ok;
}
