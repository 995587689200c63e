/* From the panel to a batch, and from its predictions to the loss. */
#include "ops/cuda/epilogue.cuh"

namespace {

struct Sample {
    KERNEL("sample");
    int32_t *out, *places;
    const int32_t *origins;
    const Clock *clock;
    int64_t batch, count;

    DEVICE void run(int64_t block) const {
        EACH_THREAD(slot, batch);
        int64_t index = sample_index(clock->seed, clock->step * batch + slot, count);
        places[slot] = (int32_t)index;
        out[slot] = origins[index];
    }
};

/* A window outside the panel is a fault of the host's, which ends the kernel and with it the run.
 */
struct Gather {
    KERNEL("gather");
    float *out;
    const float *source;
    const int32_t *origins;
    int64_t count, windows, columns, shift, rows, source_stride, out_stride;
    Mask mask;
    bool forgets[MAX_VARIABLES];

    DEVICE void run(int64_t block) const {
        EACH_THREAD(i, count);
        int64_t v = i / columns;
        int64_t column = i % columns;
        int64_t row = origins[column % windows] + shift + column / windows;
        if (row < 0 || row >= rows) {
            __trap();
            return;
        }
        bool forgotten = v < MAX_VARIABLES && forgets[v] &&
                         mask.drops(mask.row_key((uint32_t)column), (uint32_t)v);
        out[v * out_stride + column] = forgotten ? 0 : source[row * source_stride + v];
    }
};

/* With labels, each block leaves its share of the loss in `partial`. */
struct Pinball {
    KERNEL("pinball");
    float *prediction, *d, *partial;
    const float *anchor, *labels, *levels, *label_count;
    int64_t count, windows, quantiles, label_stride;

    DEVICE float loss_of(int64_t i) const {
        int64_t row = i / quantiles;
        int64_t q = i % quantiles;
        float forecast = prediction[i] += anchor[row / windows * quantiles + q];
        if (!labels) {
            return 0;
        }
        float label = labels[row / windows * label_stride + row % windows];
        float share = 1 / (fmaxf(*label_count, 1) * (float)quantiles);
        d[i] = isnan(label) ? 0 : pinball_slope(forecast, label, levels[q]) * share;
        return isnan(label) ? 0 : d[i] * (forecast - label);
    }

    DEVICE void run(int64_t block) const {
        const int64_t i = block * BLOCK + threadIdx.x;
        float loss = i < count ? loss_of(i) : 0;
        if (labels) {
            loss = block_sum(loss);
            if (threadIdx.x == 0) {
                partial[block] = loss;
            }
        }
    }
};

} // namespace

OP(sample, SampleArgs) {
    int64_t batch = a->out.shape[0];
    submit(stream,
           Sample{tensor_integers(&a->out), tensor_integers(&a->places),
                  tensor_integers(&a->origins), clock_of(a->clock), batch, a->origins.shape[0]},
           blocks_for_threads(batch), 3 * bytes_of(a->out));
}

OP(gather, GatherArgs) {
    Gather g = {};
    g.out = DATA(out);
    g.source = DATA(source);
    g.origins = tensor_integers(&a->origins);
    g.count = tensor_count(a->out);
    g.windows = a->origins.shape[0];
    g.columns = a->out.shape[1];
    g.shift = a->shift;
    g.rows = a->source.shape[0];
    g.source_stride = a->source.strides[0];
    g.out_stride = a->out.strides[0];
    g.mask = mask_of(a->dropout);
    for (int v = 0; a->variables && v < a->variables->count; v++) {
        g.forgets[v] = a->variables->categories[v] > 0;
    }
    submit(stream, g, blocks_for_threads(g.count), 2 * bytes_of(a->out) + bytes_of(a->origins));
}

OP(pinball, PinballArgs) {
    int64_t count = tensor_count(a->prediction);
    int64_t blocks = blocks_for_threads(count);
    int64_t windows = a->prediction.shape[0] / a->anchor.shape[0];
    float *partial = DATA(labels) ? queue_scratch(stream, blocks) : nullptr;
    submit(stream,
           Pinball{DATA(prediction), DATA(d), partial, DATA(anchor), DATA(labels), DATA(quantiles),
                   DATA(count), count, windows, a->anchor.shape[1], a->labels.strides[0]},
           blocks, 2 * bytes_of(a->prediction) + bytes_of(a->labels) + bytes_of(a->d));
    if (partial) {
        add_parts_late(stream, DATA(loss), partial, 1, 1, blocks);
    }
}
