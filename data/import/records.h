/* The rows of an unpacked file, split into cells. */
#pragma once

#include <csv.h>

#include "base/text.h"
#include "data/import/unpacked.h"

enum { MAX_CELLS = 20000 };

typedef struct Records {
    FILE *stream;
    char separator;
    int64_t line;  /* where this row starts, from 1 */
    int64_t bytes; /* read so far */
    bool unended;  /* the file stops without a line break after this row */
    char **cells;  /* trimmed; valid until the next row */
    int count;

    int64_t lines_read;
    char *buffer;
    size_t buffer_size;
    struct csv_parser parser;
    Text unquoted;
    bool row_ended;
} Records;

/* Starts at the top. Close it whether or not this succeeds. */
bool records_open(Records *records, const Unpacked *unpacked, char separator, Error *error);
void records_close(Records *records);

/* Skips rows with nothing in them. False at the end, or with `*ok` false on failure. */
bool records_next(Records *records, bool *ok, Error *error);

/* "" past the row's end. */
static inline const char *records_cell(const Records *records, int column) {
    return column >= 0 && column < records->count ? records->cells[column] : "";
}

/* Appends `cell` as UTF-8. Text that is not UTF-8 already is taken to be Windows-1252. */
void cell_to_utf8(Text *out, const char *cell);
