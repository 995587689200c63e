/* A tensor is a view of storage that someone else owns. Nothing here moves data.
 *
 * A view that cannot exist (a range past the end, a reshape that strides cannot express) is
 * invalid. Further views of it stay invalid and every op refuses it, so a chain needs no checks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TENSOR_MAX_RANK = 4 };

typedef enum DType { DTYPE_F32, DTYPE_F16, DTYPE_BF16, DTYPE_I32, DTYPE_COUNT } DType;
typedef enum Device { DEVICE_CPU, DEVICE_CUDA } Device;

typedef struct Shape {
    int rank;
    int64_t sizes[TENSOR_MAX_RANK];
} Shape;

#define SHAPE(...)                                                                                 \
    ((Shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})

/* Offset and strides count elements. All zeros is "none", for an operand that is left out. */
typedef struct Tensor {
    void *storage;
    int64_t offset;
    int64_t shape[TENSOR_MAX_RANK], strides[TENSOR_MAX_RANK];
    int rank;
    DType type;
    Device device;
} Tensor;

#define TENSOR_NONE ((Tensor){0})

typedef struct TensorText {
    char text[240];
} TensorText;

size_t dtype_size(DType type);
const char *dtype_name(DType type);

int64_t shape_count(Shape shape);
bool shape_equal(Shape a, Shape b);

/* A contiguous view of host memory. */
Tensor tensor_wrap(void *storage, DType type, Shape shape);

Tensor tensor_narrow(Tensor tensor, int dimension, int64_t first, int64_t count);
Tensor tensor_select(Tensor tensor, int dimension, int64_t index); /* drops the dimension */
Tensor tensor_swap(Tensor tensor, int first, int second);
Tensor tensor_transpose(Tensor tensor); /* swaps the last two dimensions */
Tensor tensor_reshape(Tensor tensor, Shape shape);

/* Row i of the result is `rows` rows of a contiguous matrix, from row i, end to end. */
Tensor tensor_slide(Tensor matrix, int64_t rows);

Shape tensor_shape(Tensor tensor);
int64_t tensor_count(Tensor tensor);

/* Row-major with no holes. The strides of dimensions of size 1 do not matter. */
bool tensor_is_contiguous(Tensor tensor);

/* "F32 shape [4, 256], strides [17920, 1], offset 17664" */
TensorText tensor_describe(Tensor tensor);

static inline bool tensor_is_none(Tensor tensor) {
    return tensor.rank == 0;
}

static inline bool tensor_is_valid(Tensor tensor) {
    return tensor.rank > 0;
}

/* The first element's address, on the tensor's device; NULL for none. */
void *tensor_data(Tensor tensor);

static inline float *tensor_floats(const Tensor *tensor) {
    return tensor->storage ? (float *)tensor->storage + tensor->offset : NULL;
}

static inline int32_t *tensor_integers(const Tensor *tensor) {
    return tensor->storage ? (int32_t *)tensor->storage + tensor->offset : NULL;
}

/* A matrix as BLAS wants it: rows `leading` apart, or, if `transposed`, columns. */
typedef struct MatrixLayout {
    int64_t leading;
    bool transposed;
} MatrixLayout;

/* The layout of the last two dimensions; false if BLAS has no way to say it. */
bool tensor_matrix_layout(MatrixLayout *layout, Tensor tensor);
