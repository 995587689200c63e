#include "ops/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const Tensor invalid = {.rank = -1};

static const struct {
    const char *name;
    size_t size;
} dtypes[DTYPE_COUNT] = {
    [DTYPE_F32] = {"F32", 4},
    [DTYPE_F16] = {"F16", 2},
    [DTYPE_BF16] = {"BF16", 2},
    [DTYPE_I32] = {"I32", 4},
};

size_t dtype_size(DType type) {
    return dtypes[type].size;
}

const char *dtype_name(DType type) {
    return dtypes[type].name;
}

int64_t shape_count(Shape shape) {
    int64_t count = shape.rank > 0;
    for (int i = 0; i < shape.rank; i++) {
        count *= shape.sizes[i];
    }
    return count;
}

bool shape_equal(Shape a, Shape b) {
    bool equal = a.rank == b.rank;
    for (int i = 0; equal && i < a.rank; i++) {
        equal = a.sizes[i] == b.sizes[i];
    }
    return equal;
}

Tensor tensor_wrap(void *storage, DType type, Shape shape) {
    Tensor tensor = {.storage = storage, .rank = shape.rank, .type = type};
    int64_t stride = 1;
    for (int i = shape.rank - 1; i >= 0; i--) {
        tensor.shape[i] = shape.sizes[i];
        tensor.strides[i] = stride;
        stride *= shape.sizes[i];
    }
    return tensor;
}

static bool has_dimension(const Tensor *tensor, int dimension) {
    return dimension >= 0 && dimension < tensor->rank;
}

Tensor tensor_narrow(Tensor tensor, int dimension, int64_t first, int64_t count) {
    if (!has_dimension(&tensor, dimension) || first < 0 || count < 0 ||
        count > tensor.shape[dimension] - first) {
        return invalid;
    }
    tensor.offset += first * tensor.strides[dimension];
    tensor.shape[dimension] = count;
    return tensor;
}

Tensor tensor_select(Tensor tensor, int dimension, int64_t index) {
    tensor = tensor_narrow(tensor, dimension, index, 1);
    if (tensor.rank < 2) {
        return invalid;
    }
    tensor.rank--;
    for (int i = dimension; i < tensor.rank; i++) {
        tensor.shape[i] = tensor.shape[i + 1];
        tensor.strides[i] = tensor.strides[i + 1];
    }
    return tensor;
}

Tensor tensor_swap(Tensor tensor, int first, int second) {
    if (!has_dimension(&tensor, first) || !has_dimension(&tensor, second)) {
        return invalid;
    }
    Tensor swapped = tensor;
    swapped.shape[first] = tensor.shape[second];
    swapped.shape[second] = tensor.shape[first];
    swapped.strides[first] = tensor.strides[second];
    swapped.strides[second] = tensor.strides[first];
    return swapped;
}

Tensor tensor_transpose(Tensor tensor) {
    return tensor_swap(tensor, tensor.rank - 2, tensor.rank - 1);
}

Tensor tensor_slide(Tensor matrix, int64_t rows) {
    if (matrix.rank != 2 || !tensor_is_contiguous(matrix) || rows < 1 || rows > matrix.shape[0]) {
        return invalid;
    }
    matrix.strides[0] = matrix.shape[1];
    matrix.strides[1] = 1;
    matrix.shape[0] -= rows - 1;
    matrix.shape[1] *= rows;
    return matrix;
}

/* From the innermost dimension outwards, each new dimension is cut from a run of evenly spaced
 * elements. A run that is too short grows by the next old dimension, if that continues it. */
Tensor tensor_reshape(Tensor tensor, Shape shape) {
    if (!tensor_is_valid(tensor) || shape.rank < 1 || shape_count(shape) != tensor_count(tensor)) {
        return invalid;
    }
    Tensor out = tensor_wrap(tensor.storage, tensor.type, shape);
    out.offset = tensor.offset;
    out.device = tensor.device;
    if (shape_count(shape) == 0 || tensor_is_contiguous(tensor)) {
        return out;
    }
    int64_t run = 1;
    int64_t stride = 1;
    for (int i = shape.rank - 1, old = tensor.rank - 1; i >= 0; i--) {
        for (; run % shape.sizes[i] != 0 && old >= 0; old--) {
            if (tensor.shape[old] == 1) {
                continue;
            }
            if (run == 1) {
                stride = tensor.strides[old];
            } else if (tensor.strides[old] != run * stride) {
                return invalid;
            }
            run *= tensor.shape[old];
        }
        out.strides[i] = stride;
        stride *= shape.sizes[i];
        run /= shape.sizes[i];
    }
    return out;
}

Shape tensor_shape(Tensor tensor) {
    Shape shape = {.rank = tensor.rank};
    memcpy(shape.sizes, tensor.shape, sizeof shape.sizes);
    return shape;
}

int64_t tensor_count(Tensor tensor) {
    int64_t count = tensor.rank > 0;
    for (int i = 0; i < tensor.rank; i++) {
        count *= tensor.shape[i];
    }
    return count;
}

bool tensor_is_contiguous(Tensor tensor) {
    int64_t expected = 1;
    for (int i = tensor.rank - 1; i >= 0; i--) {
        if (tensor.shape[i] != 1 && tensor.strides[i] != expected) {
            return false;
        }
        expected *= tensor.shape[i];
    }
    return tensor_is_valid(tensor);
}

void *tensor_data(Tensor tensor) {
    int64_t bytes = tensor.offset * (int64_t)dtype_size(tensor.type);
    return tensor.storage ? (char *)tensor.storage + bytes : NULL;
}

static bool has_lines(int64_t *leading, const Tensor *tensor, int across, int along) {
    *leading = tensor->shape[across] == 1 ? tensor->shape[along] : tensor->strides[across];
    return (tensor->shape[along] == 1 || tensor->strides[along] == 1) &&
           *leading >= tensor->shape[along];
}

bool tensor_matrix_layout(MatrixLayout *layout, Tensor tensor) {
    if (tensor.rank < 2) {
        return false;
    }
    int rows = tensor.rank - 2;
    layout->transposed = !has_lines(&layout->leading, &tensor, rows, rows + 1);
    return !layout->transposed || has_lines(&layout->leading, &tensor, rows + 1, rows);
}

static void list(char *out, size_t size, const int64_t *values, int count) {
    size_t used = 0;
    for (int i = 0; i < count; i++) {
        used += (size_t)snprintf(out + used, size - used, "%s%" PRId64, i ? ", " : "", values[i]);
    }
}

TensorText tensor_describe(Tensor tensor) {
    TensorText out;
    if (!tensor_is_valid(tensor)) {
        snprintf(out.text, sizeof out.text, tensor_is_none(tensor) ? "none" : "an invalid view");
        return out;
    }
    char shape[TENSOR_MAX_RANK * 22];
    char strides[TENSOR_MAX_RANK * 22];
    list(shape, sizeof shape, tensor.shape, tensor.rank);
    list(strides, sizeof strides, tensor.strides, tensor.rank);
    snprintf(out.text, sizeof out.text, "%s shape [%s], strides [%s], offset %" PRId64,
             dtype_name(tensor.type), shape, strides, tensor.offset);
    return out;
}
