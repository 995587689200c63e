// The CUDA runtime: memory, streams and graphs.
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "tests/emulator/emulator.h"
#include "tests/emulator/ptx/ptx.h"

#define FAILURE cudaErrorUnknown
#define INVALID cudaErrorInvalidValue

struct CUstream_st {};
struct CUevent_st {
    double reached;
};
struct CUgraph_st {
    std::vector<emulator::Task> tasks;
};
struct CUgraphExec_st : CUgraph_st {};

namespace emulator {
namespace {

constexpr size_t PAGE = 4096;
constexpr size_t ALIGNMENT = 256;

struct Block {
    char *pages;
    size_t mapped, size; // a page that is never accessible follows the mapped bytes
    ptx::History *history;

    size_t history_bytes() const {
        return mapped / 4 * sizeof *history;
    }
};

std::map<const char *, Block> blocks;
std::vector<Task> queue;
CUgraph_st *capture;
bool capture_is_void;
cudaError_t sticky = cudaSuccess;
size_t used;
int graphs;
double milliseconds;

size_t capacity() {
    return is_machine("small") ? size_t{640} << 20 : size_t{16} << 30;
}

void protect(int access) {
    for (const auto &[start, block] : blocks) {
        mprotect(block.pages, block.mapped, access);
    }
}

cudaError_t drain() {
    if (capture) {
        void_capture();
        return cudaErrorStreamCaptureUnsupported;
    }
    protect(queue.empty() ? PROT_NONE : PROT_READ | PROT_WRITE);
    for (size_t i = 0; i < queue.size() && sticky == cudaSuccess; i++) {
        queue[i]();
        spend(1);
    }
    queue.clear();
    protect(PROT_NONE);
    return sticky;
}

// Pages that are given back read as zeros, which spares touching those of a large block.
void fill(char *memory, int value, size_t size) {
    if (value != 0 || size < size_t{1} << 20) {
        memset(memory, value, size);
        return;
    }
    size_t head = -reinterpret_cast<uintptr_t>(memory) % PAGE;
    size_t pages = (size - head) / PAGE * PAGE;
    memset(memory, 0, head);
    madvise(memory + head, pages, MADV_DONTNEED);
    memset(memory + head + pages, 0, size - head - pages);
}

std::string setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

} // namespace

bool is_machine(const char *name) {
    static const std::string list = "," + setting("EMULATOR_MACHINE") + ",";
    return list.find("," + std::string(name) + ",") != std::string::npos;
}

void spend(double time) {
    milliseconds += time;
}

void append_to(const char *variable, const std::string &line) {
    const char *path = getenv(variable);
    if (FILE *file = path ? fopen(path, "a") : nullptr) {
        fprintf(file, "%s\n", line.c_str());
        fclose(file);
    }
}

bool is_failing(const char *call) {
    static std::map<std::string, int> counts;
    std::string name = strncmp(call, "__wrap_", 7) == 0 ? call + 7 : call;
    name = name.substr(0, name.find("_v2"));
    int count = ++counts[name];
    if (count == 1) {
        append_to("EMULATOR_CALLS", name);
    }
    auto is_asked = [&](const char *variable) {
        const char *wanted = getenv(variable);
        return wanted &&
               (wanted == name + ":" + std::to_string(count) || (wanted == name && count == 1));
    };
    if (is_asked("EMULATOR_ABORT")) {
        abort();
    }
    while (is_asked("EMULATOR_HANG")) {
        pause();
    }
    return is_asked("EMULATOR_FAIL");
}

bool complain(const char *call, const char *rule) {
    fprintf(stderr, "emulator: %s needs %s\n", call, rule);
    return true;
}

void fault(cudaError_t status, const char *why) {
    if (why && sticky == cudaSuccess) {
        fprintf(stderr, "emulator: %s\n", why);
    }
    sticky = status;
}

bool is_device(const void *pointer, size_t bytes) {
    auto after = blocks.upper_bound(static_cast<const char *>(pointer));
    return after != blocks.begin() && static_cast<const char *>(pointer) + bytes <=
                                          std::prev(after)->first + std::prev(after)->second.size;
}

bool enqueue(cudaStream_t stream, Task task) {
    (capture ? capture->tasks : queue).push_back(std::move(task));
    return stream != nullptr; // the legacy stream cannot be captured, and is never to be used
}

bool enqueue_for_library(cudaStream_t stream, Task task) {
    return enqueue(stream, getenv("EMULATOR_INSTRUCTIONS") ? Task([] {}) : std::move(task));
}

bool is_capturing() {
    return capture != nullptr;
}

bool has_graphs() {
    return graphs > 0;
}

void void_capture() {
    capture_is_void = true;
}

float round_to(float x, int bits) {
    uint32_t word = 0;
    uint32_t dropped = (1u << (23 - bits)) - 1;
    memcpy(&word, &x, sizeof x);
    word = std::isfinite(x) ? (word + (dropped + 1) / 2) & ~dropped : word;
    memcpy(&x, &word, sizeof x);
    return x;
}

} // namespace emulator

using namespace emulator;

ptx::Region ptx::allocation_at(uint64_t address) {
    auto after = blocks.upper_bound(bits_as<const char *>(address));
    if (after == blocks.begin()) {
        return {};
    }
    const auto &[start, block] = *std::prev(after);
    return {const_cast<char *>(start), block.size, block.history};
}

const char *cudaGetErrorString(cudaError_t) {
    return "an error of the emulated device";
}

cudaError_t cudaGetLastError() {
    return sticky;
}

cudaError_t cudaDriverGetVersion(int *version) {
    ENTER();
    *version = is_machine("no-driver") ? 0 : is_machine("old-driver") ? 11040 : CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    ENTER();
    if (is_machine("no-driver") || is_machine("old-driver") || is_machine("no-device")) {
        return is_machine("no-device") ? cudaErrorNoDevice : cudaErrorInsufficientDriver;
    }
    *count = 4;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    ENTER();
    REQUIRE(device >= 0 && device < 4);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    ENTER();
    *properties = {};
    properties->major = 9;
    strcpy(properties->name, "emulated on the CPU");
    // A card with other faults is another card.
    size_t faults =
        std::hash<std::string>{}(setting("EMULATOR_MACHINE") + "|" + setting("EMULATOR_FAIL") +
                                 "|" + setting("EMULATOR_ABORT") + "|" + setting("EMULATOR_HANG"));
    memcpy(properties->uuid.bytes, &faults, sizeof faults);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char *id, int size, int device) {
    ENTER();
    snprintf(id, size, "0000:%02X:00.0", 0x3b + device);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *spare, size_t *total) {
    ENTER();
    *spare = capacity() - used;
    *total = capacity();
    return cudaSuccess;
}

// New memory is full of NaNs, and ends as near to an inaccessible page as its alignment allows.
cudaError_t cudaMalloc(void **memory, size_t size) {
    ENTER();
    if (is_capturing() || sticky != cudaSuccess) {
        return drain();
    }
    if (used + size > capacity()) {
        return cudaErrorMemoryAllocation;
    }
    size_t padded = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t mapped = (padded + PAGE - 1) / PAGE * PAGE;
    char *pages = static_cast<char *>(
        mmap(nullptr, mapped + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(pages != MAP_FAILED);
    char *start = pages + mapped - padded;
    memset(pages, 0xff, std::min(mapped, size_t{1} << 20));
    mprotect(pages, mapped + PAGE, PROT_NONE);
    ASAN_POISON_MEMORY_REGION(pages, start - pages);
    ASAN_POISON_MEMORY_REGION(start + size, padded - size);
    Block &block = blocks[start] = {pages, mapped, size, nullptr};
    block.history =
        static_cast<ptx::History *>(mmap(nullptr, block.history_bytes(), PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    REQUIRE(block.history != MAP_FAILED);
    used += size;
    *memory = start;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    cudaError_t status = drain();
    auto found = blocks.find(static_cast<char *>(memory));
    REQUIRE(!memory || found != blocks.end());
    if (memory) {
        ASAN_UNPOISON_MEMORY_REGION(found->second.pages, found->second.mapped);
        munmap(found->second.pages, found->second.mapped + PAGE);
        munmap(found->second.history, found->second.history_bytes());
        used -= found->second.size;
        blocks.erase(found);
    }
    ENTER();
    return status;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t size, cudaStream_t stream) {
    ENTER();
    REQUIRE(is_device(memory, size));
    REQUIRE(enqueue(stream, [=] { fill(static_cast<char *>(memory), value, size); }));
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    ENTER();
    REQUIRE(is_device(to, size) == (kind != cudaMemcpyDeviceToHost));
    REQUIRE(is_device(from, size) == (kind != cudaMemcpyHostToDevice));
    REQUIRE(kind == cudaMemcpyDeviceToDevice || !is_capturing());
    REQUIRE(enqueue(stream, [=] { memcpy(to, from, size); }));
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    ENTER();
    REQUIRE(flags == cudaStreamNonBlocking);
    if (sticky == cudaSuccess) {
        *stream = new CUstream_st;
    }
    return sticky;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    ENTER();
    *event = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    ENTER();
    REQUIRE(!is_capturing());
    REQUIRE(enqueue(stream, [=] { event->reached = milliseconds; }));
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *elapsed, cudaEvent_t start, cudaEvent_t end) {
    ENTER();
    REQUIRE(queue.empty());
    double scale = is_machine("fast") ? 1e-9 : is_machine("slow") ? 1e5 : 1;
    *elapsed = static_cast<float>((end->reached - start->reached) * scale);
    return cudaSuccess;
}

// A wait that is made to fail drops the work, so that nothing later writes to the host's old
// memory.
cudaError_t cudaStreamSynchronize(cudaStream_t) {
    if (is_failing(__func__)) {
        fault(cudaErrorIllegalAddress, "a failure that was asked for");
    }
    return drain();
}

cudaError_t cudaStreamQuery(cudaStream_t) {
    if (is_failing(__func__)) {
        fault(cudaErrorIllegalAddress, "a failure that was asked for");
    }
    return drain();
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    ENTER();
    REQUIRE(stream && !capture && mode == cudaStreamCaptureModeThreadLocal);
    capture = new CUgraph_st;
    capture_is_void = false;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t *graph) {
    REQUIRE(capture);
    bool failing = is_failing(__func__);
    *graph = capture_is_void || failing ? nullptr : capture;
    if (!*graph) {
        delete capture;
    }
    capture = nullptr;
    return failing ? FAILURE : capture_is_void ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long) {
    ENTER();
    *executable = is_machine("idle-graphs") ? new CUgraphExec_st : new CUgraphExec_st{*graph};
    graphs++;
    append_to("EMULATOR_GRAPHS", std::to_string(graph->tasks.size()));
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
    ENTER();
    for (const Task &task : executable->tasks) {
        REQUIRE(enqueue(stream, task));
    }
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    delete graph;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
    delete executable;
    graphs--;
    return cudaSuccess;
}
