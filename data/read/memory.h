/* The rows that a process has read, kept so that its next reading need take only the latest from
 * the table. Start from {0}. */
#pragma once

#include "data/read/bars.h"

typedef struct RowMemory {
    Bars bars;
    Time trusted; /* rows up to this time may be used, as someone else looks for their revisions */
} RowMemory;

/* Replaces what it holds by bars that have just been read. */
void row_memory_keep(RowMemory *memory, const Bars *bars);

/* Before a reading. False if it holds other columns; otherwise the bars get its texts' numbers. */
bool row_memory_lend(const RowMemory *memory, Bars *bars);

/* The symbol's bars, or NULL. */
const Series *row_memory_series(const RowMemory *memory, const char *symbol);

/* The place among those of a trusted row that is equal to `row`; or -1. */
int64_t row_memory_find(const RowMemory *memory, const Series *series, const double *row);

void row_memory_free(RowMemory *memory);
