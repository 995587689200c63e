#include "forecast/tracking.h"

#include "base/memory.h"
#include "forecast/weights.h"

#define TENSOR_NAME "tracking.offsets"

static Tensor view_of(const Tracking *t, const Fit *fit) {
    return tensor_wrap(t->offsets, DTYPE_F32, SHAPE(1 + fit->symbols.count, tracking_width(fit)));
}

bool tracking_create(Tracking *t, const Fit *fit, Time from, Time through, Error *error) {
    free(t->offsets);
    *t = (Tracking){.from = from, .through = through};
    return MEMORY_NEW(t->offsets, (1 + fit->symbols.count) * tracking_width(fit), error);
}

void tracking_store(TensorFile *file, const Tracking *t, const Fit *fit) {
    if (t->offsets) {
        tensor_file_add(file, TENSOR_NAME, view_of(t, fit));
        tensor_file_set_json(
            file, "tracking",
            json_pack("{sI sI}", "from", (json_int_t)t->from, "through", (json_int_t)t->through));
    }
}

bool tracking_restore(Tracking *t, const TensorFile *file, const json_t *times, const Fit *fit,
                      Error *error) {
    if (!times) {
        return true;
    }
    if (!tracking_create(t, fit, json_integer_at(times, "from"), json_integer_at(times, "through"),
                         error)) {
        return false;
    }
    return weights_read_tensor(view_of(t, fit), file, TENSOR_NAME, error);
}
