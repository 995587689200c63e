/* Layout copies and casts. They serve the edges of the program, so they are plain loops. */
#include "ops/cpu/kernels/kernels.h"

static int64_t offset_of(const Tensor *tensor, const int64_t *place) {
    int64_t offset = tensor->offset;
    for (int i = 0; i < tensor->rank; i++) {
        offset += place[i] * tensor->strides[i];
    }
    return offset;
}

static void next_row(int64_t *place, const Tensor *tensor) {
    for (int i = tensor->rank - 2; i >= 0 && ++place[i] == tensor->shape[i]; i--) {
        place[i] = 0;
    }
}

KERNEL(copy, CopyArgs) {
    int last = a->x.rank - 1;
    int64_t size = (int64_t)dtype_size(a->x.type);
    int64_t count = tensor_count(a->x);
    int64_t place[TENSOR_MAX_RANK] = {0};
    for (int64_t done = 0; done < count; done += a->x.shape[last], next_row(place, &a->x)) {
        int64_t to = offset_of(&a->out, place);
        const char *from = (const char *)a->x.storage + offset_of(&a->x, place) * size;
        if (a->out.type == a->x.type && a->out.strides[last] == 1 && a->x.strides[last] == 1) {
            memcpy((char *)a->out.storage + to * size, from, (size_t)(a->x.shape[last] * size));
            continue;
        }
        for (int64_t i = 0; i < a->x.shape[last]; i++, to += a->out.strides[last]) {
            const char *element = from + i * a->x.strides[last] * size;
            if (a->out.type == a->x.type) {
                memcpy((char *)a->out.storage + to * size, element, (size_t)size);
                continue;
            }
            uint16_t half = 0;
            memcpy(&half, element, sizeof half);
            ((float *)a->out.storage)[to] = widen_half(half, a->x.type == DTYPE_BF16);
        }
    }
}
