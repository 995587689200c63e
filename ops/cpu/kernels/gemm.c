/* A tile of the result stays in registers while elements of a are broadcast against rows of b.
 * So a is read where it lies, and b is cut into panels a few vectors wide. docs/performance.md
 * compares this with a BLAS. */
#include "ops/cpu/kernels/gemm.h"

enum {
    PANEL_VECTORS = REGISTERS == 32 ? 4 : 2,
    TILE_ROWS = 8,
    FULL_TILE_ROWS = 6, /* for the widest panel, whose sums fill the registers */
    /* A block of a, and one of b, are worked on while they are in the second-level cache. */
    BLOCK_ROWS = 96,
    BLOCK_DEPTH = 256,
    BLOCK_COLUMNS = 512,
    COMPACT_COLUMNS = 64, /* rows of b that lie this close are read where they are */
    STAGE_STRIDE = BLOCK_ROWS + 16,
};

_Static_assert((BLOCK_COLUMNS + STAGE_STRIDE) * BLOCK_DEPTH <= PRODUCT_SCRATCH_FLOATS,
               "a lane's scratch memory holds a block of each operand");

typedef struct Tile {
    float *out;
    const float *a, *b;
    const float *start; /* what the sums start from: out, a bias, or NULL for zero */
    int64_t out_down, a_down, a_across, b_down, start_down, depth;
    int last_lanes; /* how much of the last vector is inside the result */
} Tile;

INLINE void multiply_tile(const Tile *t, const int rows, const int vectors, const int last_lanes) {
    Vec sums[TILE_ROWS][PANEL_VECTORS];
    UNROLL for (int r = 0; r < rows; r++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            int n = v == vectors - 1 ? last_lanes : LANES;
            sums[r][v] =
                t->start ? vec_load(t->start + r * t->start_down + v * LANES, n) : (Vec){0};
        }
    }
    const float *a = t->a;
    const float *b = t->b;
    for (int64_t k = t->depth; k > 0; k--, a += t->a_across, b += t->b_down) {
        Vec row[PANEL_VECTORS];
        UNROLL for (int v = 0; v < vectors; v++) {
            row[v] = vec_load(b + v * LANES, LANES);
        }
        UNROLL for (int r = 0; r < rows; r++) {
            Vec factor = vec_all(a[r * t->a_down]);
            UNROLL for (int v = 0; v < vectors; v++) {
                sums[r][v] += factor * row[v];
            }
        }
    }
    float *out = t->out;
    const int64_t out_down = t->out_down;
    UNROLL for (int r = 0; r < rows; r++) {
        UNROLL for (int v = 0; v < vectors; v++) {
            int n = v == vectors - 1 ? last_lanes : LANES;
            vec_store(out + r * out_down + v * LANES, sums[r][v], n);
        }
    }
}

/* `count` tiles, one below the other. It leaves `t` at the next. Given a local copy of `t`, GCC
 * holds every row's address across tiles, and has too few registers left for the inner loop. */
INLINE void multiply_tiles(Tile *t, int64_t count, const int rows, const int vectors) {
    for (; count > 0; count--) {
        if (t->last_lanes == LANES) {
            multiply_tile(t, rows, vectors, LANES);
        } else {
            multiply_tile(t, rows, vectors, t->last_lanes);
        }
        t->a += rows * t->a_down;
        t->out += rows * t->out_down;
        t->start = t->start ? t->start + rows * t->start_down : NULL;
    }
}

/* One function for each size of tile. Sizes that this instruction set never uses are clamped. */
#define TILE_FUNCTION(rows, vectors)                                                               \
    static void tile_##rows##_##vectors(Tile *tile, int64_t count) {                               \
        multiply_tiles(tile, count, rows, MIN(vectors, PANEL_VECTORS));                            \
    }
#define TILE_ENTRY(rows, vectors) [(vectors)-1][(rows)-1] = tile_##rows##_##vectors,
#define TILES_OF(X, v) X(1, v) X(2, v) X(3, v) X(4, v) X(5, v) X(6, v) X(7, v) X(8, v)
#define TILES(X) TILES_OF(X, 1) TILES_OF(X, 2) TILES_OF(X, 3) TILES_OF(X, 4)

TILES(TILE_FUNCTION)
static void (*const tiles[4][TILE_ROWS])(Tile *, int64_t) = {TILES(TILE_ENTRY)};

/* The size of the next piece of `left`, cut as evenly as pieces of at most `most` allow. */
INLINE int64_t even_piece(int64_t left, int64_t most) {
    return left >= 3 * most ? most : CEIL_DIV(left, CEIL_DIV(left, most));
}

INLINE int64_t panel_width(int64_t columns_left) {
    int64_t vectors = CEIL_DIV(columns_left, LANES);
    return (vectors % PANEL_VECTORS ? even_piece(vectors, PANEL_VECTORS) : PANEL_VECTORS) * LANES;
}

static void pack_transposed(float *panel, int64_t width, Matrix b, int64_t depth, int64_t columns) {
    for (int64_t first = 0; first < columns; first += LANES) {
        FOR_VECTORS(k, n, depth, {
            Vec square[LANES];
            UNROLL for (int i = 0; i < LANES; i++) {
                bool inside = first + i < columns;
                square[i] = inside ? vec_load(b.data + (first + i) * b.across + k, n) : (Vec){0};
            }
            vec_transpose(square);
            UNROLL for (int i = 0; i < LANES; i++) {
                if (i < n) {
                    vec_store(panel + (k + i) * width + first, square[i], LANES);
                }
            }
        });
    }
}

/* Rows are padded with zeros to whole vectors. */
static void copy_rows(float *to, int64_t to_down, const float *from, int64_t from_down,
                      int64_t rows, int64_t columns) {
    for (int64_t r = 0; r < rows; r++, to += to_down, from += from_down) {
        FOR_VECTORS(c, n, columns, vec_store(to + c, vec_load(from + c, n), LANES););
    }
}

static void pack(float *packed, Matrix b, int64_t depth, int64_t columns) {
    for (int64_t first = 0, width = 0; first < columns; first += width) {
        width = panel_width(columns - first);
        Matrix part = {b.data + first * b.across, b.down, b.across};
        int64_t inside = MIN(width, columns - first);
        if (b.across == 1) {
            copy_rows(packed + first * depth, width, part.data, b.down, depth, inside);
        } else {
            pack_transposed(packed + first * depth, width, part, depth, inside);
        }
    }
}

/* Rows cut evenly into `count` tiles, of which the first few have one row more. */
typedef struct Cut {
    uint32_t count, rows, taller;
} Cut;

INLINE Cut cut_rows(uint32_t rows, const uint32_t most) {
    uint32_t count = CEIL_DIV(rows, most);
    return (Cut){.count = count, .rows = rows / count, .taller = rows % count};
}

static void multiply_block(const Product *p) {
    const Cut of_full = cut_rows((uint32_t)p->rows, FULL_TILE_ROWS);
    const Cut of_narrow = cut_rows((uint32_t)p->rows, TILE_ROWS);
    Tile tile = {.out_down = p->out_down,
                 .a_down = p->a.down,
                 .a_across = p->a.across,
                 .start_down = p->accumulate ? p->out_down : 0,
                 .depth = p->depth};
    for (int64_t column = 0, width = 0; column < p->columns; column += width) {
        width = panel_width(p->columns - column);
        int64_t vectors = width / LANES;
        tile.b = p->packed_b ? p->packed_b + column * p->depth : p->b.data + column;
        tile.b_down = p->packed_b ? width : p->b.down;
        tile.last_lanes = (int)MIN(LANES, p->columns - column - width + LANES);
        tile.a = p->a.data;
        tile.out = p->out + column;
        tile.start = p->accumulate ? tile.out : p->bias ? p->bias + column : NULL;
        Cut cut = vectors == PANEL_VECTORS ? of_full : of_narrow;
        if (cut.taller > 0) {
            tiles[vectors - 1][cut.rows](&tile, cut.taller);
        }
        tiles[vectors - 1][cut.rows - 1](&tile, cut.count - cut.taller);
    }
}

/* The columns of a transposed a can lie a power of two apart, where they would all compete for the
 * same few sets of the cache; so each block of it is first copied to `stage`. */
static void multiply_by_blocks(const Product *whole, float *stage) {
    Product block = *whole;
    for (int64_t row = 0; row < whole->rows; row += BLOCK_ROWS) {
        block.rows = MIN(BLOCK_ROWS, whole->rows - row);
        block.out = whole->out + row * whole->out_down;
        block.a = whole->a;
        block.a.data += row * whole->a.down;
        if (block.a.down == 1 && block.a.across > STAGE_STRIDE && block.a.across % 64 == 0) {
            copy_rows(stage, STAGE_STRIDE, block.a.data, block.a.across, block.depth, block.rows);
            block.a = (Matrix){stage, 1, STAGE_STRIDE};
        }
        multiply_block(&block);
    }
}

static bool is_worth_packing(const Product *p) {
    bool readable = p->b.across == 1 && p->columns % LANES == 0;
    bool compact = p->b.down <= COMPACT_COLUMNS;
    return !readable || (!compact && p->rows > 4 * FULL_TILE_ROWS);
}

static void run(const Product *product, float *panels) {
    float *stage = panels + BLOCK_COLUMNS * BLOCK_DEPTH;
    if (product->packed_b) {
        Product whole = *product;
        for (int64_t row = 0; row < product->rows; row += BLOCK_ROWS) {
            whole.rows = MIN(BLOCK_ROWS, product->rows - row);
            whole.out = product->out + row * product->out_down;
            whole.a.data = product->a.data + row * product->a.down;
            multiply_block(&whole);
        }
        return;
    }
    for (int64_t column = 0; column < product->columns; column += BLOCK_COLUMNS) {
        for (int64_t k = 0, depth = 0; k < product->depth; k += depth) {
            Product part = *product;
            part.depth = depth = even_piece(product->depth - k, BLOCK_DEPTH);
            part.columns = MIN(BLOCK_COLUMNS, product->columns - column);
            part.out += column;
            part.a.data += k * part.a.across;
            part.b.data += k * part.b.down + column * part.b.across;
            part.bias = part.bias ? part.bias + column : NULL;
            part.accumulate |= k > 0;
            if (is_worth_packing(&part)) {
                pack(panels, part.b, part.depth, part.columns);
                part.packed_b = panels;
            }
            multiply_by_blocks(&part, stage);
        }
    }
}

/* The number of rows has no say, so that a window's result is the same in any company. */
static const Multiplier *multiplier_for(const CpuStream *cpu, int64_t depth, int64_t columns) {
    static const Multiplier float32 = {.pack = pack, .run = run};
    return cpu->bfloat16 && MIN(depth, columns) >= cpu->bfloat16->least ? cpu->bfloat16 : &float32;
}

void gemm_pack(Stream *stream, float *packed, Matrix b, int64_t depth, int64_t columns) {
    multiplier_for(stream->state, depth, columns)->pack(packed, b, depth, columns);
}

void gemm_run(Stream *stream, const Product *product) {
    CpuStream *cpu = stream->state;
    multiplier_for(cpu, product->depth, product->columns)->run(product, cpu->scratch);
}

static Matrix matrix_of(const Tensor *tensor, int64_t member) {
    MatrixLayout layout;
    tensor_matrix_layout(&layout, *tensor);
    const float *data = tensor_floats(tensor) + member * tensor->strides[0];
    return layout.transposed ? (Matrix){data, 1, layout.leading}
                             : (Matrix){data, layout.leading, 1};
}

KERNEL(gemm, GemmArgs) {
    int first = a->out.rank - 2;
    for (int64_t member = 0; member < (first ? a->out.shape[0] : 1); member++) {
        gemm_run(stream, &(Product){.rows = a->out.shape[first],
                                    .columns = a->out.shape[first + 1],
                                    .depth = a->a.shape[first + 1],
                                    .out = DATA(out) + member * a->out.strides[0],
                                    .out_down = a->out.strides[first],
                                    .a = matrix_of(&a->a, member),
                                    .b = matrix_of(&a->b, member),
                                    .bias = DATA(bias),
                                    .accumulate = a->accumulate});
    }
    if (a->then) {
        epilogue_run(stream, &a->out, a->then);
    }
}
