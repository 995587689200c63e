// Runs a block: each warp as far as the next barrier, in turn. When a warp's lanes part at a
// branch, those that are furthest back run first, so that they join the others again as soon as
// they can.
#include <algorithm>

#include "tests/emulator/ptx/ptx.h"

namespace ptx {
namespace {

// Lanes that are at the same instruction.
struct Path {
    int64_t at;
    uint32_t lanes;
    bool waits = false; // for the rest of the warp, at a shuffle or a barrier
};

class Runner {
  public:
    int64_t executed = 0;

    void start(const Launch &launch, unsigned block, int index, std::vector<Register> &registers) {
        if (registers.empty()) {
            registers = launch.kernel.first_registers;
        }
        warp.launch = &launch;
        warp.registers = registers.data();
        warp.index = static_cast<uint8_t>(index);
        warp.phase = 0;
        warp.recent = {};
        for (int lane = 0; lane < LANES; lane++) {
            warp[THREAD_INDEX].set(lane, index * LANES + lane);
            warp[BLOCK_INDEX].set(lane, block);
        }
        path = {0, ALL_LANES};
        others.clear();
        executed = 0;
    }

    // Returns the barrier that it stopped at, or null at its end.
    const Instruction *run() {
        const Kernel &kernel = warp.launch->kernel;
        try {
            for (;;) {
                const Instruction &instruction = kernel.code[path.at];
                if (instruction.flow > Flow::BRANCH && path.lanes != ALL_LANES) {
                    path.waits = true;
                } else if (instruction.flow == Flow::EXIT) {
                    return nullptr;
                } else {
                    step(instruction);
                    if (instruction.flow == Flow::BLOCK_BARRIER) {
                        return &instruction;
                    }
                }
                if (!others.empty()) {
                    choose_path();
                }
            }
        } catch (const Fault &fault) {
            throw Fault{fault.why + " (" + place_of(kernel, kernel.code[path.at]) + ")"};
        }
    }

  private:
    Warp warp;
    Path path{};
    std::vector<Path> others;

    void step(const Instruction &instruction) {
        executed++;
        warp.active = path.lanes;
        if (instruction.guard >= 0) {
            warp.active &= lanes_equal(warp[instruction.guard].low, !instruction.negated);
        }
        if (instruction.flow > Flow::BRANCH && warp.active != ALL_LANES) {
            throw Fault{"some threads missed a shuffle or a barrier"};
        }
        if (instruction.flow == Flow::BRANCH) {
            branch(instruction.offset);
            return;
        }
        if (instruction.flow == Flow::WARP_BARRIER) {
            warp.phase++;
        } else if (instruction.flow != Flow::BLOCK_BARRIER && warp.active) {
            if (!instruction.meaning) {
                throw Fault{"the emulator does not know this instruction"};
            }
            instruction.meaning(warp, instruction);
        }
        path.at++;
    }

    void branch(int64_t target) {
        if (warp.active == path.lanes) {
            path.at = target;
            return;
        }
        if (warp.active) {
            others.push_back({target, warp.active});
        }
        path = {path.at + 1, path.lanes & ~warp.active};
    }

    void choose_path() {
        for (size_t i = 0; i < others.size();) {
            Path &other = others[i];
            if (other.at == path.at) {
                path = {path.at, path.lanes | other.lanes};
                others.erase(others.begin() + static_cast<long>(i));
                continue;
            }
            if (!other.waits && (path.waits || other.at < path.at)) {
                std::swap(path, other);
            }
            i++;
        }
        if (path.waits) {
            throw Fault{"some threads missed a shuffle or a barrier"};
        }
    }
};

} // namespace

// Warps that end without a barrier all use the same registers, which then stay in the cache.
int64_t run_block(const Launch &launch, unsigned block, int warps, bool backwards) {
    static std::vector<Runner> runners(MOST_WARPS);
    launch.phases.first_of_block = ++launch.phases.now;
    const Instruction *barrier = nullptr;
    for (bool is_first = true; is_first || barrier; is_first = false) {
        for (int turn = 0; turn < warps; turn++) {
            if (is_first) {
                runners[turn].start(launch, block, backwards ? warps - 1 - turn : turn,
                                    launch.kernel.registers[barrier ? turn : 0]);
            }
            const Instruction *reached = runners[turn].run();
            if (turn > 0 && reached != barrier) {
                throw Fault{"some warps missed a barrier"};
            }
            barrier = reached;
        }
        launch.phases.now++;
    }
    int64_t executed = 0;
    for (int turn = 0; turn < warps; turn++) {
        executed += runners[turn].executed;
    }
    return executed;
}

} // namespace ptx
