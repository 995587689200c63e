// An interpreter of PTX, the code that nvcc makes and a driver takes. The 32 lanes of a warp run
// each instruction together, as on a card.
//
// parse.cpp turns a kernel's text into instructions, arithmetic.cpp and memory.cpp give each its
// meaning, and warps.cpp runs them. An instruction that has no meaning here is a fault only when it
// is reached.
#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace ptx {

constexpr int LANES = 32;
constexpr int MOST_WARPS = 8;
constexpr uint32_t ALL_LANES = ~0u;

// What ends a kernel, and with it the device's work.
struct Fault {
    std::string why;
};

template <class To, class From> To bits_as(From from) {
    To to;
    static_assert(sizeof to == sizeof from);
    memcpy(&to, &from, sizeof to);
    return to;
}

// A register of any type, in every lane. Its halves lie apart, so that loops over narrow values
// become vector code. A predicate is 0 or 1.
struct alignas(64) Register {
    uint32_t low[LANES], high[LANES];

    template <class T> T get(int lane) const {
        if constexpr (sizeof(T) == 8) {
            return bits_as<T>(uint64_t{high[lane]} << 32 | low[lane]);
        } else if constexpr (sizeof(T) == 4) {
            return bits_as<T>(low[lane]);
        } else {
            return static_cast<T>(low[lane]);
        }
    }

    template <class T> void set(int lane, T value) {
        if constexpr (sizeof(T) == 8) {
            low[lane] = static_cast<uint32_t>(bits_as<uint64_t>(value));
            high[lane] = static_cast<uint32_t>(bits_as<uint64_t>(value) >> 32);
        } else if constexpr (sizeof(T) == 4) {
            low[lane] = bits_as<uint32_t>(value);
        } else {
            low[lane] = static_cast<uint32_t>(value);
        }
    }
};

inline uint32_t lanes_equal(const uint32_t (&words)[LANES], uint32_t value) {
    uint32_t lanes = 0;
    for (int lane = 0; lane < LANES; lane++) {
        lanes |= uint32_t{words[lane] == value} << lane;
    }
    return lanes;
}

inline void blend(uint32_t (&out)[LANES], const uint32_t (&words)[LANES], uint32_t lanes) {
    if (lanes == ALL_LANES) {
        memcpy(out, words, sizeof out);
        return;
    }
    for (int lane = 0; lane < LANES; lane++) {
        uint32_t taken = 0 - (lanes >> lane & 1);
        out[lane] = (words[lane] & taken) | (out[lane] & ~taken);
    }
}

// Every kernel's first registers.
enum { THREAD_INDEX, BLOCK_INDEX, FIRST_ORDINARY };

enum class Flow { NEXT, BRANCH, SHUFFLE, WARP_BARRIER, BLOCK_BARRIER, EXIT };

struct Instruction;
struct Warp;
using Meaning = void (*)(Warp &, const Instruction &);

struct Instruction {
    Meaning meaning = nullptr;
    Flow flow = Flow::NEXT;
    int operands[6] = {}; // registers, in the order written; constants have them too
    int guard = -1;       // the predicate of "@%p"
    bool negated = false; // "@!%p"
    bool is_wide = false; // its first operand is a register of 64 bits
    int64_t offset = 0;   // of "[%r+4]"; or a branch's target
    std::string_view text;
    int file = 0, line = 0; // of the source
};

// Who last touched a word: see memory.cpp.
struct Touch {
    uint32_t phase;
    uint16_t warp_phase;
    uint8_t warp, lane;
};

struct History {
    Touch write, read;
};

// Memory that a kernel may use, with a history for each word of it unless it is read-only.
struct Region {
    char *start = nullptr;
    size_t size = 0;
    History *history = nullptr;
};

// Shared variable n lies at the address (n + 1) << SHARED_SHIFT, so no overrun reaches the next.
constexpr int SHARED_SHIFT = 16;
constexpr size_t LOCAL_BYTES = 512;

struct SharedVariable {
    std::vector<char> bytes;
    std::vector<History> history;
};

struct Kernel {
    std::string name;
    std::string_view module; // the text that it came from
    std::vector<Instruction> code;
    size_t parameter_bytes = 0;
    std::vector<Register> first_registers; // which hold its constants
    std::vector<Register> registers[MOST_WARPS];
    std::vector<SharedVariable> shared;
    std::deque<std::vector<char>> tables; // the module's own constants in global memory
};

// A phase is the time between two barriers of one block. All have different numbers, which rise.
struct Phases {
    uint32_t now = 1, first_of_block = 1, first_of_launch = 1;
};

struct Launch {
    Kernel &kernel;
    const std::vector<char> &parameters;
    Phases &phases;
};

struct Warp {
    const Launch *launch = nullptr;
    Register *registers = nullptr;
    uint32_t active = 0; // the lanes that run this instruction
    uint8_t index = 0;   // in its block
    uint16_t phase = 0;  // its own barriers so far
    Region recent;       // of global memory
    char local[LANES][LOCAL_BYTES];

    Register &operator[](int operand) const {
        return registers[operand];
    }

    // In the active lanes.
    void assign(int operand, const Register &result, bool is_wide) const {
        blend(registers[operand].low, result.low, active);
        if (is_wide) {
            blend(registers[operand].high, result.high, active);
        }
    }
};

// parse.cpp. The entry of that name.
Kernel parse(std::string_view module, const std::string &entry);
std::string place_of(const Kernel &kernel, const Instruction &instruction);

// arithmetic.cpp and memory.cpp. For an opcode such as "add.s32"; or null.
Meaning arithmetic_meaning(const std::string &opcode);
Meaning memory_meaning(const std::string &opcode);

// warps.cpp. Returns how many instructions its warps executed.
int64_t run_block(const Launch &launch, unsigned block, int warps, bool backwards);

// Left to the runtime: the allocation that holds an address, or an empty region.
Region allocation_at(uint64_t address);

} // namespace ptx
