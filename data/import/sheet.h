/* One table on its way in. It is understood in steps, each of which needs those before:
 *   layout.c   from the first rows: where the data starts, and its header
 *   keys.c     which columns give the time and the symbol
 *   survey.c   from all rows: the order of dates, the decimal mark, and what each column holds
 *   times.c    what its hours and years count from
 *   columns.c  which field of which symbol each other column holds */
#pragma once

#include "base/json.h"
#include "base/zone.h"
#include "data/import/heading.h"
#include "data/import/number.h"
#include "data/import/options.h"
#include "data/import/stamp.h"

enum { NO_COLUMN = -1, MAX_FIELDS = 1000, MAX_SYMBOL_BYTES = 200, SAMPLE_ROWS = 200 };

typedef struct SheetColumn {
    const char *name;   /* from the header, or "" */
    const char *symbol; /* from the header, if the symbols lie side by side; or NULL */
    Sense sense;
    bool is_key;       /* part of the time or the symbol, or else left out */
    int dates, epochs; /* in the sample */

    int64_t numbers, texts, formulas;
    int64_t only_with[MARK_COUNT]; /* cells that are numbers with just that decimal mark */
    const char *label;             /* its text, while all of its texts are the same */
    bool nonzero;

    int field, copy; /* among the sheet's fields: the one that it fills, and a second; or -1 */
} SheetColumn;

typedef struct SheetField {
    const char *name;
    bool is_text, is_price;
} SheetField;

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

/* A table that fails for holding no bars is passed over, and one that should hold some is not. */
typedef enum Content { CONTENT_BARS, CONTENT_NOTHING, CONTENT_OTHER } Content;

/* How often something was seen, and where first. */
typedef struct Sighting {
    int64_t count, line;
    char example[48];
} Sighting;

typedef struct Sheet {
    const ImportOptions *options;
    const Spool *spool;
    const Table *table;
    const char *name; /* for messages */
    bool is_alone;    /* no other table of its file holds bars */
    GStringChunk *texts;

    Row *sample;
    int sampled, first, dated; /* `first` is the sample's first of the data, `dated` with a time */
    const Row *header;         /* or NULL */
    int width, usual_width;
    SheetColumn *columns;
    Content content;

    int time, month, day, clock, part, season, symbol; /* columns, or NO_COLUMN */
    bool years;                                        /* the column of times has only those */
    bool counts;    /* that of clocks numbers the day's hours or periods */
    bool intervals; /* what may be offsets are ends */
    bool in_utc;    /* though its stamps do not say so */
    Zone zone;
    const char *zone_name; /* or NULL */

    Order order;
    Mark mark;
    Sighting unclear_date, unclear_number;
    int64_t epoch_unit, stamps;
    Time offset;      /* the last that a stamp stated */
    unsigned seasons; /* a bit for each that the rows state */
    bool epochs_before_1970, has_clocks, has_offsets, has_short_years;
    bool dates_only, dated_in_zone; /* the second, by the zone's clock and not as written */
    bool dated_at_open;     /* the file says that its bars are daily, whatever their clocks */
    bool rounded;           /* a few of those dates are not at midnight */
    bool unordered;         /* some symbol's times neither rise nor fall throughout */
    bool falling, shuffled; /* as most of the rows go */
    int symbol_count;       /* in the column of symbols */

    Time step, part_step, shift; /* a clock is count * step + (part - 1) * part_step - shift */
    bool elapsed;                /* and that is the time since midnight, not the wall clock */

    GArray *fields;
    const char *only_symbol;

    int64_t rows;
    Sighting skipped[SKIP_COUNT];
} Sheet;

/* Set the first five members before this, and close the sheet after it. */
void sheet_open(Sheet *sheet);
void sheet_close(Sheet *sheet);

bool sheet_layout(Sheet *sheet, Error *error);
bool sheet_keys(Sheet *sheet, Error *error);
bool sheet_survey(Sheet *sheet, Error *error);
bool sheet_times(Sheet *sheet, Error *error);
bool sheet_columns(Sheet *sheet, Error *error);

bool sheet_check_key(const Sheet *sheet, Error *error); /* keys.c */
bool sheet_compounds(Sheet *sheet, Error *error);       /* compounds.c */

/* across.c: if it has a column for each hour, adds a table with a row for each to `turned`. */
bool sheet_is_across(const Sheet *sheet);
bool sheet_turn(Spool *turned, const Sheet *sheet, Error *error);

/* times.c */
typedef struct BarTime {
    Time instant; /* in UTC */
    Time key;     /* that, or its date if the sheet has only dates */
    bool is_open; /* it is at a time of day, among dates */
} BarTime;

int sheet_count(const char *text); /* of an hour or a period, as 3, "3B" or "H03"; or -1 */
bool sheet_stamp(Stamp *stamp, const Sheet *sheet, const Row *row);
Season sheet_season(const Sheet *sheet, const Stamp *stamp, const Row *row);
Time sheet_written_time(const Sheet *sheet, const Stamp *stamp, Order order);

/* `repeated` is a set of strings that starts empty, for the rows in their order. */
bool sheet_time(BarTime *time, const Sheet *sheet, const Row *row, GHashTable *repeated);

/* sheet.c */
Row sheet_start(const Sheet *sheet); /* for table_next() to give the first row of the data */
const char *sheet_keep(const Sheet *sheet, const char *text, ssize_t size);
bool sheet_is_used(const Sheet *sheet, int column);
bool column_is_text(const SheetColumn *column);
void sighting_note(Sighting *sighting, int64_t line, const char *example);
bool sheet_check_skips(const Sheet *sheet, Error *error); /* many faults refuse the file */
void sheet_progress(const Sheet *sheet, const Row *row, double from, double to);
json_t *sheet_describe(const Sheet *sheet);

static inline SheetField *sheet_field(const Sheet *sheet, int field) {
    return &g_array_index(sheet->fields, SheetField, field);
}
