// Kernels. The objects that nvcc made for the real module are linked here too, and hand their code
// to these functions in place of the runtime's. So what runs is the PTX that a driver would be
// given.
#include <cxxabi.h>

#include <cstdio>
#include <map>
#include <memory>

#include "tests/emulator/emulator.h"
#include "tests/emulator/ptx/ptx.h"

#define FAILURE cudaErrorLaunchFailure
#define INVALID cudaErrorInvalidConfiguration

namespace emulator {
namespace {

struct Entry {
    std::string_view module;
    std::string symbol;
    std::unique_ptr<ptx::Kernel> kernel; // once it has been launched
};

// By the address of the host's stub. They are registered before this file's globals are made.
std::map<const void *, Entry> &entries() {
    static std::map<const void *, Entry> all;
    return all;
}

// A fat binary holds machine code, and the PTX as plain text unless it was compressed.
std::string_view ptx_in(const void *wrapper) {
    struct Header {
        uint32_t magic;
        uint16_t version, size;
        uint64_t content_size;
    };
    const Header *header = static_cast<const Header *const *>(wrapper)[1];
    std::string_view content(reinterpret_cast<const char *>(header) + header->size,
                             header->content_size);
    content.remove_prefix(std::min(content.rfind("\n.version "), content.size()));
    return content.substr(0, content.find('\0'));
}

// "Gate", from the symbol of "run_grid<(anonymous namespace)::Gate<4>, 26>(...)".
std::string name_of(const std::string &symbol) {
    std::unique_ptr<char, decltype(&free)> whole(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
    std::string name = whole ? whole.get() : symbol;
    name.erase(0, name.find("::") + 2);
    return name.substr(0, name.find_first_of("<,"));
}

// While counting, only so many blocks run. But later kernels branch on what Gather finds.
unsigned blocks_to_run(const ptx::Kernel &kernel, unsigned blocks) {
    const char *most = getenv("EMULATOR_SAMPLE");
    return most && kernel.name != "Gather" ? std::min<unsigned>(blocks, strtoul(most, nullptr, 10))
                                           : blocks;
}

// One from each of `count` equal ranges, at no fixed place in it, since kernels' work has periods.
unsigned block_at(unsigned turn, unsigned count, unsigned blocks) {
    uint64_t first = uint64_t{blocks} * turn / count;
    uint64_t size = uint64_t{blocks} * (turn + 1) / count - first;
    return static_cast<unsigned>(first + (size * (turn * 0x9e3779b9u) >> 32));
}

void run(ptx::Kernel &kernel, const std::vector<char> &parameters, unsigned blocks, int warps) {
    static ptx::Phases phases;
    const bool backwards = getenv("EMULATOR_REVERSE");
    const unsigned count = blocks_to_run(kernel, blocks);
    int64_t executed = 0;
    phases.first_of_launch = ++phases.now;
    try {
        for (unsigned turn = 0; turn < count; turn++) {
            unsigned block = block_at(backwards ? count - 1 - turn : turn, count, blocks);
            executed += ptx::run_block({kernel, parameters, phases}, block, warps, backwards);
        }
    } catch (const ptx::Fault &found) {
        fault(cudaErrorLaunchFailure, ("in " + kernel.name + ", " + found.why).c_str());
    }
    append_to("EMULATOR_INSTRUCTIONS",
              kernel.name + " " + std::to_string(executed * blocks / std::max(count, 1u)));
}

bool is_ready(Entry &entry) {
    try {
        if (!entry.kernel) {
            entry.kernel = std::make_unique<ptx::Kernel>(ptx::parse(entry.module, entry.symbol));
            entry.kernel->name = name_of(entry.symbol);
        }
    } catch (const ptx::Fault &found) {
        fprintf(stderr, "emulator: %s\n", found.why.c_str());
    }
    return entry.kernel != nullptr;
}

// The parameters are copied now, as in a real launch; the kernel runs later.
cudaError_t launch(const cudaLaunchConfig_t &config, Entry &entry, const char *argument) {
    const dim3 grid = config.gridDim;
    const dim3 block = config.blockDim;
    ENTER();
    REQUIRE(is_ready(entry));
    ptx::Kernel &kernel = *entry.kernel;
    const int warps = static_cast<int>(block.x / ptx::LANES);
    REQUIRE(kernel.parameter_bytes <= 32764 && grid.x >= 1 && grid.x <= INT32_MAX && warps >= 1);
    REQUIRE(grid.y * grid.z * block.y * block.z == 1 && block.x % ptx::LANES == 0 &&
            warps <= ptx::MOST_WARPS && config.dynamicSmemBytes == 0); // all that is emulated
    const std::vector<char> parameters(argument, argument + kernel.parameter_bytes);
    REQUIRE(enqueue(config.stream, [=, &kernel] { run(kernel, parameters, grid.x, warps); }));
    return cudaSuccess;
}

} // namespace
} // namespace emulator

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *stub,
                                void **arguments) {
    return emulator::launch(*config, emulator::entries().at(stub),
                            static_cast<const char *>(arguments[0]));
}

extern "C" {

void *__cudaRegisterFatBinary(void *wrapper) {
    return wrapper;
}

void __cudaRegisterFunction(void *wrapper, const void *stub, const char *symbol) {
    emulator::entries()[stub] = {emulator::ptx_in(wrapper), symbol, nullptr};
}

void __cudaRegisterFatBinaryEnd() {
}
void __cudaUnregisterFatBinary() {
}

// Each stub names these, for launches with <<< >>>, of which there are none.
#define NEVER_CALLED(name)                                                                         \
    void name() {                                                                                  \
        abort();                                                                                   \
    }
NEVER_CALLED(__cudaInitModule)
NEVER_CALLED(__cudaPopCallConfiguration)
NEVER_CALLED(__cudaGetKernel)
NEVER_CALLED(__cudaLaunchKernel)
}

cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t) {
    abort();
}
