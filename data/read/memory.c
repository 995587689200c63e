#include "data/read/memory.h"

/* Texts outlast their rows, so past this many they are all read afresh. */
enum { MOST_TEXTS = 1 << 14 };

static size_t row_bytes(const Bars *bars) {
    return sizeof(double) * (size_t)(bars->column_count + 1);
}

static void copy_texts(Bars *to, const Bars *from) {
    for (int c = 0; c < from->column_count; c++) {
        for (int i = 0; i < from->columns[c].texts.count; i++) {
            names_add(&to->columns[c].texts, from->columns[c].texts.items[i]);
        }
    }
}

void row_memory_keep(RowMemory *memory, const Bars *bars) {
    Bars *kept = &memory->bars;
    bars_free(kept);
    for (int c = 0; c < bars->column_count; c++) {
        bars_want(kept, bars->columns[c].name, bars->columns[c].known);
    }
    copy_texts(kept, bars);
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        Series *copy = bars_series(kept, s->symbol, &(Error){0});
        copy->rows = g_memdup2(s->rows, row_bytes(bars) * (size_t)s->count);
        copy->count = s->count;
        copy->is_cut = s->is_cut;
    }
}

bool row_memory_lend(const RowMemory *memory, Bars *bars) {
    const Bars *kept = &memory->bars;
    if (kept->column_count != bars->column_count) {
        return false;
    }
    for (int c = 0; c < bars->column_count; c++) {
        if (bars_find(kept, bars->columns[c].name, bars->columns[c].known) != c ||
            kept->columns[c].texts.count > MOST_TEXTS) {
            return false;
        }
    }
    copy_texts(bars, kept);
    return true;
}

const Series *row_memory_series(const RowMemory *memory, const char *symbol) {
    int index = names_find(&memory->bars.symbols, symbol);
    return index < 0 ? NULL : &memory->bars.series[index];
}

int64_t row_memory_find(const RowMemory *memory, const Series *s, const double *row) {
    const Bars *kept = &memory->bars;
    Time time = (Time)row[0];
    if (time > memory->trusted) {
        return -1;
    }
    int64_t at = bars_before(kept, s, time);
    return at < s->count && memcmp(bars_row(kept, s, at), row, row_bytes(kept)) == 0 ? at : -1;
}

void row_memory_free(RowMemory *memory) {
    bars_free(&memory->bars);
}
