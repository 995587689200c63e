/* Times as people write them: "2024-03-28T16:00:00-04:00", "28.03.2024 24:00", "3/28/24 4:00 PM",
 * "28-Mar-2024", "20240328 160000", 1711656000000, "2024Q1", "2024年3月28日". An interval from one
 * time to another is its start. */
#pragma once

#include "base/date.h"
#include "data/import/table.h"

typedef enum Order { ORDER_YMD, ORDER_DMY, ORDER_MDY, ORDER_COUNT } Order;
enum { EVERY_ORDER = (1 << ORDER_COUNT) - 1 };

typedef struct Stamp {
    unsigned orders;         /* a bit for each order in which it is a date */
    Time dates[ORDER_COUNT]; /* the midnight, in each of those */
    Time clock, offset;
    char zone[32]; /* as it is written, or "" */
    bool has_clock, has_offset, has_short_year;
    bool may_be_interval; /* its offset may be its end, as in 08:00-09:00 */
    bool dotted;          /* with dots and the whole year last, which nobody writes month first */
    bool is_epoch;        /* and then only `epoch` is set */
    int64_t epoch;
} Stamp;

bool stamp_parse(Stamp *stamp, const char *text);
bool stamp_of_cell(Stamp *stamp, Cell cell);
bool stamp_is_likely(const Stamp *stamp); /* a small number is not taken for a time */

/* Adds a clock that came in a column of its own: "16:00", "4:00:00 PM", "160000", "16 - 17". */
bool stamp_add_clock(Stamp *stamp, Cell cell);

/* The zone of a word in the text, as in "MTU (CET/CEST)"; or NULL. EST and its like name none,
 * since some write them all year for a clock that changes, and some for one that does not. */
const char *stamp_zone_named(const char *text);

/* What a word such as EDT or CET says of the clocks. */
typedef enum Season { SEASON_UNKNOWN, SEASON_SUMMER, SEASON_WINTER } Season;
Season stamp_season(const char *word);
