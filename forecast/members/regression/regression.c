/* The regression as a member: its frames, and how it is stored. */
#include "base/json.h"
#include "forecast/members/regression/apply.h"
#include "forecast/members/regression/fit.h"
#include "forecast/members/regression/learning.h"
#include "forecast/members/regression/outlook.h"
#include "forecast/weights.h"

#define LATER_TENSOR "regression.later_weights"
#define LEARNER_TENSOR "regression.learner"

static void fit(MemberFit *self, const Panel *panel, const FitDates *dates) {
    self->state = regression_fit(self->all, panel, dates);
}

static void forecast(Frame *frames, const MemberFit *self, const Origin *origin) {
    for (int h = 0; h < self->all->horizon; h++) {
        Correction correction = regression_correction(self, origin->panel, origin->row, h);
        Frame frame = outlook_reference(origin, h);
        frame.center += frame.scale * correction.shift;
        frame.scale *= outlook_scale(origin, h) * correction.factor;
        if (frame.width > 0) {
            frame.scale = fmin(frame.scale, MOST_WARPED_SCALE);
        }
        frames[h] = frame;
    }
}

static Tensor later_weights(const Schedule *s) {
    return tensor_wrap(schedule_set(s, 1), DTYPE_F32, SHAPE(s->count - 1, s->size));
}

static Tensor learner_steps(const MemberFit *self) {
    const Regression *r = self->state;
    return tensor_wrap(r->learner.steps, DTYPE_F32,
                       SHAPE(self->all->horizon, learner_step_size(&r->terms)));
}

static json_t *save(TensorFile *file, const MemberFit *self, const Fit *fit) {
    const Regression *r = self->state;
    json_t *weights = json_array();
    json_t *later = json_array();
    for (int64_t i = 0; i < r->schedule.size; i++) {
        json_push(&weights, json_real(r->schedule.weights[i]));
    }
    for (int set = 1; set < r->schedule.count; set++) {
        json_push(&later, json_integer(r->schedule.from[set]));
    }
    json_t *json = json_pack("{so so so sI so}", "terms", terms_to_json(&r->terms, fit), "weights",
                             weights, "later_from", later, "windows", (json_int_t)r->windows,
                             "familiar", json_figure(r->familiar));
    if (r->schedule.count > 1) {
        tensor_file_add(file, LATER_TENSOR, later_weights(&r->schedule));
    }
    if (r->learner.steps) {
        tensor_file_add(file, LEARNER_TENSOR, learner_steps(self));
        json_put(&json, "learner",
                 json_pack("{sI sf}", "through", (json_int_t)r->learner.through, "share",
                           r->learner.share));
    }
    return json;
}

static bool has_floats(const TensorFile *file, const char *name, int64_t count) {
    Tensor tensor = tensor_file_find(file, name);
    return !tensor_is_none(tensor) && tensor_count(tensor) == count;
}

static bool load_schedule(Schedule *schedule, const json_t *json, const TensorFile *file) {
    const json_t *weights = json_at(json, "weights");
    const json_t *later = json_at(json, "later_from");
    int64_t sets = (int64_t)json_array_size(later);
    if ((int64_t)json_array_size(weights) != schedule->size ||
        (sets > 0 && !has_floats(file, LATER_TENSOR, sets * schedule->size))) {
        return false;
    }
    float *first = schedule_add(schedule, TIME_MIN);
    for (int64_t i = 0; i < schedule->size; i++) {
        first[i] = (float)json_number_value(json_array_get(weights, (size_t)i));
    }
    for (int64_t set = 0; set < sets; set++) {
        schedule_add(schedule, json_integer_value(json_array_get(later, (size_t)set)));
    }
    return sets == 0 ||
           weights_read_tensor(later_weights(schedule), file, LATER_TENSOR, &(Error){0});
}

static bool load(MemberFit *self, const json_t *json, const TensorFile *file, const Fit *fit) {
    Regression *r = g_new0(Regression, 1);
    self->state = r;
    r->windows = json_integer_at(json, "windows");
    r->familiar = json_figure_at(json, "familiar");
    if (!terms_from_json(&r->terms, json_at(json, "terms"), fit)) {
        return false;
    }
    r->schedule.size = regression_place(r, self->all->horizon, 0);
    if (!load_schedule(&r->schedule, json, file)) {
        return false;
    }
    if (!json_at(json, "learner")) {
        return true;
    }
    int64_t floats = self->all->horizon * learner_step_size(&r->terms);
    if (!has_floats(file, LEARNER_TENSOR, floats)) {
        return false;
    }
    r->learner =
        (Learner){.through = CLAMP(json_integer_at(json, "learner.through"), TIME_MIN, TIME_MAX),
                  .share = json_figure_at(json, "learner.share"),
                  .steps = g_new(float, floats)};
    return weights_read_tensor(learner_steps(self), file, LEARNER_TENSOR, &(Error){0});
}

static void release(void *state) {
    Regression *r = state;
    schedule_free(&r->schedule);
    g_free(r->terms.items);
    g_free(r->learner.steps);
    g_free(r);
}

const Member member_regression = {
    .id = "regression",
    .name = "regression",
    .fit = fit,
    .update = regression_apply,
    .forecast = forecast,
    .save = save,
    .load = load,
    .free = release,
};
