/* A shape's algorithm is chosen when its memory is sized, and never changes after that. */
#include "ops/cuda/lstm.h"

#include <glib.h>
#include <string.h>

#include "base/log.h"
#include "ops/cuda/queue.h"

enum { MOST_STEPS = 65535, WIDEST_PERSISTENT = 128, TRIAL_STEPS = 2, ALIGNMENT = 64 };

/* Runs a plan on zeros, in memory of its own. */
static bool run_on_zeros(Stream *stream, const LstmPlan *p) {
    int64_t rows = p->shape.steps * p->shape.windows;
    int64_t room = MAX(rows * p->shape.width, cuda_lstm_packed_size(stream, p->shape.width));
    room = ROUND_UP(room, ALIGNMENT);
    size_t bytes = (size_t)(3 * room + p->offsets[PART_COUNT]) * sizeof(float);
    void *memory = NULL;
    if (!CUDA(stream, cudaMalloc, &memory, bytes)) {
        return false;
    }
    float *zeros = memory;
    LstmCall call = {.plan = p, .y = zeros + room, .last_c = zeros + 2 * room};
    call.reserve = zeros + 3 * room;
    call.x = call.h = call.c = call.packed = call.d_y = call.d_h = call.d_c = zeros;
    (void)CUDA(stream, cudaMemsetAsync, memory, 0, bytes, gpu_of(stream)->native);
    lstm_call_forward(stream, &call);
    if (p->shape.training) {
        lstm_call_backward_data(stream, &call);
        lstm_call_backward_weights(stream, &call);
    }
    cuda_wait(stream);
    (void)PULSED(stream, cudaFree(memory));
    return LIVE(stream);
}

/* cuDNN's setters accept the persistent algorithm for any shape, and refuse it only when it runs.
 * A failure that is not a refusal will be met again by the standard one. */
static bool accepts_persistent(Stream *stream, LstmShape shape) {
    shape.steps = TRIAL_STEPS;
    LstmPlan trial = {.shape = shape, .algorithm = LSTM_PERSISTENT};
    bool accepted = lstm_plan_describe(stream, &trial) && run_on_zeros(stream, &trial);
    lstm_plan_clear(&trial);
    if (!accepted) {
        log_info("using cuDNN's standard LSTM, as the persistent one is refused (%s)",
                 stream->error.message);
        (void)cudaGetLastError();
        stream->error = (Error){0};
    }
    return accepted;
}

/* A plan for this shape but perhaps for other steps, made under the stream's present limit; or
 * NULL. */
static const LstmPlan *find_like(const Stream *stream, LstmShape shape, bool same_steps) {
    for (const LstmPlan *p = gpu_of(stream)->plans; p; p = p->next) {
        if ((p->shape.steps == shape.steps || !same_steps) && p->shape.windows == shape.windows &&
            p->shape.width == shape.width && p->shape.training == shape.training &&
            p->limit == stream->variant.lstm) {
            return p;
        }
    }
    return NULL;
}

static LstmAlgorithm choose(Stream *stream, LstmShape shape) {
    const char *setting = getenv("TFT_CUDA_LSTM");
    const LstmPlan *like = find_like(stream, shape, false);
    if (like) {
        return like->algorithm;
    }
    if (stream->variant.lstm == LSTM_STANDARD || shape.width > WIDEST_PERSISTENT ||
        (setting && strcmp(setting, "standard") == 0)) {
        return LSTM_STANDARD;
    }
    return accepts_persistent(stream, shape) ? LSTM_PERSISTENT : LSTM_STANDARD;
}

static const LstmPlan *plan_for(Stream *stream, LstmShape shape) {
    const LstmPlan *found = find_like(stream, shape, true);
    if (found) {
        return found;
    }
    if (shape.steps > MOST_STEPS || shape.steps * shape.windows * shape.width > INT32_MAX) {
        error_input(&stream->error,
                    "the LSTM's input is too large for cuDNN; lower training.batch");
    }
    if (!LIVE(stream)) {
        return NULL;
    }
    LstmPlan *p = g_new(LstmPlan, 1);
    *p = (LstmPlan){.next = gpu_of(stream)->plans,
                    .shape = shape,
                    .limit = stream->variant.lstm,
                    .algorithm = choose(stream, shape)};
    gpu_of(stream)->plans = p;
    return lstm_plan_describe(stream, p) ? p : NULL;
}

void cuda_free_plans(Gpu *gpu) {
    for (LstmPlan *p = NULL; (p = gpu->plans); g_free(p)) {
        gpu->plans = p->next;
        lstm_plan_clear(p);
    }
}

int64_t cuda_lstm_reserve_size(Stream *stream, int64_t steps, int64_t windows, int64_t width,
                               bool training) {
    const LstmPlan *p = plan_for(stream, (LstmShape){steps, windows, width, training});
    if (p && training) {
        stream->lstm_used = p->algorithm;
    }
    return p ? p->offsets[PART_COUNT] : 0;
}

OP(lstm_pack, LstmPackArgs) {
    const Tensor *parts[] = {&a->weights.input, &a->weights.state, &a->weights.bias};
    float *to = DATA(packed);
    queue_fork(stream);
    for (int i = 0; i < COUNT_OF(parts); to += tensor_count(*parts[i++])) {
        cuda_set_floats(stream, to, tensor_floats(parts[i]), tensor_count(*parts[i]));
        queue_branch(stream);
    }
    cuda_set_floats(stream, to, NULL, tensor_count(a->weights.bias));
    queue_join(stream);
}

/* A call into cuDNN that waits in the queue. */
typedef struct Request {
    const char *name;
    bool (*make)(Stream *stream, const LstmCall *call);
    LstmCall call;
    int64_t bytes;
} Request;

static void launch_requests(Stream *stream, const void *const *work, int count) {
    for (int i = 0; i < count; i++) {
        const Request *request = work[i];
        LAUNCH(stream, request->name, request->bytes, request->make(stream, &request->call));
    }
}

static void submit(Stream *stream, Request request) {
    queue_submit(stream, launch_requests, &request, sizeof request);
}

static LstmCall call_of(Stream *stream, const LstmArgs *a) {
    int64_t windows = a->h.shape[0];
    LstmShape shape = {a->x.shape[0] / windows, windows, a->h.shape[1], a->training};
    return (LstmCall){.plan = plan_for(stream, shape),
                      .y = DATA(y),
                      .last_c = DATA(last_c),
                      .reserve = DATA(reserve),
                      .x = DATA(x),
                      .h = DATA(h),
                      .c = DATA(c),
                      .packed = DATA(packed)};
}

/* What each call touches: two sequences, the weights, the first state and what cuDNN keeps. */
static int64_t bytes_of_call(const LstmArgs *a, const LstmPlan *plan) {
    return 2 * (bytes_of(a->x) + bytes_of(a->h)) + bytes_of(a->packed) + (int64_t)plan->kept_bytes;
}

OP(lstm, LstmArgs) {
    LstmCall call = call_of(stream, a);
    if (call.plan) {
        int64_t bytes = bytes_of_call(a, call.plan) + bytes_of(a->last_c);
        submit(stream, (Request){"cudnnRNNForward", lstm_call_forward, call, bytes});
    }
}

/* cuDNN overwrites the gradients that we add to, and is not known to work in place. */
static void collect_gradients(Stream *stream, const LstmBackwardArgs *a, const LstmCall *call) {
    const Tensor *weights[] = {&a->d_weights.input, &a->d_weights.state, &a->d_weights.bias};
    const float *from = lstm_part(call, PART_D_WEIGHTS);
    queue_fork(stream);
    for (int i = 0; i < COUNT_OF(weights); from += tensor_count(*weights[i++])) {
        cuda_add_floats(stream, tensor_floats(weights[i]), from, tensor_count(*weights[i]));
        queue_branch(stream);
    }
    cuda_add_floats(stream, DATA(d_x), lstm_part(call, PART_D_X), tensor_count(a->d_x));
    queue_branch(stream);
    cuda_set_floats(stream, DATA(d_h), lstm_part(call, PART_D_H), tensor_count(a->d_h));
    queue_branch(stream);
    cuda_set_floats(stream, DATA(d_c), lstm_part(call, PART_D_C), tensor_count(a->d_c));
    queue_join(stream);
}

OP(lstm_backward, LstmBackwardArgs) {
    LstmCall call = call_of(stream, &a->forward);
    if (!call.plan) {
        return;
    }
    call.d_y = DATA(d_y);
    call.d_h = DATA(d_h);
    call.d_c = DATA(d_c);
    int64_t common = bytes_of_call(&a->forward, call.plan);
    int64_t data =
        common + bytes_of(a->d_x) + 4 * bytes_of(a->d_h) + (int64_t)call.plan->kept_bytes;
    int64_t weights = common + bytes_of(a->forward.packed);
    submit(stream, (Request){"cudnnRNNBackwardData", lstm_call_backward_data, call, data});
    cuda_set_floats(stream, lstm_part(&call, PART_D_WEIGHTS), NULL,
                    tensor_count(a->forward.packed));
    submit(stream, (Request){"cudnnRNNBackwardWeights", lstm_call_backward_weights, call, weights});
    collect_gradients(stream, a, &call);
}
