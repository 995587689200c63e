/* Products in bfloat16 with float32 sums, on Intel's matrix tiles. A tile is 16 vectors. For the
 * operands a lane holds a pair of neighbours in depth, so a tile is 16 rows of a, or 16 columns of
 * b, by 32 of depth. Four tiles of sums stay in registers while two of each operand pass. */
#include "base/macros.h"
#include "ops/cpu/kernels/vector.h"
#include "ops/cpu/product.h"

enum {
    TILE_DEPTH = 2 * LANES,
    STRIP = 2 * LANES, /* the rows, and the columns, of the sums in registers */
    BLOCK_DEPTH = 512,
    BLOCK_COLUMNS = 512,
};

typedef struct Tile {
    float vectors[LANES][LANES];
} Tile;

_Static_assert((BLOCK_COLUMNS + STRIP) * BLOCK_DEPTH / 2 <= PRODUCT_SCRATCH_FLOATS,
               "a stream's scratch memory holds a block of b and a strip of a");

/* GCC does not know that a tile's load or store touches memory. */
INLINE void memory_barrier(void) {
    __asm__ volatile("" ::: "memory");
}

INLINE Vec load_up_to(const float *from, int64_t count) {
    return count >= LANES ? vec_load(from, LANES) : vec_load(from, (int)MAX(count, 0));
}

INLINE Vec round_run(const float *from, int64_t count) {
    return (Vec)_mm512_cvtne2ps_pbh(load_up_to(from + LANES, count - LANES),
                                    load_up_to(from, count));
}

INLINE Vec round_pairs(Vec first, Vec second) {
    VecI lane = vec_lane_numbers();
    __m512i zip = (__m512i)(lane | (lane + LANES) << 16);
    return (Vec)_mm512_permutexvar_epi16(zip, (__m512i)_mm512_cvtne2ps_pbh(second, first));
}

/* The corner of x[lines, depth], padded with zeros: a vector for each line, as a is read, or else
 * for each pair in depth, as b is. */
INLINE void pack_tile(Tile *tile, Matrix x, int64_t lines, int64_t depth, const bool by_line) {
    Vec square[LANES];
    bool read_by_line = x.across == 1;
    if (read_by_line) {
        UNROLL for (int64_t i = 0; i < LANES; i++) {
            square[i] = round_run(x.data + i * x.down, i < lines ? depth : 0);
        }
    } else {
        UNROLL for (int64_t i = 0; i < LANES; i++) {
            const float *pair = x.data + 2 * i * x.across;
            square[i] = round_pairs(load_up_to(pair, 2 * i < depth ? lines : 0),
                                    load_up_to(pair + x.across, 2 * i + 1 < depth ? lines : 0));
        }
    }
    if (read_by_line != by_line) {
        vec_transpose(square);
    }
    UNROLL for (int i = 0; i < LANES; i++) {
        vec_store(tile->vectors[i], square[i], LANES);
    }
}

/* Two tiles side by side for each 32 of depth. */
INLINE void pack_strip(Tile *tiles, Matrix x, int64_t lines, int64_t depth, const bool by_line) {
    for (int64_t k = 0; k < depth; k += TILE_DEPTH) {
        for (int64_t line = 0; line < STRIP; line += LANES, tiles++) {
            Matrix corner = {x.data + line * x.down + k * x.across, x.down, x.across};
            if (lines - line >= LANES && depth - k >= TILE_DEPTH) {
                pack_tile(tiles, corner, LANES, TILE_DEPTH, by_line);
            } else if (line < lines || !by_line) {
                pack_tile(tiles, corner, lines - line, depth - k, by_line);
            }
        }
    }
}

INLINE int64_t strip_tiles(int64_t depth) {
    return 2 * CEIL_DIV(depth, TILE_DEPTH);
}

static void pack(float *packed, Matrix b, int64_t depth, int64_t columns) {
    Tile *strip = (Tile *)packed;
    for (int64_t column = 0; column < columns; column += STRIP, strip += strip_tiles(depth)) {
        Matrix lines = {b.data + column * b.across, b.across, b.down};
        pack_strip(strip, lines, columns - column, depth, false);
    }
}

/* 16 or 32 rows of 32 sums. */
typedef struct Sums {
    float *out;
    const float *start;
    int64_t out_down, start_down, rows;
} Sums;

INLINE void multiply_strips(Sums s, const Tile *a, const Tile *b, int64_t depth) {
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

/* Tiles are loaded and stored whole, so sums at the result's edge are taken in a copy. */
static void multiply_edge(Sums s, int64_t columns, const Tile *a, const Tile *b, int64_t depth) {
    _Alignas(Vec) float copy[STRIP][STRIP] = {0};
    for (int64_t r = 0; r < s.rows; r++) {
        memcpy(copy[r], s.start + r * s.start_down, (size_t)columns * sizeof(float));
    }
    Sums whole = {
        .out = *copy, .start = *copy, .out_down = STRIP, .start_down = STRIP, .rows = s.rows};
    multiply_strips(whole, a, b, depth);
    for (int64_t r = 0; r < s.rows; r++) {
        memcpy(s.out + r * s.out_down, copy[r], (size_t)columns * sizeof(float));
    }
}

/* b is packed, with `b_tiles` from one strip to the next. */
static void multiply_block(const Product *p, const Tile *b, int64_t b_tiles, Tile *a) {
    static const float zeros[STRIP];
    for (int64_t row = 0; row < p->rows; row += STRIP) {
        Sums s = {.rows = MIN(STRIP, p->rows - row),
                  .out_down = p->out_down,
                  .start_down = p->accumulate ? p->out_down : 0};
        Matrix lines = {p->a.data + row * p->a.down, p->a.down, p->a.across};
        pack_strip(a, lines, s.rows, p->depth, true);
        const Tile *strip = b;
        for (int64_t column = 0; column < p->columns; column += STRIP, strip += b_tiles) {
            int64_t columns = MIN(STRIP, p->columns - column);
            s.out = p->out + row * p->out_down + column;
            s.start = p->accumulate ? s.out : p->bias ? p->bias + column : zeros;
            if (columns == STRIP && s.rows % LANES == 0) {
                multiply_strips(s, a, strip, p->depth);
            } else {
                multiply_edge(s, columns, a, strip, p->depth);
            }
        }
    }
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

static void run(const Product *whole, float *scratch) {
    float *block = scratch + STRIP * BLOCK_DEPTH / 2;
    configure_tiles();
    for (int64_t column = 0; column < whole->columns; column += BLOCK_COLUMNS) {
        for (int64_t k = 0; k < whole->depth; k += BLOCK_DEPTH) {
            Product part = *whole;
            part.depth = MIN(BLOCK_DEPTH, whole->depth - k);
            part.columns = MIN(BLOCK_COLUMNS, whole->columns - column);
            part.out += column;
            part.a.data += k * part.a.across;
            part.bias = part.bias ? part.bias + column : NULL;
            part.accumulate |= k > 0;
            const Tile *b = (const Tile *)block;
            int64_t b_tiles = strip_tiles(whole->packed_b ? whole->depth : part.depth);
            if (whole->packed_b) {
                b = (const Tile *)whole->packed_b + column / STRIP * b_tiles + strip_tiles(k);
            } else {
                part.b.data += k * part.b.down + column * part.b.across;
                pack(block, part.b, part.depth, part.columns);
            }
            multiply_block(&part, b, b_tiles, (Tile *)scratch);
        }
    }
}

/* From this size on, the padded tiles of b fit in the room of its float32 panels. */
const Multiplier amx_multiplier = {.least = 64, .pack = pack, .run = run};
