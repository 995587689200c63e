/* Strips on Intel's matrix tiles: four of sums stay in registers while two of each operand pass. */
#include "ops/cpu/bfloat16/strips.h"

/* GCC does not know that a tile's load or store touches memory. */
INLINE void memory_barrier(void) {
    __asm__ volatile("" ::: "memory");
}

static void multiply(Sums s, const Tile *a, const Tile *b, int64_t depth) {
    const int64_t floats = sizeof(float);
    const bool tall = s.rows > LANES;
    memory_barrier();
    _tile_loadd(0, s.start, s.start_down * floats);
    _tile_loadd(1, s.start + LANES, s.start_down * floats);
    if (tall) {
        _tile_loadd(2, s.start + LANES * s.start_down, s.start_down * floats);
        _tile_loadd(3, s.start + LANES * s.start_down + LANES, s.start_down * floats);
    }
    for (int64_t k = 0; k < depth; k += TILE_DEPTH, a += 2, b += 2) {
        _tile_loadd(4, a, sizeof(Vec));
        _tile_stream_loadd(6, b, sizeof(Vec));
        _tile_dpbf16ps(0, 4, 6);
        _tile_stream_loadd(7, b + 1, sizeof(Vec));
        _tile_dpbf16ps(1, 4, 7);
        if (tall) {
            _tile_loadd(5, a + 1, sizeof(Vec));
            _tile_dpbf16ps(2, 5, 6);
            _tile_dpbf16ps(3, 5, 7);
        }
    }
    _tile_stored(0, s.out, s.out_down * floats);
    _tile_stored(1, s.out + LANES, s.out_down * floats);
    if (tall) {
        _tile_stored(2, s.out + LANES * s.out_down, s.out_down * floats);
        _tile_stored(3, s.out + LANES * s.out_down + LANES, s.out_down * floats);
    }
    memory_barrier();
}

static void configure_tiles(void) {
    static const struct {
        uint8_t palette, reserved[15];
        uint16_t row_bytes[16];
        uint8_t rows[16];
    } all_whole = {.palette = 1,
                   .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64},
                   .rows = {16, 16, 16, 16, 16, 16, 16, 16}};
    _tile_loadconfig(&all_whole);
}

static void run(const Product *product, float *scratch) {
    configure_tiles();
    strips_run(&(StripKernel){.group = LANES, .multiply = multiply}, product, scratch);
}

const Multiplier amx_multiplier = {.least = STRIPS_LEAST, .pack = strips_pack, .run = run};
