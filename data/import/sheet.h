/* One table on its way in. It is understood in three steps, each of which needs the one before:
 * its layout from the first rows, its conventions from all of them, and then its columns. */
#pragma once

#include "base/json.h"
#include "base/names.h"
#include "base/zone.h"
#include "data/import/heading.h"
#include "data/import/number.h"
#include "data/import/options.h"
#include "data/import/records.h"
#include "data/import/stamp.h"

enum { NO_COLUMN = -1, MAX_FIELDS = 1000, MAX_SYMBOL_BYTES = 200 };

typedef struct SheetColumn {
    char *name;   /* from the header; NULL without one */
    char *symbol; /* from the header, if the symbols lie side by side */
    int64_t numbers, texts;
    int64_t only_with[MARK_COUNT]; /* cells that are numbers with just that decimal mark */
    bool nonzero;
    Meaning meaning; /* that it has only as part of its name, or MEANS_NOTHING */
    int copy;        /* a second field that it fills, or NO_COLUMN */
    int field;       /* in the sheet's fields, or NO_COLUMN */
} SheetColumn;

typedef enum Skip {
    SKIP_NOT_DATA,
    SKIP_NO_VALUES,
    SKIP_REPEATED,
    SKIP_OPEN_BAR,
    SKIP_BAD_CELL,
    SKIP_BAD_TIME, /* from here on they are faults, and many of them refuse the file */
    SKIP_BAD_NUMBER,
    SKIP_NO_SYMBOL,
    SKIP_TOO_WIDE,
    SKIP_CUT_SHORT,
    SKIP_COUNT
} Skip;

typedef struct Skipped {
    int64_t count, line; /* the line and the example are the first's */
    char example[48];
} Skipped;

typedef struct Sheet {
    const ImportOptions *options;
    const Zone *zone;
    const Unpacked *unpacked;
    int this_year;

    char separator;
    int64_t first_line; /* of the data */
    int width, usual_width;
    SheetColumn *columns;
    int time, clock, symbol;
    bool has_header, disordered_ohlc;
    bool is_other;     /* it has no times at all */
    bool years;        /* its times are years */
    bool like_one_bar; /* four of its columns move as an open, a high, a low and a close */
    Zone named_zone;   /* that its stamps name, as this: */
    char zone_name[64];
    bool has_offset; /* its stamps state one, and the last was this: */
    Time offset;

    Order order;
    Mark mark;
    int64_t epoch_unit;
    bool epochs_before_1970;
    bool has_clocks, dates_only;
    bool rounded;     /* it has only dates, though a few of its stamps are not at midnight */
    bool unordered;   /* some symbol's times neither rise nor fall throughout */
    int symbol_count; /* in the column of symbols */

    Names fields;
    bool field_is_text[MAX_FIELDS];
    char *only_symbol;

    int64_t rows;
    Skipped skipped[SKIP_COUNT];
} Sheet;

bool sheet_layout(Sheet *sheet, Error *error);      /* layout.c */
bool sheet_conventions(Sheet *sheet, Error *error); /* conventions.c */
bool sheet_columns(Sheet *sheet, Error *error);     /* columns.c */

bool sheet_check_key(const Sheet *sheet, Error *error); /* keys.c */
bool sheet_compounds(Sheet *sheet, Error *error);       /* compounds.c */

/* sheet.c */
bool sheet_parse(Stamp *stamp, const Sheet *sheet, const char *cell);
bool sheet_is_used(const Sheet *sheet, int column);

/* Refuses a name that is not Unicode, and that no Western language could have. */
bool sheet_check_name(const char *name, Error *error);

/* A row's stamp, from its one or two columns. */
bool sheet_stamp(Stamp *stamp, const Sheet *sheet, const Records *row);

typedef struct BarTime {
    Time instant; /* in UTC */
    Time key;     /* that, or its date if the sheet has only dates */
    bool is_open; /* it is at a time of day, among dates */
} BarTime;

bool sheet_time(BarTime *time, const Sheet *sheet, const Stamp *stamp);

/* The same by the wall clock where it was written, in a given order. */
Time sheet_local_time(const Sheet *sheet, const Stamp *stamp, Order order);

bool sheet_holds_values(const Sheet *sheet, int column);
void sheet_skip(Sheet *sheet, Skip why, int64_t line, const char *example);

/* Refuses the file if too many rows had faults. */
bool sheet_check_skips(const Sheet *sheet, Error *error);

void sheet_progress(const Sheet *sheet, const Records *records, int pass);
json_t *sheet_describe(const Sheet *sheet);
void sheet_free(Sheet *sheet);
