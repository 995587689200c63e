#include "ops/cuda/quads.cuh"

namespace {

/* `gates` comes in without its bias. */
struct Gate {
    KERNEL("gate");
    float *out, *gates, *moments;
    const float *skip, *bias, *scale, *shift;
    Rows rows;
    bool whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Row row(rows, block);
        const int32_t width = rows.width;
        float *z = row.in(out);
        float *value = row_of(gates, row.index, 2 * width);
        float total = 0;
        FOR_PLACES(at, row.spread, row.width) {
            const Quad linear = at.load(value) + at.load(bias);
            const Quad logit = at.load(value + width) + at.load(bias + width);
            const Quad open = Quad::of([&](int i) { return 1 / (1 + expf(-logit.v[i])); });
            const Quad sum = at.load(row.in(skip)) + linear * open;
            at.store(value, linear);
            at.store(value + width, open);
            at.store(z, sum);
            total += sum.sum();
        }
        const float mean = row.spread.sum_along(total) / (float)width;
        float squares = 0;
        FOR_PLACES(at, row.spread, row.width) {
            const Quad centred = at.trim(at.load(z) - mean);
            squares += (centred * centred).sum();
        }
        const float inverse =
            1 / sqrtf(row.spread.sum_along(squares) / (float)width + NORM_EPSILON);
        FOR_PLACES(at, row.spread, row.width) {
            at.store(z, (at.load(z) - mean) * inverse * at.load(scale) + at.load(shift));
        }
        if (row.leads()) {
            row_of(moments, row.index, 2)[0] = mean;
            row_of(moments, row.index, 2)[1] = inverse;
        }
    }

    BY_ALIGNMENT
};

enum { D_SCALE, D_SHIFT, D_VALUE_BIAS, D_GATE_BIAS, SUM_COUNT };

/* A band is read twice, so it must stay in the cache. */
constexpr int TALLEST_BAND = 256;
constexpr int64_t BAND_FLOATS = 8192;

/* A block takes a band of rows, and leaves one row of each column sum. It first goes along the rows
 * for their means, and then down them, so that the sums stay in registers. */
struct GateBackward {
    KERNEL("gate_backward");
    float *partial, *d, *gates;
    const float *moments, *skip, *scale;
    int32_t rows, width, band;
    Spread along, down;
    bool whole;

    /* What the forward pass had at one place. */
    struct Forward {
        Quad value, open, normal;
        float inverse;
    };

    template <bool WHOLE> DEVICE Forward forward_at(int32_t row, Place<WHOLE> at) const {
        const Quad value = at.load(row_of(gates, row, 2 * width));
        const Quad open = at.load(row_of(gates, row, 2 * width) + width);
        const float *moment = row_of(moments, row, 2);
        const Quad sum = at.load(row_of(skip, row, width)) + value * open;
        return {value, open, (sum - moment[0]) * moment[1], moment[1]};
    }

    static DEVICE float2 *shared_means() {
        __shared__ float2 means[TALLEST_BAND];
        return means;
    }

    template <bool WHOLE> DEVICE void share_means(int32_t first, int32_t height) const {
        for (int32_t top = 0; top < height; top += along.rows()) {
            const int32_t r = top + along.row();
            float plain = 0;
            float weighted = 0;
            FOR_PLACES(at, along, r < height ? width : 0) {
                const Quad scaled = at.load(row_of(d, first + r, width)) * at.load(scale);
                plain += scaled.sum();
                weighted += (scaled * forward_at(first + r, at).normal).sum();
            }
            plain = along.sum_along(plain);
            weighted = along.sum_along(weighted);
            if (r < height && along.column() == 0) {
                shared_means()[r] = {plain / (float)width, weighted / (float)width};
            }
        }
        __syncthreads();
    }

    template <bool WHOLE>
    DEVICE void go_back(Quad *sums, float2 means, int32_t row, Place<WHOLE> at) const {
        const Forward f = forward_at(row, at);
        const Quad given = at.load(row_of(d, row, width));
        const Quad d_z = (given * at.load(scale) - means.x - f.normal * means.y) * f.inverse;
        const Quad d_value = d_z * f.open;
        const Quad d_gate = d_value * (f.value - f.value * f.open);
        at.store(row_of(d, row, width), d_z);
        at.store(row_of(gates, row, 2 * width), d_value);
        at.store(row_of(gates, row, 2 * width) + width, d_gate);
        sums[D_SCALE] += given * f.normal;
        sums[D_SHIFT] += given;
        sums[D_VALUE_BIAS] += d_value;
        sums[D_GATE_BIAS] += d_gate;
    }

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const int32_t first = block * band;
        const int32_t height = min(band, rows - first);
        share_means<WHOLE>(first, height);
        for (int32_t left = 0; left < width; left += down.columns()) {
            const Place<WHOLE> at = {left + down.column(), width};
            Quad sums[SUM_COUNT] = {};
#pragma unroll 1
            for (int32_t r = down.row(); r < height && at.is_inside(); r += down.rows()) {
                go_back(sums, shared_means()[r], first + r, at);
            }
#pragma unroll
            for (int k = 0; k < SUM_COUNT; k++) {
                const Quad sum = down.sum_down(sums[k]);
                if (down.row() == 0 && at.is_inside()) {
                    at.store(row_of(partial, block * SUM_COUNT + k, width), sum);
                }
            }
        }
    }

    BY_ALIGNMENT
};

} // namespace

OP(gate, GateArgs) {
    const Rows rows = rows_of(a->out.shape[0], a->out.shape[1]);
    const bool whole = are_whole(
        rows.width, {DATA(out), DATA(gates), DATA(skip), DATA(bias), DATA(scale), DATA(shift)});
    GemmArgs linear = {};
    linear.out = a->gates;
    linear.a = a->x;
    linear.b = tensor_transpose(a->weight);
    cuda_gemm(stream, &linear);
    submit(stream,
           Gate{DATA(out), DATA(gates), DATA(moments), DATA(skip), DATA(bias), DATA(scale),
                DATA(shift), rows, whole},
           rows.blocks(),
           2 * (bytes_of(a->out) + bytes_of(a->gates) + bytes_of(a->bias)) + bytes_of(a->moments));
}

OP(gate_backward, GateBackwardArgs) {
    constexpr int64_t BUSY_BLOCKS = 1024;
    int64_t rows = a->d.shape[0];
    int64_t width = a->d.shape[1];
    int64_t size = SUM_COUNT * width;
    const Spread along = spread_along(width);
    const int64_t tallest = CLAMP(BAND_FLOATS / width, 64, TALLEST_BAND);
    int64_t band = MIN(ROUND_UP(CEIL_DIV(rows, BUSY_BLOCKS), along.rows()), tallest);
    int64_t bands = CEIL_DIV(rows, band);
    float *partial = queue_scratch(stream, bands * size);
    if (!partial) {
        return;
    }
    submit(stream,
           GateBackward{partial, DATA(d), DATA(forward.gates), DATA(forward.moments),
                        DATA(forward.skip), DATA(forward.scale), (int32_t)rows, (int32_t)width,
                        (int32_t)band, along, spread_over(width),
                        are_whole(width, {partial, DATA(d), DATA(forward.gates), DATA(forward.skip),
                                          DATA(forward.scale)})},
           bands,
           3 * bytes_of(a->d) + 2 * bytes_of(a->forward.gates) + bytes_of(a->forward.moments) +
               (width + bands * size) * FLOAT);
    add_parts_late(stream, DATA(d_scale), partial + D_SCALE * width, width, size, bands);
    add_parts_late(stream, DATA(d_shift), partial + D_SHIFT * width, width, size, bands);
    add_parts_late(stream, DATA(d_bias), partial + D_VALUE_BIAS * width, 2 * width, size, bands);
}
