// Loads and stores. Each is checked for alignment and bounds, and against the history of its words.
//
// Two threads race if both touch a word, one of them writes, and no barrier lies between: none at
// all does between the blocks of a launch. That is judged from the history, so a race is found
// whatever order the threads happened to run in.
#include <algorithm>
#include <unordered_map>

#include "tests/emulator/ptx/ptx.h"

namespace ptx {
namespace {

using Table = std::unordered_map<std::string, Meaning>;

enum Space { GLOBAL, SHARED, PARAMETERS, LOCAL };

constexpr uint8_t SEVERAL_LANES = LANES;

bool comes_before(Touch then, Touch now, const Phases &phases) {
    if (then.phase != now.phase) {
        return then.phase < phases.first_of_launch || then.phase >= phases.first_of_block;
    }
    return then.warp == now.warp && (then.warp_phase != now.warp_phase ||
                                     (then.lane == now.lane && now.lane != SEVERAL_LANES));
}

// Of two reads with nothing between them, any later write must follow both. A warp or block that
// has had its turn writes nothing more before the barrier, so its read can stand for the two.
void note_read(History &word, Touch now, const Phases &phases, Space space) {
    if (space == SHARED && word.write.phase < phases.first_of_block) {
        throw Fault{"a thread read shared memory that its block had not written"};
    }
    if (!comes_before(word.write, now, phases)) {
        throw Fault{"a race: a thread read what another wrote, with no barrier between"};
    }
    if (comes_before(word.read, now, phases)) {
        word.read = now;
    } else if (word.read.phase == now.phase && word.read.warp == now.warp) {
        word.read.lane = SEVERAL_LANES;
    }
}

void note_write(History &word, Touch now, const Phases &phases) {
    if (!comes_before(word.write, now, phases) || !comes_before(word.read, now, phases)) {
        throw Fault{"a race: a thread wrote what another used, with no barrier between"};
    }
    word.write = now;
}

bool holds(const Region &region, uint64_t offset, size_t size) {
    return offset < region.size && size <= region.size - offset;
}

uint64_t offset_in(const Region &region, uint64_t address) {
    return address - reinterpret_cast<uint64_t>(region.start);
}

Region global_region(Kernel &kernel, uint64_t address) {
    for (std::vector<char> &table : kernel.tables) {
        Region region = {table.data(), table.size()};
        if (holds(region, offset_in(region, address), 1)) {
            return region;
        }
    }
    return allocation_at(address);
}

// The region that an address points into, and how far.
template <Space space> std::pair<Region, uint64_t> locate(Warp &warp, int lane, uint64_t address) {
    const Launch &launch = *warp.launch;
    if constexpr (space == GLOBAL) {
        if (!holds(warp.recent, offset_in(warp.recent, address), 1)) {
            warp.recent = global_region(launch.kernel, address);
        }
        return {warp.recent, offset_in(warp.recent, address)};
    } else if constexpr (space == SHARED) {
        size_t index = (static_cast<uint32_t>(address) >> SHARED_SHIFT) - 1;
        if (index >= launch.kernel.shared.size()) {
            return {};
        }
        SharedVariable &variable = launch.kernel.shared[index];
        return {{variable.bytes.data(), variable.bytes.size(), variable.history.data()},
                address % (1 << SHARED_SHIFT)};
    } else if constexpr (space == PARAMETERS) {
        return {{const_cast<char *>(launch.parameters.data()), launch.parameters.size()}, address};
    } else {
        return {{warp.local[lane], LOCAL_BYTES}, address};
    }
}

// A history is kept of whole words, so two threads that write the halves of one seem to race.
template <Space space, size_t size, bool writes>
char *reach(Warp &warp, int lane, uint64_t address) {
    if (address % size != 0) {
        throw Fault{"an address is misaligned"};
    }
    auto [region, offset] = locate<space>(warp, lane, address);
    if (!holds(region, offset, size) || (writes && space == GLOBAL && !region.history)) {
        throw Fault{"a thread went out of bounds"};
    }
    Phases phases = warp.launch->phases;
    if constexpr (space == SHARED) { // each block has its own
        phases.first_of_launch = phases.first_of_block;
    }
    const Touch now = {phases.now, warp.phase, warp.index, static_cast<uint8_t>(lane)};
    for (size_t word = 0; region.history && word < (size + 3) / 4; word++) {
        if constexpr (writes) {
            note_write(region.history[offset / 4 + word], now, phases);
        } else {
            note_read(region.history[offset / 4 + word], now, phases, space);
        }
    }
    return region.start + offset;
}

template <Space space> uint64_t address_in(const Register &base, int lane, int64_t offset) {
    return (space == SHARED ? base.get<uint32_t>(lane) : base.get<uint64_t>(lane)) + offset;
}

// The lanes that have the same address as this one.
template <Space space> uint32_t lanes_like(const Register &base, int lane) {
    uint32_t like = lanes_equal(base.low, base.low[lane]);
    return space == SHARED ? like : like & lanes_equal(base.high, base.high[lane]);
}

template <class T, int count>
void broadcast(Warp &warp, const Instruction &instruction, const char *from) {
    T values[count];
    memcpy(values, from, sizeof values);
    for (int i = 0; i < count; i++) {
        Register result;
        for (int lane = 0; lane < LANES; lane++) {
            result.set(lane, static_cast<int64_t>(values[i]));
        }
        warp.assign(instruction.operands[i], result, instruction.is_wide || sizeof(T) == 8);
    }
}

// "ld {values}, [address]". Lanes often read the same address, which is then checked once.
template <Space space, class T, int count>
[[gnu::flatten]] void load(Warp &warp, const Instruction &instruction) {
    const Register &base = warp[instruction.operands[count]];
    static T values[LANES][count];
    for (uint32_t left = warp.active; left;) {
        const int first = __builtin_ctz(left);
        const uint32_t readers =
            space == LOCAL ? 1u << first : lanes_like<space>(base, first) & left;
        const char *from = reach<space, sizeof values[0], false>(
            warp, readers & (readers - 1) ? SEVERAL_LANES : first,
            address_in<space>(base, first, instruction.offset));
        if (readers == warp.active) {
            broadcast<T, count>(warp, instruction, from);
            return;
        }
        for (uint32_t rest = readers; rest; rest &= rest - 1) {
            memcpy(values[__builtin_ctz(rest)], from, sizeof values[0]);
        }
        left &= ~readers;
    }
    for (int i = 0; i < count; i++) {
        Register result;
        for (int lane = 0; lane < LANES; lane++) {
            result.set(lane, static_cast<int64_t>(values[lane][i]));
        }
        warp.assign(instruction.operands[i], result, instruction.is_wide || sizeof(T) == 8);
    }
}

// "st [address], {values}"
template <Space space, class T, int count>
[[gnu::flatten]] void store(Warp &warp, const Instruction &instruction) {
    T values[count];
    for (uint32_t left = warp.active; left; left &= left - 1) {
        int lane = __builtin_ctz(left);
        for (int i = 0; i < count; i++) {
            values[i] = warp[instruction.operands[1 + i]].get<T>(lane);
        }
        uint64_t address =
            address_in<space>(warp[instruction.operands[0]], lane, instruction.offset);
        memcpy(reach<space, sizeof values, true>(warp, lane, address), values, sizeof values);
    }
}

template <Space space, class T, int count>
void add_access(Table &table, const std::string &suffix) {
    table["ld" + suffix] = load<space, T, count>;
    if constexpr (space != PARAMETERS) {
        table["st" + suffix] = store<space, T, count>;
    }
}

template <Space space> void add_space(Table &table, const std::string &name) {
    add_access<space, uint8_t, 1>(table, name + ".u8");
    add_access<space, uint8_t, 2>(table, name + ".v2.u8");
    add_access<space, uint16_t, 1>(table, name + ".u16");
    add_access<space, int32_t, 1>(table, name + ".s32");
    for (const char *type : {".u32", ".b32", ".f32"}) {
        add_access<space, uint32_t, 1>(table, name + type);
        add_access<space, uint32_t, 2>(table, name + ".v2" + type);
        add_access<space, uint32_t, 4>(table, name + ".v4" + type);
    }
    for (const char *type : {".u64", ".b64", ".f64"}) {
        add_access<space, uint64_t, 1>(table, name + type);
        add_access<space, uint64_t, 2>(table, name + ".v2" + type);
    }
}

Table make_table() {
    Table table;
    add_space<GLOBAL>(table, ".global");
    add_space<SHARED>(table, ".shared");
    add_space<PARAMETERS>(table, ".param");
    add_space<LOCAL>(table, ".local");
    return table;
}

} // namespace

Meaning memory_meaning(const std::string &opcode) {
    static const Table table = make_table();
    auto found = table.find(opcode);
    return found == table.end() ? nullptr : found->second;
}

} // namespace ptx
