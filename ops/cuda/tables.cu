/* Lookup and mix, and the gradient of a mix's weights. */
#include "ops/cuda/epilogue.cuh"
#include "ops/cuda/taps.cuh"

namespace {

Inputs inputs_of(const Variables *variables, const Tensor &table, const Tensor &values,
                 const Tensor &weights, bool curved) {
    Inputs in = {};
    in.values = tensor_floats(&values);
    in.weights = tensor_floats(&weights);
    in.rows = rows_of(values.shape[1], table.shape[1]);
    in.stride = (int32_t)values.strides[0];
    in.count = variables->count;
    in.curved = curved;
    for (int v = 0; v < in.count; v++) {
        int32_t categories = variables->categories[v];
        in.is_real[v] = categories == 0;
        in.first[v + 1] = in.first[v] + (int32_t)(curved ? table_rows : basis_rows)(categories);
    }
    in.first[in.count + 1] = in.first[in.count] + 1;
    return in;
}

Inputs inputs_of(const LookupArgs &a) {
    return inputs_of(a.variables, a.table, a.values, Tensor{}, false);
}

Inputs inputs_of(const MixArgs &a) {
    return inputs_of(a.variables, a.table, a.values, a.weights, true);
}

/* A lane keeps the sums of several quads in registers, so that it works out each variable's taps
 * once for all of them. */
struct AddRows {
    KERNEL("add_rows");
    float *out;
    const float *table, *bias;
    Inputs in;
    Elu elu;
    Mask mask;
    bool whole;

    template <bool WHOLE>
    DEVICE void add_quads(const Row &row, uint32_t key, int32_t column) const {
        auto each_place = [&](auto visit) {
#pragma unroll
            for (int q = 0; q < LANE_QUADS; q++) {
                const Place<WHOLE> at = {column + q * row.spread.columns(), row.width};
                if (at.is_inside()) {
                    visit(q, at);
                }
            }
        };
        Quad sums[LANE_QUADS] = {};
        if (bias) {
            each_place([&](int q, Place<WHOLE> at) { sums[q] = at.load(bias); });
        }
#pragma unroll 1
        for (int32_t v = 0; v < in.count; v++) {
            const Taps taps = in.taps_of(v, row.index, in.weight_of(v, row.index));
            each_place([&](int q, Place<WHOLE> at) { sums[q] = taps.add_to(sums[q], table, at); });
        }
        each_place([&](int q, Place<WHOLE> at) {
            at.store(row.in(out), mask.apply(elu.apply(sums[q], row.index, at), key, at.column));
        });
    }

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Row row(in.rows, block);
        const uint32_t key = mask.row_key(row.index);
#pragma unroll 1
        for (int32_t c = row.spread.column(); c < row.width;
             c += LANE_QUADS * row.spread.columns()) {
            add_quads<WHOLE>(row, key, c);
        }
    }

    BY_ALIGNMENT
};

/* Applies a mix's dropout to d, and finds the gradient of its weights if it has any. */
struct MixWeightsBackward {
    KERNEL("mix_weights_backward");
    float *d_weights, *d;
    const float *table;
    Inputs in;
    Mask mask;
    bool whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Row row(in.rows, block);
        const uint32_t key = mask.row_key(row.index);
        float *given = row.in(d);
        FOR_PLACES(at, row.spread, mask.clock ? row.width : 0) {
            at.store(given, mask.apply(at.load(given), key, at.column));
        }
#pragma unroll 1
        for (int32_t v = 0; d_weights && v < in.count; v++) {
            const Taps taps = in.taps_of(v, min(row.index, in.rows.count - 1), 1);
            Quad terms = {};
            FOR_PLACES(at, row.spread, row.width) {
                terms += at.load(given) * taps.add_to({}, table, at);
            }
            const float dot = row.spread.sum_along(terms.sum());
            if (row.leads()) {
                row_of(d_weights, row.index, in.count)[v] = dot;
            }
        }
    }

    BY_ALIGNMENT
};

} // namespace

OP(lookup, LookupArgs) {
    const Inputs in = inputs_of(*a);
    const bool whole =
        are_whole(in.rows.width, {DATA(out), DATA(table), DATA(bias), DATA(context)});
    submit(stream,
           AddRows{DATA(out), DATA(table), DATA(bias), in, elu_of(a->elu, a->context),
                   mask_of(Dropout{}), whole},
           in.rows.blocks(),
           bytes_of(a->out) + bytes_of(a->table) + bytes_of(a->context) + in.bytes());
}

OP(lookup_backward, LookupBackwardArgs) {
    cuda_scatter(stream, a->d_table, DATA(d_bias), a->d, inputs_of(a->forward));
}

OP(mix, MixArgs) {
    const Inputs in = inputs_of(*a);
    const bool whole = are_whole(in.rows.width, {DATA(out), DATA(table)});
    submit(stream, AddRows{DATA(out), DATA(table), nullptr, in, Elu{}, mask_of(a->dropout), whole},
           in.rows.blocks(), bytes_of(a->out) + bytes_of(a->table) + in.bytes());
}

OP(mix_backward, MixBackwardArgs) {
    const Inputs in = inputs_of(a->forward);
    const bool whole = are_whole(in.rows.width, {DATA(d), DATA(forward.table)});
    submit(stream,
           MixWeightsBackward{DATA(d_weights), DATA(d), DATA(forward.table), in,
                              mask_of(a->forward.dropout), whole},
           in.rows.blocks(), 2 * bytes_of(a->d) + bytes_of(a->forward.table) + in.bytes());
    cuda_scatter(stream, a->d_table, nullptr, a->d, in);
}
