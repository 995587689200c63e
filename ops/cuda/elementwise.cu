#include "ops/cuda/epilogue.cuh"

namespace {

struct Copy {
    KERNEL("copy");
    void *out;
    const void *x;
    int64_t count, shape[TENSOR_MAX_RANK], out_strides[TENSOR_MAX_RANK], strides[TENSOR_MAX_RANK];
    DType out_type, type;

    DEVICE void run(int64_t block) const {
        EACH_THREAD(i, count);
        int64_t to = 0;
        int64_t from = 0;
        int64_t rest = i;
        for (int d = TENSOR_MAX_RANK - 1; d >= 0; rest /= shape[d--]) {
            to += rest % shape[d] * out_strides[d];
            from += rest % shape[d] * strides[d];
        }
        if (type == DTYPE_F32 || type == DTYPE_I32) {
            ((uint32_t *)out)[to] = ((const uint32_t *)x)[from];
        } else if (out_type == type) {
            ((uint16_t *)out)[to] = ((const uint16_t *)x)[from];
        } else {
            ((float *)out)[to] = widen_half(((const uint16_t *)x)[from], type == DTYPE_BF16);
        }
    }
};

/* One kernel clears, copies and adds, so that any of those can share a launch. */
struct Transfer {
    KERNEL("transfer");
    float *out;
    const float *x;
    Stretch all;
    bool accumulate, whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Place<WHOLE> at = all.place<WHOLE>(block);
        float *to = row_of(out, block, Stretch::SIZE);
        if (at.is_inside()) {
            const Quad given = x ? at.load(row_of(x, block, Stretch::SIZE)) : Quad{};
            at.store(to, accumulate ? at.load(to) + given : given);
        }
    }

    BY_ALIGNMENT
};

void transfer(Stream *stream, float *out, const float *x, int64_t count, bool accumulate) {
    const Transfer kernel = {out, x, {count}, accumulate, are_whole(count, {out, x})};
    submit(stream, kernel, kernel.all.blocks(), (1 + (x != nullptr) + accumulate) * count * FLOAT);
}

struct Drop {
    KERNEL("dropout");
    float *out;
    const float *x;
    Rows rows;
    Mask mask;
    bool whole;

    template <bool WHOLE> DEVICE void run_as(int32_t block) const {
        const Row row(rows, block);
        const uint32_t key = mask.row_key(row.index);
        FOR_PLACES(at, row.spread, row.width) {
            at.store(row.in(out), mask.apply(at.load(row.in(x)), key, at.column));
        }
    }

    BY_ALIGNMENT
};

void launch_fills(Stream *stream, const void *const *work, int count) {
    for (int i = 0; i < count; i++) {
        const Tensor &out = *static_cast<const Tensor *>(work[i]);
        LAUNCH(stream, "cudaMemsetAsync", bytes_of(out),
               CUDA(stream, cudaMemsetAsync, tensor_data(out), 0, (size_t)bytes_of(out),
                    gpu_of(stream)->native));
    }
}

} // namespace

OP(copy, CopyArgs) {
    Copy copy = {};
    copy.out = tensor_data(a->out);
    copy.x = tensor_data(a->x);
    copy.count = tensor_count(a->x);
    copy.out_type = a->out.type;
    copy.type = a->x.type;
    for (int d = 0; d < TENSOR_MAX_RANK; d++) {
        copy.shape[d] = d < a->x.rank ? a->x.shape[d] : 1;
        copy.out_strides[d] = a->out.strides[d];
        copy.strides[d] = a->x.strides[d];
    }
    submit(stream, copy, blocks_for_threads(copy.count), bytes_of(a->out) + bytes_of(a->x));
}

void cuda_set_floats(Stream *stream, float *out, const float *x, int64_t count) {
    transfer(stream, out, x, count, false);
}

void cuda_add_floats(Stream *stream, float *out, const float *x, int64_t count) {
    transfer(stream, out, x, count, true);
}

OP(zero, ZeroArgs) {
    if (a->out.type == DTYPE_F32) {
        cuda_set_floats(stream, DATA(out), nullptr, tensor_count(a->out));
    } else {
        queue_submit(stream, launch_fills, &a->out, sizeof a->out);
    }
}

OP(add, AddArgs) {
    cuda_add_floats(stream, DATA(out), DATA(x), tensor_count(a->x));
}

OP(dropout, DropoutArgs) {
    const Rows rows = rows_of(a->x.shape[0], a->x.shape[1]);
    submit(stream,
           Drop{DATA(out), DATA(x), rows, mask_of(a->dropout),
                are_whole(rows.width, {DATA(out), DATA(x)})},
           rows.blocks(), 2 * bytes_of(a->x));
}
