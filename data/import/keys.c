/* Rows of one time that a column tells apart are several series, whatever that column is called. */
#include <string.h>
#include <xxhash.h>

#include "base/macros.h"
#include "base/memory.h"
#include "data/import/sheet.h"

enum { CANDIDATES = 12, MOST_ROWS = 1 << 18 };

static int compare_hashes(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static int64_t distinct(uint64_t *hashes, int64_t count) {
    int64_t found = count > 0;
    qsort(hashes, (size_t)count, sizeof *hashes, compare_hashes);
    for (int64_t i = 1; i < count; i++) {
        found += hashes[i] != hashes[i - 1];
    }
    return found;
}

static uint64_t hash_cell(const Records *row, int column, uint64_t seed) {
    const char *cell = records_cell(row, column);
    return XXH3_64bits_withSeed(cell, strlen(cell), seed);
}

/* Of the first rows: how many there are, and how many differ in their time, in a column, and in
 * both. */
typedef struct Variety {
    int64_t rows, times, cells, pairs;
} Variety;

static bool measure(Variety *v, const Sheet *sheet, int column, uint64_t *hashes, Error *error) {
    uint64_t *cells = hashes + MOST_ROWS;
    uint64_t *pairs = cells + MOST_ROWS;
    Records row;
    bool ok = records_open(&row, sheet->unpacked, sheet->separator, error);
    *v = (Variety){0};
    while (v->rows < MOST_ROWS && records_next(&row, &ok, error)) {
        if (row.line >= sheet->first_line) {
            hashes[v->rows] = hash_cell(&row, sheet->clock, hash_cell(&row, sheet->time, 0));
            cells[v->rows] = hash_cell(&row, column, 0);
            pairs[v->rows] = hash_cell(&row, column, hashes[v->rows]);
            v->rows++;
        }
    }
    records_close(&row);
    v->times = distinct(hashes, v->rows);
    v->cells = distinct(cells, v->rows);
    v->pairs = distinct(pairs, v->rows);
    return ok;
}

bool sheet_check_key(const Sheet *sheet, Error *error) {
    uint64_t *hashes = NULL;
    if (sheet->symbol != NO_COLUMN || !sheet->unordered) {
        return true;
    }
    bool ok = MEMORY_NEW(hashes, 3 * (int64_t)MOST_ROWS, error);
    for (int i = 0, tried = 0; ok && i < sheet->width && tried < CANDIDATES; i++) {
        const SheetColumn *c = &sheet->columns[i];
        Variety v;
        if (!sheet_is_used(sheet, i) || (c->name && heading_sense(c->name).meaning >= MEANS_OPEN)) {
            continue;
        }
        tried++;
        ok = measure(&v, sheet, i, hashes, error);
        if (!ok || 10 * (v.rows - v.times) < v.rows) {
            break;
        }
        if (2 * v.cells <= v.rows && 10 * (v.rows - v.pairs) <= v.rows - v.times) {
            ok = error_input(
                error,
                "column %d (%.40s) tells rows of one time apart; with --columns, name it "
                "symbol, or - if it is not one",
                i + 1, c->name ? c->name : "unnamed");
        }
    }
    free(hashes);
    return ok;
}
