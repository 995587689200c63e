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
    Stretch all;
    bool whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Place<WHOLE> at = all.place<WHOLE>(block);
        const int64_t first = (int64_t)block * Stretch::SIZE;
        const Clock now = *clock;
        if (!at.is_inside() || now.skipped_in_a_row) {
            return;
        }
        const Quad g = at.load(gradient + first) * now.gradient_scale;
        const Quad m = at.load(moment + first) * ADAM_BETA1 + g * (1 - ADAM_BETA1);
        const Quad v = at.load(variance + first) * ADAM_BETA2 + g * (1 - ADAM_BETA2) * g;
        const Quad change = Quad::of([&](int i) {
            return now.step_size * m.v[i] / (sqrtf(v.v[i]) * now.variance_scale + ADAM_EPSILON);
        });
        const Quad w = at.load(weights + first) * now.weight_kept - change;
        const Quad mean = at.load(average + first);
        at.store(average + first, mean + (w - mean) * now.average_share);
        at.store(moment + first, m);
        at.store(variance + first, v);
        at.store(weights + first, w);
    }

    BY_ALIGNMENT
};

} // namespace

OP(advance, AdvanceArgs) {
    submit(stream,
           Advance{clock_of(a->clock), DATA(squares), DATA(loss), tensor_count(a->squares),
                   a->settings},
           1, 2 * bytes_of(a->clock) + bytes_of(a->squares) + bytes_of(a->loss));
}

OP(adam, AdamArgs) {
    const Stretch all = {tensor_count(a->weights)};
    bool whole = are_whole(
        all.count, {DATA(weights), DATA(average), DATA(moment), DATA(variance), DATA(gradient)});
    submit(stream,
           Adam{DATA(weights), DATA(average), DATA(moment), DATA(variance), DATA(gradient),
                clock_of(a->clock), all, whole},
           all.blocks(), 9 * bytes_of(a->weights));
}
