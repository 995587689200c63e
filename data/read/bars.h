/* Columns of a table in memory, by symbol and in order of time. Start from {0}. */
#pragma once

#include <math.h>
#include <string.h>

#include "base/date.h"
#include "base/names.h"
#include "config/job.h"

/* Beside a job's lists, the target and the built-in inputs read a few columns. */
enum { MAX_COLUMNS = ROLE_COUNT * MAX_INPUTS + 16, MAX_SYMBOLS = 100000, MAX_CATEGORIES = 100000 };

/* A cell is a double: a number, NaN for nothing, or a NaN that carries the number of a text. */
#define CELL_TEXT_BITS UINT64_C(0x7ffc000000000000)

static inline double cell_of_text(int text) {
    uint64_t bits = CELL_TEXT_BITS | (uint32_t)text;
    double cell = 0;
    memcpy(&cell, &bits, sizeof cell);
    return cell;
}

/* Its number among the column's texts, or -1. */
static inline int cell_text(double cell) {
    uint64_t bits = 0;
    memcpy(&bits, &cell, sizeof bits);
    return bits >> 32 == CELL_TEXT_BITS >> 32 ? (int)(uint32_t)bits : -1;
}

static inline bool cell_is_empty(double cell) {
    return isnan(cell) && cell_text(cell) < 0;
}

typedef struct BarColumn {
    char name[128];
    bool known; /* may be read past the as-of time */
    Names texts;
    int64_t number_count, text_count;
} BarColumn;

/* A row is its time and then a cell for each column. The bars end with the last row that has a
 * target; the rows `ahead` of them hold only known columns. */
typedef struct Series {
    const char *symbol;
    double *rows;
    int64_t count, ahead, capacity;
    bool is_cut;     /* the table has earlier rows, which were not read */
    bool unfinished; /* the first row ahead is a bar that was set aside as such */
    /* A basket's, from its members' screens; or NULL. Each has `count` items. */
    float *changes;
    uint16_t *marks;
} Series;

/* One column of one symbol, which is an input of every target. */
typedef struct SharedSeries {
    char symbol[128];
    struct Bars *bars;
} SharedSeries;

typedef struct Events Events;

typedef struct Bars {
    bool reads_ahead; /* rows ahead are kept even with no known column; later bars count as such */
    bool keeps_rows;  /* once they are in a panel */
    BarColumn columns[MAX_COLUMNS]; /* the first is the target, or a part of it */
    int column_count;
    Names symbols;
    Series *series; /* one for each symbol; after bars_settle(), in the order of their names */
    int64_t series_capacity;
    int64_t row_count, rows_without_key; /* of those read; the second lack a time or a symbol */
    SharedSeries shared[MAX_INPUTS];
    int shared_count;
    Events *events[2 * MAX_INPUTS]; /* observed and known */
    int events_count;
    Time overrun; /* how far past its date's end the session of a resampled bar may run */
} Bars;

/* The column's position, or -1. */
int bars_find(const Bars *bars, const char *name, bool known);

/* The column's position, after adding it if it is new. */
int bars_want(Bars *bars, const char *name, bool known);

/* The same two for a shared series. The first gives NULL if it has not been asked for. */
const Bars *bars_find_shared(const Bars *bars, const char *symbol, const char *column);
bool bars_want_shared(Bars *bars, const char *symbol, const char *column, Error *error);

/* And for a column of a table of events. */
const Events *bars_find_events(const Bars *bars, const char *table, const char *column);
bool bars_want_events(Bars *bars, const char *table, const char *column);

/* The symbol's series, which may be new. Earlier results may have moved. */
Series *bars_series(Bars *bars, const char *symbol, Error *error);

/* Makes room for so many rows in all. */
void bars_reserve(const Bars *bars, Series *series, int64_t rows);

/* Sorts the rows, refuses duplicates, and parts the bars from at most `ahead` rows after them. */
bool bars_settle(Bars *bars, int64_t ahead, Error *error);

/* By name, as bars_settle() does. There is at least one. */
void bars_sort_series(Bars *bars);

/* How many of a settled series' bars are before `time`. */
int64_t bars_before(const Bars *bars, const Series *series, Time time);

/* Drops bars before `time`. */
void bars_trim(Bars *bars, Time time);

/* The time of the oldest bar, or TIME_MAX; and of the newest, or TIME_MIN. */
Time bars_oldest(const Bars *bars);
Time bars_newest(const Bars *bars);

/* A hash of the bars, but not of the rows ahead. */
uint64_t bars_fingerprint(const Bars *bars);

void bars_free(Bars *bars);

static inline double *bars_row(const Bars *bars, const Series *series, int64_t row) {
    return series->rows + row * (bars->column_count + 1);
}

static inline Time bars_time(const Bars *bars, const Series *series, int64_t row) {
    return (Time)bars_row(bars, series, row)[0];
}

static inline double bars_cell(const Bars *bars, const Series *series, int64_t row, int column) {
    return bars_row(bars, series, row)[column + 1];
}
