#include "forecast/source.h"

int source_columns(const ModelShape *shape) {
    return shape->statics.count + shape->observed.count + shape->known.count;
}

Source source_views(const ModelShape *shape, Tensor values) {
    int statics = shape->statics.count;
    int known = shape->known.count;
    int columns = source_columns(shape);
    return (Source){.groups = {
                        [GROUP_STATIC] = tensor_narrow(values, 1, 0, statics),
                        [GROUP_PAST] = tensor_narrow(values, 1, statics, columns - statics),
                        [GROUP_FUTURE] = tensor_narrow(values, 1, columns - known, known),
                    }};
}

static Tensor share(Ops *ops, const float *values, int64_t rows, int64_t columns) {
    return values ? ops_share(ops, tensor_wrap((float *)values, DTYPE_F32, SHAPE(rows, columns)))
                  : TENSOR_NONE;
}

SharedSource source_share(Ops *ops, const ModelShape *shape, const HostSource *host) {
    SharedSource s = {.values = share(ops, host->values, host->rows, source_columns(shape))};
    s.views = source_views(shape, s.values);
    s.views.labels = share(ops, host->labels, host->windows, shape->horizon);
    return s;
}

void source_unshare(Ops *ops, SharedSource *source) {
    ops_unshare(ops, &source->values);
    ops_unshare(ops, &source->views.labels);
}
