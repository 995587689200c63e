/* The files of this folder are compiled once for each instruction set, which VARIANT names. */
#pragma once

#include "base/macros.h"
#include "ops/cpu/cpu.h"
#include "ops/cpu/kernels/vector.h"

#define JOIN_EXPANDED(name, variant) name##_##variant
#define JOIN(name, variant) JOIN_EXPANDED(name, variant)
#define VARIANT_OF(name) JOIN(name, VARIANT)

/* The head of an op's kernel; its arguments are `a`. */
#define KERNEL(name, Args)                                                                         \
    void VARIANT_OF(cpu_##name)(__attribute__((unused)) Stream * stream, const Args *a)

#define DECLARE_KERNEL(name, Args) KERNEL(name, Args);
OPS_LIST(DECLARE_KERNEL)

int64_t VARIANT_OF(cpu_lstm_packed_size)(Stream *stream, int64_t width);
int64_t VARIANT_OF(cpu_lstm_reserve_size)(Stream *stream, int64_t steps, int64_t windows,
                                          int64_t width, bool training);

#define epilogue_run VARIANT_OF(epilogue_run)
void epilogue_run(Stream *stream, const Tensor *out, const Epilogue *a);

/* Calls an INLINE function whose last argument is a row's width. It is compiled once more for the
 * default width, where a row is so short that its loops would cost as much as its arithmetic. */
#define BY_WIDTH(width, function, ...)                                                             \
    ((width) == 32 ? function(__VA_ARGS__, 32) : function(__VA_ARGS__, width))

#define DATA(member) tensor_floats(&a->member)

INLINE Clock *clock_of(const Tensor *clock) {
    return (Clock *)tensor_integers(clock);
}
