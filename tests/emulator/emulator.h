// A GPU on the CPU, for running ops/cuda/ unchanged where there is none. docs/gpu.md says what it
// can and cannot show.
//
// Work is queued and runs only when the host waits, and device memory can be touched only then.
// A broken precondition is printed and fails the call. The environment steers it:
//   EMULATOR_FAIL=CALL[:N]  the Nth call of that name in each process fails
//   EMULATOR_ABORT=CALL[:N] it aborts the process
//   EMULATOR_HANG=CALL[:N]  it never returns
//   EMULATOR_CALLS=FILE     the name of each kind of call is appended there
//   EMULATOR_GRAPHS=FILE    the number of launches in each graph is appended there
//   EMULATOR_MACHINE=       a list, with commas, of: no-driver, old-driver, no-device, small,
//                           other-cudnn (for another CUDA), mixed-cudnn (of two versions),
//                           no-capture, idle-graphs (launches do nothing), miscalculating,
//                           miscalculating-tf32, miscalculating-persistent,
//                           miscalculating-inference (in large batches), no-persistent (cuDNN
//                           refuses that LSTM),
//                           fast, slow or slow-persistent (as events tell it), and mute (NCCL
//                           never connects)
//   EMULATOR_REVERSE=1      blocks and warps run last to first
//   EMULATOR_INSTRUCTIONS=FILE  each launch's kernel, and how many instructions its warps executed,
//                           are appended there. The libraries then compute nothing.
//   EMULATOR_SAMPLE=N       to count sooner, a launch runs only N blocks, and the count is scaled
//   up
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>

namespace emulator {

using Task = std::function<void()>;

bool is_failing(const char *call);
bool is_machine(const char *name);
bool complain(const char *call, const char *rule);
bool is_device(const void *pointer, size_t bytes);

// Adds a line to the file that a variable of the environment names, if it is set.
void append_to(const char *variable, const std::string &line);

// Runs later, or becomes part of the graph that is being captured.
bool enqueue(cudaStream_t stream, Task task);
bool enqueue_for_library(cudaStream_t stream, Task task);
bool is_capturing();
void void_capture();
bool has_graphs();

// Ends the device's work, as a fault in a kernel does.
void fault(cudaError_t status, const char *why);

// What events measure: each piece of work takes a millisecond, and this adds to it.
void spend(double milliseconds);

// To the bits of tf32's or bf16's fraction; 23 leaves x as it is.
float round_to(float x, int bits);

} // namespace emulator

// The head of a stand-in, and its preconditions. Each file defines FAILURE and INVALID.
#define ENTER()                                                                                    \
    if (emulator::is_failing(__func__))                                                            \
    return FAILURE
#define REQUIRE(rule)                                                                              \
    if (!(rule) && emulator::complain(__func__, #rule))                                            \
    return INVALID
