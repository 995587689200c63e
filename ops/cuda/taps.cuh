/* Lookup and mix both add up weighted rows of a table, and differ only in which rows a real takes.
 */
#pragma once

#include "ops/cuda/quads.cuh"

constexpr int MOST_TAPS = 4;

/* The consecutive rows of a table that one value takes, and the share of each. */
struct Taps {
    int32_t first, count;
    float shares[MOST_TAPS];

    /* sum + their weighted sum */
    template <bool WHOLE> DEVICE Quad add_to(Quad sum, const float *table, Place<WHOLE> at) const {
        const float *row = row_of(table, first, at.width);
        sum += at.load(row) * shares[0];
        if (count > 1) {
            sum += at.load(row + at.width) * shares[1];
        }
        if (count > 2) {
            sum += at.load(row + 2 * at.width) * shares[2];
            sum += at.load(row + 3 * at.width) * shares[3];
        }
        return sum;
    }
};

/* The values of a batch, and where each variable's rows lie in the table. */
struct Inputs {
    const float *values, *weights;
    Rows rows;
    int32_t stride;                          /* between variables' values */
    int32_t count, first[MAX_VARIABLES + 2]; /* after the variables comes the bias's one row */
    bool is_real[MAX_VARIABLES];
    bool curved; /* a real takes four knots; otherwise its two rows */

    DEVICE float weight_of(int32_t v, int32_t row) const {
        return weights ? row_of(weights, row, count)[v] : 1;
    }

    /* With each share times `weight`. */
    DEVICE Taps taps_of(int32_t v, int32_t row, float weight) const {
        float x = row_of(values, v, stride)[row];
        if (!is_real[v]) {
            return {first[v] + (int32_t)x, 1, {weight}};
        }
        if (!curved) {
            return {first[v], 2, {x * weight, weight}};
        }
        x = x < -KNOT_LIMIT ? -KNOT_LIMIT : x > KNOT_LIMIT ? KNOT_LIMIT : x; /* NaN stays */
        const float position = asinhf(x) * (float)(1 / KNOT_SPACING) + (KNOT_COUNT - 1) / 2.0f;
        const int knot = position >= 1 ? (int)fminf(position - 1, KNOT_COUNT - MOST_TAPS) : 0;
        const float t = position - (float)knot;
        const float cubic[] = CUBIC_WEIGHTS(t);
        return {first[v] + knot,
                MOST_TAPS,
                {cubic[0] * weight, cubic[1] * weight, cubic[2] * weight, cubic[3] * weight}};
    }

    int64_t bytes() const {
        return (int64_t)rows.count * count * (weights ? 2 : 1) * FLOAT;
    }
};

/* scatter.cu. As late work, adds to the table's gradient, and to the bias's if there is one. */
void cuda_scatter(Stream *stream, const Tensor &d_table, float *d_bias, const Tensor &d,
                  const Inputs &in);
