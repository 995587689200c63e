// cuDNN's LSTM, by its documented meaning. Descriptors are the real library's: they go through its
// setters, and are read back here through its getters. So are the layout of the weights and the
// sizes of the spaces.
#include <cudnn.h>
#include <dlfcn.h>

#include <cstring>
#include <map>
#include <vector>

#include "tests/emulator/emulator.h"

#define FAILURE CUDNN_STATUS_EXECUTION_FAILED
#define INVALID CUDNN_STATUS_BAD_PARAM
#define OK CUDNN_STATUS_SUCCESS

using namespace emulator;

struct cudnnContext {
    cudaStream_t stream;
};

// The linker sends these calls here first, so that they too can be made to fail.
#define WRAP(name, parameters, arguments)                                                          \
    extern "C" decltype(name) __real_##name;                                                       \
    extern "C" cudnnStatus_t __wrap_##name parameters {                                            \
        ENTER();                                                                                   \
        return __real_##name arguments;                                                            \
    }

WRAP(cudnnCreateDropoutDescriptor, (cudnnDropoutDescriptor_t * out), (out))
WRAP(cudnnCreateRNNDescriptor, (cudnnRNNDescriptor_t * out), (out))
WRAP(cudnnCreateRNNDataDescriptor, (cudnnRNNDataDescriptor_t * out), (out))
WRAP(cudnnCreateTensorDescriptor, (cudnnTensorDescriptor_t * out), (out))
WRAP(cudnnSetTensorNdDescriptor,
     (cudnnTensorDescriptor_t out, cudnnDataType_t type, int rank, const int *sizes,
      const int *strides),
     (out, type, rank, sizes, strides))
WRAP(cudnnSetRNNDataDescriptor,
     (cudnnRNNDataDescriptor_t out, cudnnDataType_t type, cudnnRNNDataLayout_t layout, int steps,
      int batch, int width, const int *lengths, void *fill),
     (out, type, layout, steps, batch, width, lengths, fill))
WRAP(cudnnSetRNNDescriptor_v8,
     (cudnnRNNDescriptor_t out, cudnnRNNAlgo_t algorithm, cudnnRNNMode_t cell,
      cudnnRNNBiasMode_t bias, cudnnDirectionMode_t direction, cudnnRNNInputMode_t input,
      cudnnDataType_t type, cudnnDataType_t precision, cudnnMathType_t math, int32_t inputs,
      int32_t hidden, int32_t projected, int32_t layers, cudnnDropoutDescriptor_t dropout,
      uint32_t flags),
     (out, algorithm, cell, bias, direction, input, type, precision, math, inputs, hidden,
      projected, layers, dropout, flags))

extern "C" decltype(dlopen) __real_dlopen;
extern "C" decltype(dlsym) __real_dlsym;

// The library's own function, which a stand-in of the same name hides. Those that only work out
// sizes answer without a card, if their handle is zeros. That is not documented.
#define REAL(name)                                                                                 \
    reinterpret_cast<decltype(name) *>(                                                            \
        __real_dlsym(__real_dlopen("libcudnn.so.9", RTLD_NOW), #name))

namespace {

cudnnHandle_t blank_handle() {
    static std::vector<char> zeros(1 << 16);
    return reinterpret_cast<cudnnHandle_t>(zeros.data());
}

enum Stage { FORWARD_DONE = 1, DATA_DONE, WEIGHTS_DONE };
enum { INPUT, FORGET, CANDIDATE, OUTPUT, GATES };

// The reserve holds for each row its gates and then its cell.
struct Lstm {
    int64_t steps = 0, batch = 0, width = 0;
    int bits = 23;
    bool persistent = false; // it rounds a little differently, as another kernel would
    size_t work_bytes = 0, reserve_bytes = 0;

    int64_t rows() const {
        return steps * batch;
    }
    size_t weight_bytes() const {
        return 4 * 2 * GATES * width * (width + 1);
    }
    float *kept(float *reserve, int64_t row) const {
        return reserve + row * (GATES + 1) * width;
    }
    bool holds_rows(const void *x) const {
        return is_device(x, 4 * rows() * width);
    }
    bool holds_state(const void *x) const {
        return !x || is_device(x, 4 * batch * width);
    }
    std::vector<float> rounded(const void *x, int64_t count) const {
        std::vector<float> out(count);
        for (int64_t i = 0; x && i < count; i++) {
            out[i] = round_to(static_cast<const float *>(x)[i], bits);
        }
        return out;
    }
};

bool read(Lstm &l, cudnnRNNDescriptor_t rnn) {
    cudnnRNNAlgo_t algorithm = CUDNN_RNN_ALGO_STANDARD;
    cudnnRNNMode_t cell;
    cudnnRNNBiasMode_t bias;
    cudnnDirectionMode_t direction;
    cudnnRNNInputMode_t input;
    cudnnDataType_t type;
    cudnnMathType_t math;
    int32_t inputs = 0, hidden = 0, projected = 0, layers = 0;
    uint32_t flags = 0;
    bool ok = cudnnGetRNNDescriptor_v8(rnn, &algorithm, &cell, &bias, &direction, &input, &type,
                                       nullptr, &math, &inputs, &hidden, &projected, &layers,
                                       nullptr, &flags) == OK;
    l.width = hidden;
    l.persistent = algorithm == CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H;
    l.bits = ok && math == CUDNN_FMA_MATH ? 23 : 10;
    return ok && cell == CUDNN_LSTM && bias == CUDNN_RNN_DOUBLE_BIAS &&
           direction == CUDNN_UNIDIRECTIONAL && input == CUDNN_LINEAR_INPUT &&
           type == CUDNN_DATA_FLOAT && inputs == hidden && projected == hidden && layers == 1 &&
           flags & CUDNN_RNN_PADDED_IO_ENABLED;
}

bool read(Lstm &l, cudnnRNNDataDescriptor_t data) {
    cudnnDataType_t type;
    cudnnRNNDataLayout_t layout;
    int steps = 0, batch = 0, width = 0;
    float fill = 0;
    static std::vector<int> lengths(1 << 17);
    bool ok =
        cudnnGetRNNDataDescriptor(data, &type, &layout, &steps, &batch, &width,
                                  static_cast<int>(lengths.size()), lengths.data(), &fill) == OK;
    ok = ok && (l.steps == 0 || (l.steps == steps && l.batch == batch));
    for (int i = 0; ok && i < batch; i++) {
        ok = lengths[i] == steps;
    }
    l.steps = steps;
    l.batch = batch;
    return ok && type == CUDNN_DATA_FLOAT && layout == CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED &&
           width == l.width;
}

// Only the standard algorithm is sized without a card, so the persistent one gets its sizes.
bool size(Lstm &l, cudnnForwardMode_t mode, cudnnRNNDataDescriptor_t data) {
    static const auto real_sizes = REAL(cudnnGetRNNTempSpaceSizes);
    const int width = static_cast<int>(l.width);
    cudnnRNNDescriptor_t standard = nullptr;
    bool ok = __real_cudnnCreateRNNDescriptor(&standard) == OK &&
              __real_cudnnSetRNNDescriptor_v8(
                  standard, CUDNN_RNN_ALGO_STANDARD, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS,
                  CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
                  l.bits == 23 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH, width, width, width, 1,
                  nullptr, CUDNN_RNN_PADDED_IO_ENABLED) == OK;
    l.work_bytes = 0;
    real_sizes(blank_handle(), standard, mode, data, &l.work_bytes, &l.reserve_bytes);
    ok = ok && l.work_bytes > 0; // it gives the sizes, and only then fails for want of a card
    cudnnDestroyRNNDescriptor(standard);
    return ok && (mode != CUDNN_FWD_MODE_TRAINING ||
                  l.reserve_bytes >= sizeof(float) * l.rows() * (GATES + 1) * l.width);
}

bool fits(const Lstm &l, cudnnTensorDescriptor_t state) {
    cudnnDataType_t type;
    int rank = 0, sizes[3] = {}, strides[3] = {};
    return cudnnGetTensorNdDescriptor(state, 3, &type, &rank, sizes, strides) == OK &&
           type == CUDNN_DATA_FLOAT && rank == 3 && sizes[0] == 1 && sizes[1] == l.batch &&
           sizes[2] == l.width && strides[0] == l.batch * l.width && strides[1] == l.width &&
           strides[2] == 1;
}

bool is_space(const void *space, size_t given, size_t needed) {
    return given >= needed && is_device(space, given) &&
           reinterpret_cast<uintptr_t>(space) % 256 == 0;
}

double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

float state_at(const void *state, int64_t i) {
    return state ? static_cast<const float *>(state)[i] : 0;
}

// The row's own input, or the output of the step before it.
std::vector<float> operand(const Lstm &l, int side, int64_t row, const void *x, const void *hx,
                           const void *y) {
    const void *from = side == 0 ? x : row < l.batch ? hx : y;
    row -= side == 1 && row >= l.batch ? l.batch : 0;
    return l.rounded(from ? static_cast<const float *>(from) + row * l.width : nullptr, l.width);
}

void forward(const Lstm &l, const void *x, float *y, const void *hx, float *hy, const void *cx,
             float *cy, const float *weights, float *reserve) {
    const int64_t n = l.width;
    const std::vector<float> matrices = l.rounded(weights, 2 * GATES * n * n);
    const float *biases = weights + matrices.size();
    bool is_wrong = (l.persistent && is_machine("miscalculating-persistent")) ||
                    (!reserve && l.batch > 16 && is_machine("miscalculating-inference"));
    const double distortion = is_wrong ? 3 : l.persistent ? 1 + 1e-6 : 1;
    spend(l.persistent && is_machine("slow-persistent") ? 100 : 0);
    std::vector<float> cells = Lstm{}.rounded(cx, l.batch * n);
    for (int64_t row = 0; row < l.rows(); row++) {
        std::vector<double> sums(GATES * n);
        for (int side = 0; side < 2; side++) {
            const std::vector<float> in = operand(l, side, row, x, hx, y);
            for (int64_t j = 0; j < GATES * n; j++) {
                double sum = biases[side * GATES * n + j];
                for (int64_t k = 0; k < n; k++) {
                    sum += double{matrices[(side * GATES * n + j) * n + k]} * in[k];
                }
                sums[j] += sum * distortion;
            }
        }
        for (int64_t j = 0; j < n; j++) {
            float &cell = cells[row % l.batch * n + j];
            double kept[GATES + 1] = {sigmoid(sums[j]), sigmoid(sums[n + j]), tanh(sums[2 * n + j]),
                                      sigmoid(sums[3 * n + j])};
            kept[GATES] = cell =
                static_cast<float>(kept[FORGET] * cell + kept[INPUT] * kept[CANDIDATE]);
            y[row * n + j] = static_cast<float>(kept[OUTPUT] * tanh(double{cell}));
            for (int g = 0; reserve && g <= GATES; g++) {
                l.kept(reserve, row)[g * n + j] = static_cast<float>(kept[g]);
            }
        }
    }
    for (int64_t i = 0; i < l.batch * n; i++) {
        (void)(hy && (hy[i] = y[(l.rows() - l.batch) * n + i]));
        (void)(cy && (cy[i] = cells[i]));
    }
}

// Leaves the gates' gradients in the reserve, for backward_weights().
void backward_data(const Lstm &l, const float *dy, float *dx, const void *dhy, float *dhx,
                   const void *cx, const void *dcy, float *dcx, const float *weights,
                   float *reserve) {
    const int64_t n = l.width;
    const std::vector<float> matrices = l.rounded(weights, 2 * GATES * n * n);
    std::vector<float> dh = Lstm{}.rounded(dhy, l.batch * n);
    std::vector<float> dc = Lstm{}.rounded(dcy, l.batch * n);
    for (int64_t row = l.rows() - 1; row >= 0; row--) {
        float *kept = l.kept(reserve, row);
        int64_t own = row % l.batch * n;
        for (int64_t j = 0; j < n; j++) {
            double i = kept[j], f = kept[n + j], g = kept[2 * n + j], o = kept[3 * n + j],
                   squashed = tanh(double{kept[4 * n + j]});
            double before =
                row < l.batch ? state_at(cx, own + j) : l.kept(reserve, row - l.batch)[4 * n + j];
            double d_out = dy[row * n + j] + dh[own + j];
            double d_cell = dc[own + j] + d_out * o * (1 - squashed * squashed);
            const double d[GATES] = {d_cell * g * i * (1 - i), d_cell * before * f * (1 - f),
                                     d_cell * i * (1 - g * g), d_out * squashed * o * (1 - o)};
            for (int gate = 0; gate < GATES; gate++) {
                kept[gate * n + j] = static_cast<float>(d[gate]);
            }
            dc[own + j] = static_cast<float>(d_cell * f);
        }
        const std::vector<float> d = l.rounded(kept, GATES * n);
        for (int side = 0; side < 2; side++) {
            std::vector<double> sums(n);
            for (int64_t j = 0; j < GATES * n; j++) {
                for (int64_t k = 0; k < n; k++) {
                    sums[k] += double{d[j]} * matrices[(side * GATES * n + j) * n + k];
                }
            }
            std::copy(sums.begin(), sums.end(), side ? &dh[own] : dx + row * n);
        }
    }
    (void)(dhx && std::copy(dh.begin(), dh.end(), dhx));
    (void)(dcx && std::copy(dc.begin(), dc.end(), dcx));
}

void backward_weights(const Lstm &l, const void *x, const void *hx, const void *y, float *d_weights,
                      float *reserve) {
    const int64_t n = l.width;
    std::vector<double> sums(l.weight_bytes() / 4);
    for (int64_t row = 0; row < l.rows(); row++) {
        const std::vector<float> d = l.rounded(l.kept(reserve, row), GATES * n);
        for (int side = 0; side < 2; side++) {
            const std::vector<float> in = operand(l, side, row, x, hx, y);
            for (int64_t j = 0; j < GATES * n; j++) {
                for (int64_t k = 0; k < n; k++) {
                    sums[(side * GATES * n + j) * n + k] += double{d[j]} * in[k];
                }
                sums[(2 * n + side) * GATES * n + j] += l.kept(reserve, row)[j];
            }
        }
    }
    for (size_t i = 0; i < sums.size(); i++) {
        d_weights[i] += static_cast<float>(sums[i]);
    }
}

// Runs one of the three calls if it is its turn, and spoils the workspace, which nothing may rely
// on between them.
void advance(const float *reserve, Stage stage, void *work, size_t work_bytes, const Task &call) {
    static std::map<const float *, std::pair<int, uint32_t>> left; // the stage, and the first word
    auto first_word = [=] { return *reinterpret_cast<const uint32_t *>(reserve); };
    if (stage != FORWARD_DONE && left[reserve] != std::pair(stage - 1, first_word())) {
        fault(cudaErrorIllegalAddress,
              "cuDNN's calls came out of order, or its reserve was overwritten");
        return;
    }
    memset(work, 0xff, std::min(work_bytes, size_t{1} << 16));
    call();
    if (reserve) {
        left[reserve] = {stage, first_word()};
    }
}

float *floats(const void *pointer) {
    return static_cast<float *>(const_cast<void *>(pointer));
}

} // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    ENTER();
    *handle = new cudnnContext{};
    return OK;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    delete handle;
    return OK;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    ENTER();
    handle->stream = stream;
    return OK;
}

cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t descriptor, cudnnHandle_t handle,
                                        float rate, void *, size_t, unsigned long long) {
    ENTER();
    REQUIRE(descriptor && handle && rate == 0);
    return OK;
}

size_t cudnnGetCudartVersion() {
    return REAL(cudnnGetCudartVersion)() - (is_machine("other-cudnn") ? 1000 : 0);
}

cudnnStatus_t cudnnAdvVersionCheck() {
    return is_machine("mixed-cudnn") ? CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH
                                     : REAL(cudnnAdvVersionCheck)();
}

cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t, cudnnRNNDescriptor_t rnn, size_t *bytes) {
    ENTER();
    return REAL(cudnnGetRNNWeightSpaceSize)(blank_handle(), rnn, bytes);
}

cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t, cudnnRNNDescriptor_t rnn, int32_t layer,
                                      size_t bytes, const void *space, int32_t id,
                                      cudnnTensorDescriptor_t matrix_shape, void **matrix,
                                      cudnnTensorDescriptor_t bias_shape, void **bias) {
    ENTER();
    return REAL(cudnnGetRNNWeightParams)(blank_handle(), rnn, layer, bytes, space, id, matrix_shape,
                                         matrix, bias_shape, bias);
}

cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t, cudnnRNNDescriptor_t rnn,
                                        cudnnForwardMode_t mode, cudnnRNNDataDescriptor_t data,
                                        size_t *work, size_t *reserve) {
    Lstm l;
    ENTER();
    REQUIRE(read(l, rnn) && read(l, data) && size(l, mode, data));
    *work = l.work_bytes;
    *reserve = l.reserve_bytes;
    return OK;
}

cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                              cudnnForwardMode_t mode, const int32_t *lengths,
                              cudnnRNNDataDescriptor_t x_data, const void *x,
                              cudnnRNNDataDescriptor_t y_data, void *y,
                              cudnnTensorDescriptor_t h_state, const void *hx, void *hy,
                              cudnnTensorDescriptor_t c_state, const void *cx, void *cy,
                              size_t weight_bytes, const void *weights, size_t work_bytes,
                              void *work, size_t reserve_bytes, void *reserve) {
    Lstm l;
    ENTER();
    if (is_capturing() && is_machine("no-capture")) {
        void_capture();
        return FAILURE;
    }
    REQUIRE(read(l, rnn) && read(l, x_data) && read(l, y_data) && fits(l, h_state) &&
            fits(l, c_state) && !lengths);
    REQUIRE(size(l, mode, x_data));
    REQUIRE(l.holds_rows(x) && l.holds_rows(y) && x != y && l.holds_state(hx) &&
            l.holds_state(hy) && l.holds_state(cx) && l.holds_state(cy));
    REQUIRE(is_space(weights, weight_bytes, l.weight_bytes()) &&
            is_space(work, work_bytes, l.work_bytes));
    REQUIRE(mode == CUDNN_FWD_MODE_TRAINING ? is_space(reserve, reserve_bytes, l.reserve_bytes)
                                            : !reserve);
    REQUIRE(enqueue_for_library(handle->stream, [=] {
        advance(floats(reserve), FORWARD_DONE, work, work_bytes, [&] {
            forward(l, x, floats(y), hx, floats(hy), cx, floats(cy), floats(weights),
                    floats(reserve));
        });
    }));
    return OK;
}

cudnnStatus_t cudnnRNNBackwardData_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                      const int32_t *lengths, cudnnRNNDataDescriptor_t y_data,
                                      const void *y, const void *dy,
                                      cudnnRNNDataDescriptor_t x_data, void *dx,
                                      cudnnTensorDescriptor_t h_state, const void *hx,
                                      const void *dhy, void *dhx, cudnnTensorDescriptor_t c_state,
                                      const void *cx, const void *dcy, void *dcx,
                                      size_t weight_bytes, const void *weights, size_t work_bytes,
                                      void *work, size_t reserve_bytes, void *reserve) {
    Lstm l;
    ENTER();
    REQUIRE(read(l, rnn) && read(l, x_data) && read(l, y_data) && fits(l, h_state) &&
            fits(l, c_state) && !lengths);
    if (l.persistent && (l.width > 128 || is_machine("no-persistent"))) {
        return CUDNN_STATUS_NOT_SUPPORTED;
    }
    REQUIRE(size(l, CUDNN_FWD_MODE_TRAINING, x_data));
    REQUIRE(l.holds_rows(y) && l.holds_rows(dy) && l.holds_rows(dx) && dx != dy && dhx != dhy &&
            dcx != dcy);
    REQUIRE(l.holds_state(hx) && l.holds_state(dhy) && l.holds_state(dhx) && l.holds_state(cx) &&
            l.holds_state(dcy) && l.holds_state(dcx));
    REQUIRE(is_space(weights, weight_bytes, l.weight_bytes()) &&
            is_space(work, work_bytes, l.work_bytes));
    REQUIRE(is_space(reserve, reserve_bytes, l.reserve_bytes));
    REQUIRE(enqueue_for_library(handle->stream, [=] {
        advance(floats(reserve), DATA_DONE, work, work_bytes, [&] {
            backward_data(l, floats(dy), floats(dx), dhy, floats(dhx), cx, dcy, floats(dcx),
                          floats(weights), floats(reserve));
        });
    }));
    return OK;
}

cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                         cudnnWgradMode_t mode, const int32_t *lengths,
                                         cudnnRNNDataDescriptor_t x_data, const void *x,
                                         cudnnTensorDescriptor_t h_state, const void *hx,
                                         cudnnRNNDataDescriptor_t y_data, const void *y,
                                         size_t weight_bytes, void *d_weights, size_t work_bytes,
                                         void *work, size_t reserve_bytes, void *reserve) {
    Lstm l;
    ENTER();
    REQUIRE(read(l, rnn) && read(l, x_data) && read(l, y_data) && fits(l, h_state) && !lengths &&
            mode == CUDNN_WGRAD_MODE_ADD);
    REQUIRE(size(l, CUDNN_FWD_MODE_TRAINING, x_data));
    REQUIRE(l.holds_rows(x) && l.holds_rows(y) && l.holds_state(hx));
    REQUIRE(is_space(d_weights, weight_bytes, l.weight_bytes()) &&
            is_space(work, work_bytes, l.work_bytes));
    REQUIRE(is_space(reserve, reserve_bytes, l.reserve_bytes));
    REQUIRE(enqueue_for_library(handle->stream, [=] {
        advance(floats(reserve), WEIGHTS_DONE, work, work_bytes,
                [&] { backward_weights(l, x, hx, y, floats(d_weights), floats(reserve)); });
    }));
    return OK;
}
