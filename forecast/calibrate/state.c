#include "forecast/calibrate/state.h"

#include <glib.h>

#include "base/json.h"
#include "forecast/weights.h"

#define TENSOR_NAME "tracking.offsets"

static Tensor view_of(const CalibrationState *s) {
    return tensor_wrap(s->offsets, DTYPE_F32, SHAPE(s->sets, s->width));
}

void calibration_state_store(TensorFile *file, const CalibrationState *s) {
    if (s->offsets) {
        tensor_file_add(file, TENSOR_NAME, view_of(s));
        tensor_file_set_json(
            file, "tracking",
            json_pack("{sI sI}", "from", (json_int_t)s->from, "through", (json_int_t)s->through));
    }
}

bool calibration_state_restore(CalibrationState *s, const TensorFile *file, const json_t *times,
                               Error *error) {
    if (!times) {
        return true;
    }
    s->from = json_integer_at(times, "from");
    s->through = json_integer_at(times, "through");
    s->offsets = g_new0(float, s->sets * s->width);
    return weights_read_tensor(view_of(s), file, TENSOR_NAME, error);
}
