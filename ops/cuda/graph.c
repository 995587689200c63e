/* A training step as one CUDA graph. */
#include <glib.h>
#include <string.h>

#include "base/log.h"
#include "ops/cuda/gpu.h"

struct Recording {
    Recording *next;
    bool warm, uncaptured;
    cudaGraphExec_t graph;
};

static bool is_void_capture(cudaError_t status) {
    return status >= cudaErrorStreamCaptureUnsupported && status <= cudaErrorCapturedEvent;
}

/* If a library does something that cannot be captured, the capture is void and nothing has run. */
static void capture(Stream *stream, Recording *r, void (*work)(void *context), void *context) {
    cudaStream_t native = gpu_of(stream)->native;
    cudaGraph_t graph = NULL;
    if (!CUDA(stream, cudaStreamBeginCapture, native, cudaStreamCaptureModeThreadLocal)) {
        return;
    }
    work(context);
    cudaError_t status = PULSED(stream, cudaStreamEndCapture(native, &graph));
    if (is_void_capture(status)) {
        log_warning("the step cannot be captured as a graph, and will run without one (%s)",
                    LIVE(stream) ? cudaGetErrorString(status) : stream->error.message);
        (void)cudaGetLastError();
        stream->error = (Error){0};
        r->uncaptured = true;
    } else if (LIVE(stream) && check_cuda(stream, "cudaStreamEndCapture", status)) {
        (void)CUDA(stream, cudaGraphInstantiate, &r->graph, graph, 0);
    }
    if (!LIVE(stream)) {
        error_prefix(&stream->error, "capturing the step (try TFT_CUDA_GRAPHS=off)");
    }
    if (graph) {
        cudaGraphDestroy(graph);
    }
}

/* The first step runs as it is, so that the libraries load and plan outside the capture. */
void cuda_replay(Stream *stream, void **recording, void (*work)(void *context), void *context) {
    Recording *r = *recording;
    if (!r) {
        const char *setting = getenv("TFT_CUDA_GRAPHS");
        r = g_new0(Recording, 1);
        r->uncaptured = stream->variant.no_graph || g_strcmp0(setting, "off") == 0;
        r->next = gpu_of(stream)->recordings;
        *recording = gpu_of(stream)->recordings = r;
    }
    cuda_watch(gpu_of(stream), true);
    if (r->warm && !r->graph && !r->uncaptured) {
        capture(stream, r, work, context);
    }
    if (r->graph) {
        (void)CUDA(stream, cudaGraphLaunch, r->graph, gpu_of(stream)->native);
    } else {
        work(context);
    }
    cuda_watch(gpu_of(stream), false);
    r->warm = true;
}

static void drop_graph(Recording *r) {
    if (r->graph) {
        cudaGraphExecDestroy(r->graph);
    }
    r->graph = NULL;
}

void cuda_drop_graphs(Gpu *gpu) {
    for (Recording *r = gpu->recordings; r; r = r->next) {
        drop_graph(r);
    }
}

void cuda_forget(Stream *stream, void *recording) {
    Recording *r = recording;
    Recording **link = &gpu_of(stream)->recordings;
    while (*link != r) {
        link = &(*link)->next;
    }
    *link = r->next;
    pulse_enter(gpu_of(stream)->pulse);
    drop_graph(r);
    pulse_leave(gpu_of(stream)->pulse);
    g_free(r);
}
