// Runs a kernel a block at a time, and each warp of it as far as the next barrier. Each lane has a
// stack of its own, so that it can pause there or at a shuffle.
#include <cstdlib>

#include "tests/emulator/emulator.h"

uint3 threadIdx, blockIdx;

// Saves the registers that a call must keep, and goes on from where `to` was saved. swapcontext()
// would do, but makes a system call each time, and a self-test switches a billion times.
extern "C" void switch_stack(void **from, void *to);
asm(".text\n.type switch_stack, @function\nswitch_stack:\n"
    "push %rbp\npush %rbx\npush %r12\npush %r13\npush %r14\npush %r15\n"
    "mov %rsp, (%rdi)\nmov %rsi, %rsp\n"
    "pop %r15\npop %r14\npop %r13\npop %r12\npop %rbx\npop %rbp\nret\n");

namespace emulator {
namespace {

constexpr int WARP = 32;
constexpr int MOST_THREADS = 256;
constexpr int STACK_WORDS = 1 << 13;
constexpr int SAVED_REGISTERS = 6;

enum Pause { AT_SHUFFLE, AT_BARRIER, FINISHED, DIVERGED };

struct Lane {
    void *saved;
    int shuffles;
    float offered[2]; // in turn, so that a lane which runs ahead spoils nothing
};

struct Stack {
    alignas(16) void *words[STACK_WORDS];
    char stagger[320]; // or the tops of all stacks would share a few sets of the cache
};

Lane lanes[MOST_THREADS];
Stack stacks[MOST_THREADS];
Lane *running;
void *scheduler;
const Task *body;
const bool reverse = getenv("EMULATOR_REVERSE"); // NOLINT(cert-err58-cpp)

// The warp that is running.
unsigned first_thread, turn_in_warp;
Pause warp_pause;

unsigned in_order(unsigned turn, unsigned count) {
    return reverse ? count - 1 - turn : turn;
}

void enter_lane(void **from) {
    threadIdx.x = first_thread + in_order(turn_in_warp, WARP);
    running = &lanes[threadIdx.x];
    switch_stack(from, running->saved);
}

// Goes straight to the next lane, which paused at the same place, so that returns are predicted.
void pause_lane(Pause pause) {
    warp_pause = turn_in_warp == 0 || pause == warp_pause ? pause : DIVERGED;
    turn_in_warp = (turn_in_warp + 1) % WARP;
    if (turn_in_warp == 0 && warp_pause != AT_SHUFFLE) {
        switch_stack(&running->saved, scheduler);
    } else {
        enter_lane(&running->saved);
    }
}

void run_lane() {
    for (;;) {
        (*body)();
        running->shuffles = 0;
        pause_lane(FINISHED);
    }
}

void reset_lanes() {
    for (int i = 0; i < MOST_THREADS; i++) {
        stacks[i].words[STACK_WORDS - 2] = reinterpret_cast<void *>(run_lane);
        lanes[i].saved = &stacks[i].words[STACK_WORDS - 2 - SAVED_REGISTERS];
    }
}

bool run_block(unsigned warps) {
    Pause common = AT_BARRIER;
    while (common == AT_BARRIER) {
        for (unsigned turn = 0; turn < warps; turn++) {
            first_thread = in_order(turn, warps) * WARP;
            enter_lane(&scheduler);
            common = turn == 0 || warp_pause == common ? warp_pause : DIVERGED;
        }
    }
    return common == FINISHED;
}

void run_blocks(unsigned blocks, unsigned threads, const Task &thread) {
    body = &thread;
    if (!lanes[0].saved) {
        reset_lanes();
    }
    for (unsigned turn = 0; turn < blocks; turn++) {
        blockIdx = {in_order(turn, blocks), 0, 0};
        if (!run_block(threads / WARP)) {
            fault(cudaErrorLaunchFailure, "some threads missed a shuffle or a barrier");
            return;
        }
    }
}

} // namespace

#define FAILURE cudaErrorLaunchFailure
#define INVALID cudaErrorInvalidConfiguration

cudaError_t launch(const cudaLaunchConfig_t &config, size_t parameter_bytes, const Task &thread) {
    const dim3 grid = config.gridDim;
    const dim3 block = config.blockDim;
    ENTER();
    REQUIRE(parameter_bytes <= 32764 && grid.x >= 1 && grid.x <= INT32_MAX && block.x >= 1);
    REQUIRE(grid.y * grid.z * block.y * block.z == 1 && block.x % WARP == 0 &&
            block.x <= MOST_THREADS && config.dynamicSmemBytes == 0); // all that is emulated
    REQUIRE(enqueue(config.stream, [=] { run_blocks(grid.x, block.x, thread); }));
    return cudaSuccess;
}

} // namespace emulator

float __shfl_xor_sync(unsigned mask, float value, int distance) {
    using namespace emulator;
    Lane *own = running;
    int turn = own->shuffles++ % 2;
    if (mask != ~0u) {
        fault(cudaErrorNotSupported, "only whole warps can shuffle here");
    }
    own->offered[turn] = value;
    pause_lane(AT_SHUFFLE);
    return lanes[(own - lanes) ^ distance].offered[turn];
}

void __syncwarp() {
    emulator::pause_lane(emulator::AT_SHUFFLE);
}

void __syncthreads() {
    emulator::pause_lane(emulator::AT_BARRIER);
}

void __trap() {
    emulator::fault(cudaErrorLaunchFailure, "a kernel trapped");
}
