/* A table's first rows, split by the separator that suits them. Start from {0}. */
#pragma once

#include "data/import/sheet.h"

enum { SAMPLE_ROWS = 200, SAMPLE_BYTES = 4 << 20, TIME_COLUMNS = 64 };

typedef struct Row {
    int64_t line;
    int count, filled;
    bool is_unicode;
    char **cells;
    Text text;
} Row;

typedef struct Sample {
    Row rows[SAMPLE_ROWS];
    int count;
    int dates[TIME_COLUMNS], epochs[TIME_COLUMNS]; /* rows with one in each column */
    int most_times;
} Sample;

/* Sets the sheet's separator. */
bool sample_take(Sample *sample, Sheet *sheet, Error *error);
void sample_free(Sample *sample);

const char *sample_cell(const Row *row, int column); /* or "" */
bool sample_is_time(Stamp *stamp, const Sheet *sheet, const char *cell);

/* Of the rows from `first` on, once the sheet's key columns are known. */
bool sample_contradicts_ohlc(const Sheet *sheet, const Sample *sample, int first);
bool sample_is_like_one_bar(const Sheet *sheet, const Sample *sample, int first);
