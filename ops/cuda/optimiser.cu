#include "ops/cuda/epilogue.cuh"

namespace {

struct Advance {
    KERNEL("advance");
    Clock *clock;
    const float *squares, *loss;
    int64_t count;
    AdamSettings settings;

    DEVICE void run(int64_t block) const {
        EACH_THREAD(i, 1);
        double sum = 0;
        for (int64_t k = 0; k < count; k++) {
            sum += squares[k];
        }
        clock_advance(clock, &settings, sum, *loss);
    }
};

struct Adam {
    KERNEL("adam");
    float *weights, *average, *moment, *variance;
    const float *gradient;
    const Clock *clock;
    int64_t count;

    DEVICE void run(int64_t block) const {
        EACH_THREAD(i, count);
        const Clock now = *clock;
        if (now.skipped_in_a_row) {
            return;
        }
        float g = gradient[i] * now.gradient_scale;
        float m = ADAM_BETA1 * moment[i] + (1 - ADAM_BETA1) * g;
        float v = ADAM_BETA2 * variance[i] + (1 - ADAM_BETA2) * g * g;
        float change = now.step_size * m / (sqrtf(v) * now.variance_scale + ADAM_EPSILON);
        float w = weights[i] * now.weight_kept - change;
        average[i] += (w - average[i]) * now.average_share;
        moment[i] = m;
        variance[i] = v;
        weights[i] = w;
    }
};

} // namespace

OP(advance, AdvanceArgs) {
    submit(stream,
           Advance{clock_of(a->clock), DATA(squares), DATA(loss), tensor_count(a->squares),
                   a->settings},
           1, 2 * bytes_of(a->clock) + bytes_of(a->squares) + bytes_of(a->loss));
}

OP(adam, AdamArgs) {
    int64_t count = tensor_count(a->weights);
    submit(stream,
           Adam{DATA(weights), DATA(average), DATA(moment), DATA(variance), DATA(gradient),
                clock_of(a->clock), count},
           blocks_for_threads(count), 9 * bytes_of(a->weights));
}
