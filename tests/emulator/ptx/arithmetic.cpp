// What the instructions that touch only registers mean, by NVIDIA's "Parallel Thread Execution
// ISA". Approximate ones, such as ex2, are exact here.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <unordered_map>
#include <utility>

#include "tests/emulator/ptx/ptx.h"

namespace ptx {
namespace {

using Table = std::unordered_map<std::string, Meaning>;

template <class Out, class... In, size_t... I>
void apply(Warp &warp, const Instruction &instruction, Out (*function)(In...),
           std::index_sequence<I...>) {
    Register result;
    const Register *const in[] = {&warp[instruction.operands[I + 1]]...};
    for (int lane = 0; lane < LANES; lane++) {
        result.set(lane, function(in[I]->template get<In>(lane)...));
    }
    warp.assign(instruction.operands[0], result, sizeof(Out) == 8);
}

template <class Out, class... In> constexpr auto inputs_of(Out (*)(In...)) {
    return std::index_sequence_for<In...>{};
}

// The instruction that does in each lane what a plain function does. Idle lanes hold anything, and
// run it too, so no function may trap.
template <auto function>
[[gnu::flatten]] void each_lane(Warp &warp, const Instruction &instruction) {
    apply(warp, instruction, function, inputs_of(function));
}

// clang-format off
template <class T> constexpr int BITS = 8 * sizeof(T);
template <class T> T same(T a) { return a; }
template <class T> T sum(T a, T b) { return a + b; }
template <class T> T difference(T a, T b) { return a - b; }
template <class T> T product(T a, T b) { return a * b; }
template <class T> T product_plus(T a, T b, T c) { return a * b + c; }
template <class T, class Wide> Wide wide_product(T a, T b) { return Wide{a} * b; }
template <class T, class Wide> Wide wide_product_plus(T a, T b, Wide c) { return Wide{a} * b + c; }
template <class T, class Wide> T high_product(T a, T b) { return Wide{a} * b >> BITS<T>; }
template <class T> T quotient(T a, T b) { return b == 0 || (std::is_signed_v<T> && b == T(-1)) ? a * b : a / b; }
template <class T> T remainder(T a, T b) { return a - quotient(a, b) * b; }
template <class T> T negative(T a) { return -a; }
template <class T> T absolute(T a) { return std::abs(a); }
template <class T> T least(T a, T b) { return b < a || std::isnan(a) ? b : a; }
template <class T> T greatest(T a, T b) { return b > a || std::isnan(a) ? b : a; }
template <class T> T selected(T a, T b, uint32_t first) { return first ? a : b; }

template <class T> T both(T a, T b) { return a & b; }
template <class T> T either(T a, T b) { return a | b; }
template <class T> T just_one(T a, T b) { return a ^ b; }
template <class T> T complement(T a) { return ~a; }
template <class T> T shifted_left(T a, uint32_t n) { return n < BITS<T> ? a << n : 0; }
template <class T> T shifted_right(T a, uint32_t n) { return n < BITS<T> ? a >> n : a >> (BITS<T> - 1) >> 1; }
uint32_t truth(uint32_t a) { return a & 1; }
uint32_t untruth(uint32_t a) { return ~a & 1; }
uint32_t field(uint32_t at, uint32_t n) { return shifted_left(shifted_left(1u, n) - 1, at); }
uint32_t extracted(uint32_t a, uint32_t at, uint32_t n) { return shifted_right(a & field(at, n), at); }
uint32_t inserted(uint32_t a, uint32_t b, uint32_t at, uint32_t n) { return (b & ~field(at, n)) | (shifted_left(a, at) & field(at, n)); }
uint64_t packed(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

template <class T> T ratio(T a, T b) { return a / b; }
template <class T> T reciprocal(T a) { return 1 / a; }
template <class T> T fused(T a, T b, T c) { return std::fma(a, b, c); }
template <class T> T root(T a) { return std::sqrt(a); }
template <class T> T inverse_root(T a) { return 1 / std::sqrt(a); }
template <class T> T with_sign(T sign, T a) { return std::copysign(a, sign); }
template <class T> T nearest(T a) { return std::nearbyint(a); }
template <class T> T truncated(T a) { return std::trunc(a); }
float power_of_two(float a) { return std::exp2(a); }
float logarithm(float a) { return std::log2(a); }
float saturated(float a) { return a > 0 ? std::min(a, 1.0f) : 0; }
template <class To, class From> To converted(From a) { return static_cast<To>(a); }
template <class T, class Test> uint32_t holds(T a, T b) { return Test{}(a, b); }
template <class T, class Test> uint32_t fails(T a, T b) { return !Test{}(a, b); }
template <class T> uint32_t differs(T a, T b) { return a < b || a > b; }
template <class T> uint32_t is_alike(T a, T b) { return !differs(a, b); }
template <class T> uint32_t has_nan(T a, T b) { return std::isunordered(a, b); }
template <class T> uint32_t has_no_nan(T a, T b) { return !std::isunordered(a, b); }
// clang-format on

// These two round towards minus infinity and towards zero: expf and logf use them.
float fused_down(float a, float b, float c) {
    double exact = double{a} * b + c;
    auto near = static_cast<float>(exact);
    return bits_as<float>(bits_as<int32_t>(near) - (near > exact ? (near > 0 ? 1 : -1) : 0));
}

float sum_towards_zero(float a, float b) {
    double exact = double{a} + b;
    auto near = static_cast<float>(exact);
    return bits_as<float>(bits_as<int32_t>(near) - (std::abs(near) > std::abs(exact) ? 1 : 0));
}

template <class To, class From, From (*round)(From)> To to_integer(From a) {
    using Limits = std::numeric_limits<To>;
    From whole = std::isnan(a) ? 0 : round(a);
    if (whole >= static_cast<From>(Limits::max())) {
        return Limits::max();
    }
    return whole <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(whole);
}

void unpack(Warp &warp, const Instruction &instruction) {
    Register halves = warp[instruction.operands[2]];
    warp.assign(instruction.operands[0], halves, false);
    std::copy_n(halves.high, LANES, halves.low);
    warp.assign(instruction.operands[1], halves, false);
}

// "shfl value|found, a, b, bounds, members", for whole warps only.
template <bool is_butterfly> void shuffle(Warp &warp, const Instruction &instruction) {
    const int *operands = instruction.operands;
    const Register from = warp[operands[2]];
    if (warp[operands[4]].low[0] != LANES - 1 || warp[operands[5]].low[0] != ALL_LANES) {
        throw Fault{"only whole warps can shuffle here"};
    }
    for (int lane = 0; lane < LANES; lane++) {
        uint32_t source = warp[operands[3]].low[lane] ^ (is_butterfly ? lane : 0);
        warp[operands[0]].low[lane] = from.low[source % LANES];
        warp[operands[1]].low[lane] = 1;
    }
}

void trap(Warp &, const Instruction &) {
    throw Fault{"a kernel trapped"};
}

template <class T> void add_common(Table &table, const std::string &type) {
    table["mov." + type] = each_lane<same<T>>;
    table["selp." + type] = each_lane<selected<T>>;
    table["add." + type] = each_lane<sum<T>>;
    table["sub." + type] = each_lane<difference<T>>;
    table["neg." + type] = each_lane<negative<T>>;
    table["min." + type] = each_lane<least<T>>;
    table["max." + type] = each_lane<greatest<T>>;
    table["setp.eq." + type] = each_lane<holds<T, std::equal_to<T>>>;
    table["setp.ne." + type] = each_lane<differs<T>>;
    table["setp.lt." + type] = each_lane<holds<T, std::less<T>>>;
    table["setp.le." + type] = each_lane<holds<T, std::less_equal<T>>>;
    table["setp.gt." + type] = each_lane<holds<T, std::greater<T>>>;
    table["setp.ge." + type] = each_lane<holds<T, std::greater_equal<T>>>;
    table["cvt.f32." + type] = each_lane<converted<float, T>>;
    table["cvt.f64." + type] = each_lane<converted<double, T>>;
    if constexpr (std::is_signed_v<T>) {
        table["abs." + type] = each_lane<absolute<T>>;
    }
}

template <class T> void add_integer(Table &table, const std::string &type) {
    add_common<T>(table, type);
    table["mul.lo." + type] = each_lane<product<T>>;
    table["mad.lo." + type] = each_lane<product_plus<T>>;
    table["div." + type] = each_lane<quotient<T>>;
    table["rem." + type] = each_lane<remainder<T>>;
    table["shr." + type] = each_lane<shifted_right<T>>;
    table["cvt.u16." + type] = table["cvt.s16." + type] = each_lane<converted<uint16_t, T>>;
    table["cvt.u32." + type] = table["cvt.s32." + type] = each_lane<converted<uint32_t, T>>;
    table["cvt.u64." + type] = table["cvt.s64." + type] = each_lane<converted<uint64_t, T>>;
}

template <class T, class Wide> void add_widening(Table &table, const std::string &type) {
    table["mul.hi." + type] = each_lane<high_product<T, Wide>>;
    table["mul.wide." + type] = each_lane<wide_product<T, Wide>>;
    table["mad.wide." + type] = each_lane<wide_product_plus<T, Wide>>;
}

template <class T> void add_bits(Table &table, const std::string &type) {
    add_common<T>(table, type);
    table["and." + type] = each_lane<both<T>>;
    table["or." + type] = each_lane<either<T>>;
    table["xor." + type] = each_lane<just_one<T>>;
    table["not." + type] = each_lane<complement<T>>;
    table["shl." + type] = each_lane<shifted_left<T>>;
}

// A comparison that ends in "u" also holds for a NaN.
template <class T> void add_real(Table &table, const std::string &type) {
    add_common<T>(table, type);
    table["mul." + type] = each_lane<product<T>>;
    table["fma." + type] = each_lane<fused<T>>;
    table["div." + type] = each_lane<ratio<T>>;
    table["rcp." + type] = each_lane<reciprocal<T>>;
    table["sqrt." + type] = each_lane<root<T>>;
    table["rsqrt." + type] = each_lane<inverse_root<T>>;
    table["copysign." + type] = each_lane<with_sign<T>>;
    table["setp.equ." + type] = each_lane<is_alike<T>>;
    table["setp.neu." + type] = each_lane<fails<T, std::equal_to<T>>>;
    table["setp.ltu." + type] = each_lane<fails<T, std::greater_equal<T>>>;
    table["setp.leu." + type] = each_lane<fails<T, std::greater<T>>>;
    table["setp.gtu." + type] = each_lane<fails<T, std::less_equal<T>>>;
    table["setp.geu." + type] = each_lane<fails<T, std::less<T>>>;
    table["setp.nan." + type] = each_lane<has_nan<T>>;
    table["setp.num." + type] = each_lane<has_no_nan<T>>;
    table["cvt.rni." + type + "." + type] = each_lane<nearest<T>>;
    table["cvt.rzi." + type + "." + type] = each_lane<truncated<T>>;
    table["cvt.rni.s32." + type] = each_lane<to_integer<int32_t, T, nearest>>;
    table["cvt.rzi.s32." + type] = each_lane<to_integer<int32_t, T, truncated>>;
    table["cvt.rzi.u32." + type] = each_lane<to_integer<uint32_t, T, truncated>>;
}

Table make_table() {
    Table table = {
        {"mov.pred", each_lane<truth>},
        {"not.pred", each_lane<untruth>},
        {"and.pred", each_lane<both<uint32_t>>},
        {"or.pred", each_lane<either<uint32_t>>},
        {"xor.pred", each_lane<just_one<uint32_t>>},
        {"bfe.u32", each_lane<extracted>},
        {"bfi.b32", each_lane<inserted>},
        {"pack", each_lane<packed>},
        {"unpack", unpack},
        {"cvta.global.u64", each_lane<same<uint64_t>>},
        {"ex2.f32", each_lane<power_of_two>},
        {"lg2.f32", each_lane<logarithm>},
        {"cvt.sat.f32.f32", each_lane<saturated>},
        {"fma.rm.f32", each_lane<fused_down>},
        {"add.rz.f32", each_lane<sum_towards_zero>},
        {"shfl.sync.bfly.b32", shuffle<true>},
        {"shfl.sync.idx.b32", shuffle<false>},
        {"trap", trap},
    };
    add_integer<int16_t>(table, "s16");
    add_integer<int32_t>(table, "s32");
    add_integer<int64_t>(table, "s64");
    add_integer<uint16_t>(table, "u16");
    add_integer<uint32_t>(table, "u32");
    add_integer<uint64_t>(table, "u64");
    add_widening<uint16_t, uint32_t>(table, "u16");
    add_widening<int32_t, int64_t>(table, "s32");
    add_widening<uint32_t, uint64_t>(table, "u32");
    add_bits<uint16_t>(table, "b16");
    add_bits<uint32_t>(table, "b32");
    add_bits<uint64_t>(table, "b64");
    add_real<float>(table, "f32");
    add_real<double>(table, "f64");
    return table;
}

} // namespace

Meaning arithmetic_meaning(const std::string &opcode) {
    static const Table table = make_table();
    auto found = table.find(opcode);
    return found == table.end() ? nullptr : found->second;
}

} // namespace ptx
