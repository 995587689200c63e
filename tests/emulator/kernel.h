// Included ahead of each .cu file when a host compiler builds it. Types come from NVIDIA's headers.
#pragma once

#include <cuda_runtime.h>
#include <math.h>

#include <functional>

#undef __launch_bounds__
#define __launch_bounds__(threads)
#define GRID_CONSTANT(...) const __VA_ARGS__ & // one copy for all threads, as on a GPU
#undef __shared__
#define __shared__ static // blocks run one after another

extern uint3 threadIdx, blockIdx;

float __shfl_xor_sync(unsigned mask, float value, int distance);
void __syncwarp();
void __syncthreads();
void __trap();

namespace emulator {

bool is_device(const void *pointer, size_t bytes);
cudaError_t launch(const cudaLaunchConfig_t &config, size_t parameter_bytes,
                   const std::function<void()> &thread);

// The argument is copied now, as in a real launch; the kernel runs later.
template <class Argument>
cudaError_t launch_kernel(const cudaLaunchConfig_t *config, void (*kernel)(const Argument &),
                          const Argument &argument) {
    return launch(*config, sizeof argument, [=] { kernel(argument); });
}

} // namespace emulator

#define cudaLaunchKernelEx emulator::launch_kernel
