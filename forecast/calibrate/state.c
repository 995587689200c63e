#include "forecast/calibrate/state.h"

#include <glib.h>

#include "base/json.h"
#include "forecast/weights.h"

#define TENSOR_NAME "tracking.offsets"

static int64_t count_sets(const CalibrationState *s) {
    return s->sets + s->others.count;
}

float *calibration_state_of(const CalibrationState *s, const char *symbol, int number) {
    if (number >= 0) {
        return s->offsets + (1 + number) * s->width;
    }
    int other = names_find(&s->others, symbol);
    return other < 0 ? NULL : s->offsets + (s->sets + other) * s->width;
}

void calibration_state_copy(CalibrationState *copy, const CalibrationState *s,
                            const Names *others) {
    *copy = (CalibrationState){
        .from = s->from, .through = copy->through, .width = s->width, .sets = s->sets};
    for (int i = 0; i < s->others.count; i++) {
        names_add(&copy->others, s->others.items[i]);
    }
    for (int i = 0; i < others->count; i++) {
        names_add(&copy->others, others->items[i]);
    }
    copy->offsets = g_new0(float, count_sets(copy) * s->width);
    memcpy(copy->offsets, s->offsets, sizeof(float) * (size_t)(count_sets(s) * s->width));
}

void calibration_state_free(CalibrationState *s) {
    names_free(&s->others);
    g_clear_pointer(&s->offsets, g_free);
}

static Tensor view_of(const CalibrationState *s) {
    return tensor_wrap(s->offsets, DTYPE_F32, SHAPE(count_sets(s), s->width));
}

void calibration_state_store(TensorFile *file, const CalibrationState *s) {
    if (!s->offsets) {
        return;
    }
    json_t *json =
        json_pack("{sI sI}", "from", (json_int_t)s->from, "through", (json_int_t)s->through);
    if (s->others.count > 0) {
        json_put(&json, "others", names_to_json(&s->others));
    }
    tensor_file_add(file, TENSOR_NAME, view_of(s));
    tensor_file_set_json(file, "tracking", json);
}

bool calibration_state_restore(CalibrationState *s, const TensorFile *file, const json_t *times,
                               Error *error) {
    if (!times) {
        return true;
    }
    s->from = json_integer_at(times, "from");
    s->through = json_integer_at(times, "through");
    names_from_json(&s->others, json_at(times, "others"));
    s->offsets = g_new0(float, count_sets(s) * s->width);
    return weights_read_tensor(view_of(s), file, TENSOR_NAME, error);
}
