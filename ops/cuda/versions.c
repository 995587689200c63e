/* The driver, the runtime, cuBLAS and cuDNN are installed apart, and may not fit one another. cuDNN
 * aborts the process when it finds that out for itself, so all is asked about before its first use.
 */
#include <dlfcn.h>
#include <glib.h>

#include "ops/cuda/gpu.h"

#define MAJOR(cuda) ((int)(cuda) / 1000)
#define MINOR(cuda) ((int)(cuda) % 1000 / 10)

/* A driver runs any runtime of its own major version, but 32 kB of parameters came with 12.1. */
#define LEAST_DRIVER MAX(12010, MAJOR(CUDART_VERSION) * 1000)

static bool check_driver(int *driver, Stream *stream, const char *libraries) {
    if (!CUDA(stream, cudaDriverGetVersion, driver)) {
        return false;
    }
    if (*driver == 0) {
        return error_set(&stream->error, "no NVIDIA driver is installed (%s are)", libraries);
    }
    return *driver >= LEAST_DRIVER ||
           error_set(&stream->error,
                     "the NVIDIA driver is too old: it has CUDA %d.%d, and %d.%d is needed",
                     MAJOR(*driver), MINOR(*driver), MAJOR(LEAST_DRIVER), MINOR(LEAST_DRIVER));
}

/* libcudnn.so.9 only passes calls on to these, which it loads when they are first needed. */
static bool load_cudnn_parts(Stream *stream) {
    static const char *const parts[] = {"libcudnn_graph.so.9", "libcudnn_ops.so.9",
                                        "libcudnn_adv.so.9"};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        if (!dlopen(parts[i], RTLD_NOW | RTLD_LOCAL)) {
            return error_set(&stream->error, "a part of cuDNN is missing or unfit (%s)", dlerror());
        }
    }
    return true;
}

static bool check_cudnn(Stream *stream) {
    if (!load_cudnn_parts(stream)) {
        return false;
    }
    int its_cuda = MAJOR(cudnnGetCudartVersion());
    if (its_cuda != MAJOR(CUDART_VERSION)) {
        return error_set(&stream->error, "cuDNN is for CUDA %d, and one for CUDA %d is needed",
                         its_cuda, MAJOR(CUDART_VERSION));
    }
    return (check_dnn(stream, "cudnnOpsVersionCheck", cudnnOpsVersionCheck()) &&
            check_dnn(stream, "cudnnAdvVersionCheck", cudnnAdvVersionCheck())) ||
           error_prefix(&stream->error, "cuDNN's parts are of different versions");
}

bool cuda_check_versions(Stream *stream, DeviceInfo *info) {
    int blas[3] = {0};
    if (!check_cudnn(stream) || !BLAS(stream, cublasGetProperty, MAJOR_VERSION, &blas[0]) ||
        !BLAS(stream, cublasGetProperty, MINOR_VERSION, &blas[1]) ||
        !BLAS(stream, cublasGetProperty, PATCH_LEVEL, &blas[2])) {
        return false;
    }
    int dnn = (int)cudnnGetVersion();
    g_autofree char *libraries = g_strdup_printf(
        "runtime %d.%d, cuBLAS %d.%d.%d and cuDNN %d.%d.%d", MAJOR(CUDART_VERSION),
        MINOR(CUDART_VERSION), blas[0], blas[1], blas[2], dnn / 10000, dnn / 100 % 100, dnn % 100);
    int driver = 0;
    if (!check_driver(&driver, stream, libraries)) {
        return false;
    }
    g_snprintf(info->versions, sizeof info->versions, "a driver for CUDA %d.%d, %s", MAJOR(driver),
               MINOR(driver), libraries);
    return true;
}
