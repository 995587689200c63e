#include "ops/cpu/bfloat16/strips.h"

enum { BLOCK_DEPTH = 512, BLOCK_COLUMNS = 512 };

_Static_assert((BLOCK_COLUMNS + STRIP) * BLOCK_DEPTH / 2 <= PRODUCT_SCRATCH_FLOATS,
               "a stream's scratch memory holds a block of b and a strip of a");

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

void strips_pack(float *packed, Matrix b, int64_t depth, int64_t columns) {
    Tile *strip = (Tile *)packed;
    for (int64_t column = 0; column < columns; column += STRIP, strip += strip_tiles(depth)) {
        Matrix lines = {b.data + column * b.across, b.across, b.down};
        pack_strip(strip, lines, columns - column, depth, false);
    }
}

/* A kernel loads and stores whole groups of rows, so sums at the result's edge are taken in a copy.
 */
static void multiply_edge(const StripKernel *kernel, Sums s, int64_t columns, const Tile *a,
                          const Tile *b, int64_t depth) {
    _Alignas(Vec) float copy[STRIP][STRIP] = {0};
    for (int64_t r = 0; r < s.rows; r++) {
        memcpy(copy[r], s.start + r * s.start_down, (size_t)columns * sizeof(float));
    }
    Sums whole = {
        .out = *copy, .start = *copy, .out_down = STRIP, .start_down = STRIP, .rows = s.rows};
    kernel->multiply(whole, a, b, depth);
    for (int64_t r = 0; r < s.rows; r++) {
        memcpy(s.out + r * s.out_down, copy[r], (size_t)columns * sizeof(float));
    }
}

/* b is packed, with `b_tiles` from one strip to the next. */
static void multiply_block(const StripKernel *kernel, const Product *p, const Tile *b,
                           int64_t b_tiles, Tile *a) {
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
            if (columns == STRIP && s.rows % kernel->group == 0) {
                kernel->multiply(s, a, strip, p->depth);
            } else {
                multiply_edge(kernel, s, columns, a, strip, p->depth);
            }
        }
    }
}

void strips_run(const StripKernel *kernel, const Product *whole, float *scratch) {
    float *block = scratch + STRIP * BLOCK_DEPTH / 2;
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
                strips_pack(block, part.b, part.depth, part.columns);
            }
            multiply_block(kernel, &part, b, b_tiles, (Tile *)scratch);
        }
    }
}
