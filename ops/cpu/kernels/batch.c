/* From the panel to a batch, and from its predictions to the loss. */
#include "ops/cpu/kernels/kernels.h"

KERNEL(sample, SampleArgs) {
    const Clock *clock = clock_of(&a->clock);
    int64_t batch = a->out.shape[0];
    for (int64_t slot = 0; slot < batch; slot++) {
        int64_t index = sample_index(clock->seed, clock->step * batch + slot, a->origins.shape[0]);
        tensor_integers(&a->places)[slot] = (int32_t)index;
        tensor_integers(&a->out)[slot] = tensor_integers(&a->origins)[index];
    }
}

static void forget_categories(const GatherArgs *a, int64_t steps, int64_t windows) {
    const Dropout *mask = &a->dropout;
    uint32_t site_key = dropout_site_key(clock_of(&mask->clock), mask->site);
    uint32_t threshold = dropout_threshold(mask->rate);
    for (int v = 0; v < a->variables->count; v++) {
        float *out = DATA(out) + v * a->out.strides[0];
        for (int64_t t = 0; t < steps && a->variables->categories[v]; t++) {
            for (int64_t w = 0; w < windows; w++, out++) {
                uint32_t key =
                    dropout_row_key(site_key, mask->first_slot + w, mask->first_time + t);
                *out = hash_next(key, (uint32_t)v) < threshold ? 0 : *out;
            }
        }
    }
}

KERNEL(gather, GatherArgs) {
    const int64_t windows = a->origins.shape[0];
    const int64_t steps = a->out.shape[1] / windows;
    const int64_t down = a->source.strides[0];
    for (int64_t w = 0; w < windows; w++) {
        int64_t first = tensor_integers(&a->origins)[w] + a->shift;
        if (first < 0 || first + steps > a->source.shape[0]) {
            error_set(&stream->error, "a window lies outside the panel");
            return;
        }
        for (int64_t v = 0; v < a->out.shape[0]; v++) {
            const float *source = DATA(source) + first * down + v;
            float *out = DATA(out) + v * a->out.strides[0] + w;
            for (int64_t t = 0; t < steps; t++) {
                out[t * windows] = source[t * down];
            }
        }
    }
    if (a->variables && a->dropout.rate > 0) {
        forget_categories(a, steps, windows);
    }
}

KERNEL(count_labels, CountLabelsArgs) {
    int64_t present = 0;
    for (int64_t i = tensor_count(a->labels) - 1; i >= 0; i--) {
        present += !isnan(DATA(labels)[i]);
    }
    *DATA(count) = (float)present;
}

KERNEL(pinball, PinballArgs) {
    const int64_t quantiles = a->anchor.shape[1];
    const int64_t windows = a->prediction.shape[0] / a->anchor.shape[0];
    const float *labels = DATA(labels);
    const float share = labels ? 1 / (fmaxf(*DATA(count), 1) * (float)quantiles) : 0;
    double loss = 0;
    for (int64_t row = 0; row < a->prediction.shape[0]; row++) {
        int64_t step = row / windows;
        float *prediction = DATA(prediction) + row * quantiles;
        for (int64_t q = 0; q < quantiles; q++) {
            prediction[q] += DATA(anchor)[step * quantiles + q];
        }
        for (int64_t q = 0; labels && q < quantiles; q++) {
            float label = labels[step * a->labels.strides[0] + row % windows];
            float slope = pinball_slope(prediction[q], label, DATA(quantiles)[q]) * share;
            DATA(d)[row * quantiles + q] = isnan(label) ? 0 : slope;
            loss += isnan(label) ? 0 : slope * (prediction[q] - label);
        }
    }
    if (labels) {
        *DATA(loss) += (float)loss;
    }
}
