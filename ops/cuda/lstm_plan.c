#include "ops/cuda/lstm_plan.h"

#include <glib.h>

enum { ALIGNMENT = 64, GATES = 4 };

int64_t cuda_lstm_packed_size(Stream *stream, int64_t width) {
    (void)stream;
    return (width + 1) * width * 2 * GATES;
}

static size_t weight_bytes(const LstmPlan *p) {
    return (size_t)cuda_lstm_packed_size(NULL, p->shape.width) * sizeof(float);
}

static bool describe(Stream *stream, LstmPlan *p) {
    const Gpu *gpu = gpu_of(stream);
    int width = (int)p->shape.width;
    int windows = (int)p->shape.windows;
    int *lengths = g_new(int, windows);
    for (int i = 0; i < windows; i++) {
        lengths[i] = (int)p->shape.steps;
    }
    cudnnRNNAlgo_t algorithm = p->algorithm == LSTM_PERSISTENT
                                   ? CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H
                                   : CUDNN_RNN_ALGO_STANDARD;
    const int sizes[] = {1, windows, width};
    const int strides[] = {windows * width, width, 1};
    bool ok =
        DNN(stream, cudnnCreateDropoutDescriptor, &p->dropout) &&
        DNN(stream, cudnnSetDropoutDescriptor, p->dropout, gpu->dnn, 0, NULL, 0, 0) &&
        DNN(stream, cudnnCreateRNNDescriptor, &p->rnn) &&
        DNN(stream, cudnnSetRNNDescriptor_v8, p->rnn, algorithm, CUDNN_LSTM, CUDNN_RNN_DOUBLE_BIAS,
            CUDNN_UNIDIRECTIONAL, CUDNN_LINEAR_INPUT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
            gpu->precision == PRECISION_FP32 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH, width, width,
            width, 1, p->dropout, CUDNN_RNN_PADDED_IO_ENABLED) &&
        DNN(stream, cudnnCreateRNNDataDescriptor, &p->data) &&
        DNN(stream, cudnnSetRNNDataDescriptor, p->data, CUDNN_DATA_FLOAT,
            CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED, (int)p->shape.steps, windows, width, lengths,
            NULL) &&
        DNN(stream, cudnnCreateTensorDescriptor, &p->state) &&
        DNN(stream, cudnnSetTensorNdDescriptor, p->state, CUDNN_DATA_FLOAT, 3, sizes, strides);
    g_free(lengths);
    return ok;
}

/* cuDNN does not promise its layout, so it is asked where each of the sixteen parts lies. It only
 * adds offsets to the address that it is given. */
static bool check_layout(Stream *stream, const LstmPlan *p) {
    const Gpu *gpu = gpu_of(stream);
    const float *base = gpu->scratch;
    cudnnTensorDescriptor_t matrix = NULL;
    cudnnTensorDescriptor_t bias = NULL;
    size_t bytes = 0;
    bool as_expected = DNN(stream, cudnnGetRNNWeightSpaceSize, gpu->dnn, p->rnn, &bytes) &&
                       bytes == weight_bytes(p) &&
                       DNN(stream, cudnnCreateTensorDescriptor, &matrix) &&
                       DNN(stream, cudnnCreateTensorDescriptor, &bias);
    for (int i = 0; as_expected && i < 2 * GATES; i++) {
        void *matrix_at = NULL;
        void *bias_at = NULL;
        as_expected = DNN(stream, cudnnGetRNNWeightParams, gpu->dnn, p->rnn, 0, bytes, base, i,
                          matrix, &matrix_at, bias, &bias_at) &&
                      matrix_at == base + i * p->shape.width * p->shape.width &&
                      bias_at == base + (p->shape.width * 2 * GATES + i) * p->shape.width;
    }
    if (matrix) {
        cudnnDestroyTensorDescriptor(matrix);
    }
    if (bias) {
        cudnnDestroyTensorDescriptor(bias);
    }
    return as_expected ||
           (LIVE(stream) &&
            error_set(&stream->error,
                      "this cuDNN lays out LSTM weights in an unknown way; use --device cpu"));
}

static bool size_parts(Stream *stream, LstmPlan *p) {
    if (!DNN(stream, cudnnGetRNNTempSpaceSizes, gpu_of(stream)->dnn, p->rnn,
             p->shape.training ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE, p->data,
             &p->work_bytes, &p->kept_bytes)) {
        return false;
    }
    int64_t state = p->shape.windows * p->shape.width;
    const int64_t floats[PART_COUNT] = {(int64_t)p->work_bytes / 4 + 1,
                                        (int64_t)p->kept_bytes / 4 + 1,
                                        p->shape.steps * state,
                                        state,
                                        state,
                                        cuda_lstm_packed_size(stream, p->shape.width)};
    for (int i = 0; i < PART_COUNT; i++) {
        p->offsets[i + 1] =
            p->offsets[i] +
            (i == PART_WORK || p->shape.training ? ROUND_UP(floats[i], ALIGNMENT) : 0);
    }
    return true;
}

bool lstm_plan_describe(Stream *stream, LstmPlan *plan) {
    return describe(stream, plan) && check_layout(stream, plan) && size_parts(stream, plan);
}

void lstm_plan_clear(LstmPlan *p) {
    (void)(p->state && cudnnDestroyTensorDescriptor(p->state));
    (void)(p->data && cudnnDestroyRNNDataDescriptor(p->data));
    (void)(p->rnn && cudnnDestroyRNNDescriptor(p->rnn));
    (void)(p->dropout && cudnnDestroyDropoutDescriptor(p->dropout));
}

bool lstm_call_forward(Stream *stream, const LstmCall *a) {
    const LstmPlan *p = a->plan;
    bool training = p->shape.training;
    return DNN(stream, cudnnRNNForward, gpu_of(stream)->dnn, p->rnn,
               training ? CUDNN_FWD_MODE_TRAINING : CUDNN_FWD_MODE_INFERENCE, NULL, p->data, a->x,
               p->data, a->y, p->state, a->h, NULL, p->state, a->c, a->last_c, weight_bytes(p),
               a->packed, p->work_bytes, lstm_part(a, PART_WORK), training ? p->kept_bytes : 0,
               training ? lstm_part(a, PART_KEPT) : NULL);
}

bool lstm_call_backward_data(Stream *stream, const LstmCall *a) {
    const LstmPlan *p = a->plan;
    return DNN(stream, cudnnRNNBackwardData_v8, gpu_of(stream)->dnn, p->rnn, NULL, p->data, a->y,
               a->d_y, p->data, lstm_part(a, PART_D_X), p->state, a->h, a->d_h,
               lstm_part(a, PART_D_H), p->state, a->c, a->d_c, lstm_part(a, PART_D_C),
               weight_bytes(p), a->packed, p->work_bytes, lstm_part(a, PART_WORK), p->kept_bytes,
               lstm_part(a, PART_KEPT));
}

bool lstm_call_backward_weights(Stream *stream, const LstmCall *a) {
    const LstmPlan *p = a->plan;
    return DNN(stream, cudnnRNNBackwardWeights_v8, gpu_of(stream)->dnn, p->rnn,
               CUDNN_WGRAD_MODE_ADD, NULL, p->data, a->x, p->state, a->h, p->data, a->y,
               weight_bytes(p), lstm_part(a, PART_D_WEIGHTS), p->work_bytes,
               lstm_part(a, PART_WORK), p->kept_bytes, lstm_part(a, PART_KEPT));
}
