/* Both directions take a group of rows at a time, down the rows, so that a real variable's two
 * table rows are read, or added to, once for the whole group. */
#include "ops/cpu/kernels/kernels.h"

enum { GROUP = 8 };

INLINE void lookup_group(const LookupArgs *a, int64_t first, const int rows, int64_t c, int n) {
    const int64_t width = a->out.shape[1];
    const float *table = DATA(table) + c;
    const float *values = DATA(values) + first;
    Vec sums[GROUP] = {0};
    Vec constant = vec_load(DATA(bias) + c, n);
    for (int v = 0; v < a->variables->count; v++, values += a->values.strides[0]) {
        int32_t categories = a->variables->categories[v];
        if (categories) {
            UNROLL for (int r = 0; r < rows; r++) {
                sums[r] += vec_load(table + (int64_t)values[r] * width, n);
            }
        } else {
            Vec slope = vec_load(table, n);
            constant += vec_load(table + width, n);
            UNROLL for (int r = 0; r < rows; r++) {
                sums[r] += values[r] * slope;
            }
        }
        table += basis_rows(categories) * width;
    }
    UNROLL for (int r = 0; r < rows; r++) {
        vec_store(DATA(out) + (first + r) * width + c, sums[r] + constant, n);
    }
}

KERNEL(lookup, LookupArgs) {
    const LookupArgs local = *a; /* which no store can alias */
    int64_t first = 0;
    for (; first + GROUP <= a->out.shape[0]; first += GROUP) {
        FOR_VECTORS(c, n, local.out.shape[1], lookup_group(&local, first, GROUP, c, n););
    }
    for (; first < a->out.shape[0]; first++) {
        FOR_VECTORS(c, n, local.out.shape[1], lookup_group(&local, first, 1, c, n););
    }
    epilogue_run(stream, &a->out, &(Epilogue){.elu = a->elu, .context = a->context});
}

INLINE void scatter_group(const LookupBackwardArgs *a, int64_t first, const int rows, int64_t c,
                          int n) {
    const Variables *variables = a->forward.variables;
    const int64_t width = a->d.shape[1];
    float *table = DATA(d_table) + c;
    const float *values = DATA(forward.values) + first;
    Vec d[GROUP];
    Vec total = {0};
    UNROLL for (int r = 0; r < rows; r++) {
        d[r] = vec_load(DATA(d) + (first + r) * width + c, n);
        total += d[r];
    }
    vec_add_to(DATA(d_bias) + c, total, n);
    for (int v = 0; v < variables->count; v++, values += a->forward.values.strides[0]) {
        if (variables->categories[v]) {
            UNROLL for (int r = 0; r < rows; r++) {
                vec_add_to(table + (int64_t)values[r] * width, d[r], n);
            }
        } else {
            Vec weighted = {0};
            UNROLL for (int r = 0; r < rows; r++) {
                weighted += values[r] * d[r];
            }
            vec_add_to(table, weighted, n);
            vec_add_to(table + width, total, n);
        }
        table += basis_rows(variables->categories[v]) * width;
    }
}

KERNEL(lookup_backward, LookupBackwardArgs) {
    const LookupBackwardArgs local = *a;
    int64_t first = 0;
    for (; first + GROUP <= a->d.shape[0]; first += GROUP) {
        FOR_VECTORS(c, n, local.d.shape[1], scatter_group(&local, first, GROUP, c, n););
    }
    for (; first < a->d.shape[0]; first++) {
        FOR_VECTORS(c, n, local.d.shape[1], scatter_group(&local, first, 1, c, n););
    }
}
