#include "ops/cuda/launch.cuh"

namespace {

/* `gates` comes in without its bias. */
struct Gate {
    KERNEL("gate");
    float *out, *gates, *moments;
    const float *skip, *bias, *scale, *shift;
    int64_t rows, width;

    DEVICE void run(int64_t block) const {
        EACH_WARP(row, rows);
        float *z = out + row * width;
        float *value = gates + row * 2 * width;
        float total = 0;
        FOR_LANE(c, width) {
            float linear = value[c] + bias[c];
            float open = 1 / (1 + expf(-(value[width + c] + bias[width + c])));
            float sum = skip[row * width + c] + linear * open;
            value[c] = linear;
            value[width + c] = open;
            z[c] = sum;
            total += sum;
        }
        float mean = warp_sum(total) / (float)width;
        float squares = 0;
        FOR_LANE(c, width) {
            squares += (z[c] - mean) * (z[c] - mean);
        }
        float inverse = 1 / sqrtf(warp_sum(squares) / (float)width + NORM_EPSILON);
        FOR_LANE(c, width) {
            z[c] = (z[c] - mean) * inverse * scale[c] + shift[c];
        }
        if (LANE == 0) {
            moments[2 * row] = mean;
            moments[2 * row + 1] = inverse;
        }
    }
};

enum { D_SCALE, D_SHIFT, D_VALUE_BIAS, D_GATE_BIAS, SUM_COUNT };

constexpr int TALLEST_BAND = 64;

/* A block takes a band of rows, and leaves one row of each column sum. A warp first goes along each
 * of its rows for the row's means, and then down them, so that the sums stay in registers. */
struct GateBackward {
    KERNEL("gate_backward");
    float *partial, *d, *gates;
    const float *moments, *skip, *scale;
    int64_t rows, width, band;

    DEVICE float normalised(int64_t row, int64_t c) const {
        const float *value = gates + row * 2 * width + c;
        return (skip[row * width + c] + value[0] * value[width] - moments[2 * row]) *
               moments[2 * row + 1];
    }

    DEVICE float2 means_of(int64_t row) const {
        float plain = 0;
        float weighted = 0;
        FOR_LANE(c, width) {
            float scaled = d[row * width + c] * scale[c];
            plain += scaled;
            weighted += scaled * normalised(row, c);
        }
        return {warp_sum(plain) / (float)width, warp_sum(weighted) / (float)width};
    }

    DEVICE void element(float *sums, float2 means, int64_t row, int64_t c) const {
        float *value = gates + row * 2 * width + c;
        float given = d[row * width + c];
        float normal = normalised(row, c);
        float d_z = (given * scale[c] - means.x - normal * means.y) * moments[2 * row + 1];
        float d_value = d_z * value[width];
        float d_gate = d_value * value[0] * (1 - value[width]);
        d[row * width + c] = d_z;
        value[0] = d_value;
        value[width] = d_gate;
        sums[D_SCALE] += given * normal;
        sums[D_SHIFT] += given;
        sums[D_VALUE_BIAS] += d_value;
        sums[D_GATE_BIAS] += d_gate;
    }

    DEVICE void run(int64_t block) const {
        __shared__ float2 means[TALLEST_BAND];
        const int64_t first = block * band;
        const int64_t height = MIN(band, rows - first);
        for (int64_t r = WARP_IN_BLOCK; r < height; r += WARPS) {
            float2 found = means_of(first + r);
            if (LANE == 0) {
                means[r] = found;
            }
        }
        __syncwarp();
        for (int64_t c = LANE; c < ROUND_UP(width, WARP); c += WARP) {
            float sums[SUM_COUNT] = {};
            for (int64_t r = WARP_IN_BLOCK; r < height && c < width; r += WARPS) {
                element(sums, means[r], first + r, c);
            }
            for (int k = 0; k < SUM_COUNT; k++) {
                float sum = sum_over_warps(sums[k]);
                if (WARP_IN_BLOCK == 0 && c < width) {
                    partial[(block * SUM_COUNT + k) * width + c] = sum;
                }
            }
        }
    }
};

} // namespace

OP(gate, GateArgs) {
    int64_t rows = a->out.shape[0];
    GemmArgs linear = {};
    linear.out = a->gates;
    linear.a = a->x;
    linear.b = tensor_transpose(a->weight);
    cuda_gemm(stream, &linear);
    submit(stream,
           Gate{DATA(out), DATA(gates), DATA(moments), DATA(skip), DATA(bias), DATA(scale),
                DATA(shift), rows, a->out.shape[1]},
           blocks_for_warps(rows),
           2 * (bytes_of(a->out) + bytes_of(a->gates) + bytes_of(a->bias)) + bytes_of(a->moments));
}

OP(gate_backward, GateBackwardArgs) {
    constexpr int64_t BUSY_BLOCKS = 1024;
    int64_t rows = a->d.shape[0];
    int64_t width = a->d.shape[1];
    int64_t size = SUM_COUNT * width;
    int64_t band = MIN(WARPS * CEIL_DIV(rows, WARPS * BUSY_BLOCKS), TALLEST_BAND);
    int64_t bands = CEIL_DIV(rows, band);
    float *partial = queue_scratch(stream, bands * size);
    if (!partial) {
        return;
    }
    submit(stream,
           GateBackward{partial, DATA(d), DATA(forward.gates), DATA(forward.moments),
                        DATA(forward.skip), DATA(forward.scale), rows, width, band},
           bands,
           3 * bytes_of(a->d) + 2 * bytes_of(a->forward.gates) + bytes_of(a->forward.moments) +
               (width + bands * size) * FLOAT);
    add_parts_late(stream, DATA(d_scale), partial + D_SCALE * width, width, size, bands);
    add_parts_late(stream, DATA(d_shift), partial + D_SHIFT * width, width, size, bands);
    add_parts_late(stream, DATA(d_bias), partial + D_VALUE_BIAS * width, 2 * width, size, bands);
}
