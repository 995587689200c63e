/* Both directions take a vector's worth of rows at a time: their places in the table are found
 * together, and then each row is a few multiply-adds along the width. */
#include "ops/cpu/kernels/kernels.h"

typedef struct Taps {
    VecI first;     /* for each row, the first table row that it reads */
    Vec weights[4]; /* and, for a real, the share of that and of the next three */
} Taps;

INLINE Taps find_taps(const float *values, int rows, int32_t categories) {
    Vec x = vec_load(values, rows);
    if (categories) {
        return (Taps){.first = __builtin_convertvector(x, VecI)};
    }
    Vec position = vec_asinh(vec_clamp(x, -KNOT_LIMIT, KNOT_LIMIT)) * (float)(1 / KNOT_SPACING) +
                   (KNOT_COUNT - 1) / 2.0f;
    Vec safe = vec_where(position >= 1, position - 1, (Vec){0}); /* a NaN reads row 0 */
    VecI first = __builtin_convertvector(vec_min(vec_all(KNOT_COUNT - 4), safe), VecI);
    Vec t = position - __builtin_convertvector(first, Vec);
    return (Taps){first, CUBIC_WEIGHTS(t)};
}

/* `points` is 1 for a category and 4 for a real. */
INLINE Vec interpolate(const float *row, int64_t width, const float *shares, const int points,
                       int n) {
    if (points == 1) {
        return vec_load(row, n);
    }
    return shares[0] * vec_load(row, n) + shares[1] * vec_load(row + width, n) +
           shares[2] * vec_load(row + 2 * width, n) + shares[3] * vec_load(row + 3 * width, n);
}

#define SHARES(taps, r)                                                                            \
    { (taps)->weights[0][r], (taps)->weights[1][r], (taps)->weights[2][r], (taps)->weights[3][r] }

/* One variable's part in a group of rows. */
typedef struct Part {
    int rows;
    int64_t width, variables;
    const float *table;
    const float *weights; /* `variables` apart, or NULL */
    Taps taps;
} Part;

INLINE Part part_of(const MixArgs *a, int64_t first, int variable, int64_t table_row,
                    int64_t width) {
    int rows = (int)MIN(LANES, a->out.shape[0] - first);
    int count = a->variables->count;
    const float *values = DATA(values) + variable * a->values.strides[0] + first;
    return (Part){.rows = rows,
                  .width = width,
                  .variables = count,
                  .table = DATA(table) + table_row * width,
                  .weights = DATA(weights) ? DATA(weights) + first * count + variable : NULL,
                  .taps = find_taps(values, rows, a->variables->categories[variable])};
}

INLINE void add_part(float *out, const Part *p, const int points, bool is_first) {
    for (int r = 0; r < p->rows; r++, out += p->width) {
        const float *row = p->table + p->taps.first[r] * p->width;
        const float shares[4] = SHARES(&p->taps, r);
        float weight = p->weights ? p->weights[r * p->variables] : 1;
        FOR_VECTORS(c, n, p->width, {
            Vec before = is_first ? (Vec){0} : vec_load(out + c, n);
            vec_store(out + c, before + weight * interpolate(row + c, p->width, shares, points, n),
                      n);
        });
    }
}

INLINE void mix_rows(const MixArgs *a, const int64_t width) {
    for (int64_t first = 0; first < a->out.shape[0]; first += LANES) {
        float *out = DATA(out) + first * width;
        int64_t table_row = 0;
        for (int v = 0; v < a->variables->count; v++) {
            Part part = part_of(a, first, v, table_row, width);
            if (a->variables->categories[v]) {
                add_part(out, &part, 1, v == 0);
            } else {
                add_part(out, &part, 4, v == 0);
            }
            table_row += table_rows(a->variables->categories[v]);
        }
    }
}

KERNEL(mix, MixArgs) {
    BY_WIDTH(a->out.shape[1], mix_rows, a);
    epilogue_run(stream, &a->out, &(Epilogue){.dropout = a->dropout});
}

INLINE void scatter_part(float *d_table, float *d_weights, const float *d, const Part *p,
                         const int points) {
    for (int r = 0; r < p->rows; r++, d += p->width) {
        int64_t row = p->taps.first[r] * p->width;
        const float shares[4] = SHARES(&p->taps, r);
        float weight = p->weights ? p->weights[r * p->variables] : 1;
        Vec dot = {0};
        FOR_VECTORS(c, n, p->width, {
            Vec gradient = vec_load(d + c, n);
            dot += gradient * interpolate(p->table + row + c, p->width, shares, points, n);
            gradient *= weight;
            UNROLL for (int i = 0; i < points; i++) {
                Vec share = points == 1 ? gradient : gradient * shares[i];
                vec_add_to(d_table + row + i * p->width + c, share, n);
            }
        });
        if (d_weights) {
            d_weights[r * p->variables] = vec_sum(dot)[0];
        }
    }
}

INLINE void scatter_rows(const MixBackwardArgs *a, const int64_t width) {
    const Variables *variables = a->forward.variables;
    for (int64_t first = 0; first < a->d.shape[0]; first += LANES) {
        const float *d = DATA(d) + first * width;
        int64_t table_row = 0;
        for (int v = 0; v < variables->count; v++) {
            Part part = part_of(&a->forward, first, v, table_row, width);
            float *d_table = DATA(d_table) + table_row * width;
            float *d_weights = part.weights ? DATA(d_weights) + first * variables->count + v : NULL;
            if (variables->categories[v]) {
                scatter_part(d_table, d_weights, d, &part, 1);
            } else {
                scatter_part(d_table, d_weights, d, &part, 4);
            }
            table_row += table_rows(variables->categories[v]);
        }
    }
}

KERNEL(mix_backward, MixBackwardArgs) {
    epilogue_run(stream, &a->d, &(Epilogue){.dropout = a->forward.dropout});
    BY_WIDTH(a->d.shape[1], scatter_rows, a);
}
