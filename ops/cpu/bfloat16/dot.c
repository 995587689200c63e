/* Strips with AVX512-BF16, whose dot product does the work of two multiply-adds. */
#include "ops/cpu/bfloat16/strips.h"

enum { GROUP = 8 };

INLINE void multiply_group(Sums s, int64_t first, const Tile *a, const Tile *b, int64_t depth) {
    Vec sums[GROUP][2];
    UNROLL for (int r = 0; r < GROUP; r++) {
        sums[r][0] = vec_load(s.start + (first + r) * s.start_down, LANES);
        sums[r][1] = vec_load(s.start + (first + r) * s.start_down + LANES, LANES);
    }
    a += first / LANES;
    for (int64_t k = 0; k < depth; k += TILE_DEPTH, a += 2, b += 2) {
        for (int pair = 0; pair < LANES; pair++) {
            __m512bh left = (__m512bh)vec_load(b[0].vectors[pair], LANES);
            __m512bh right = (__m512bh)vec_load(b[1].vectors[pair], LANES);
            UNROLL for (int r = 0; r < GROUP; r++) {
                __m512bh factor = (__m512bh)vec_all(a->vectors[first % LANES + r][pair]);
                sums[r][0] = _mm512_dpbf16_ps(sums[r][0], factor, left);
                sums[r][1] = _mm512_dpbf16_ps(sums[r][1], factor, right);
            }
        }
    }
    UNROLL for (int r = 0; r < GROUP; r++) {
        vec_store(s.out + (first + r) * s.out_down, sums[r][0], LANES);
        vec_store(s.out + (first + r) * s.out_down + LANES, sums[r][1], LANES);
    }
}

static void multiply(Sums s, const Tile *a, const Tile *b, int64_t depth) {
    for (int64_t first = 0; first < s.rows; first += GROUP) {
        multiply_group(s, first, a, b, depth);
    }
}

static void run(const Product *product, float *scratch) {
    strips_run(&(StripKernel){.group = GROUP, .multiply = multiply}, product, scratch);
}

const Multiplier dot_multiplier = {.least = STRIPS_LEAST, .pack = strips_pack, .run = run};
