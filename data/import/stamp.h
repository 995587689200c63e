/* Times as people write them: "2024-03-28T16:00:00-04:00", "28.03.2024", "3/28/24 4:00 PM",
 * "28-Mar-2024", "20240328 160000", 1711656000000, "2024Q1", "2024年3月28日". */
#pragma once

#include "base/date.h"

typedef enum Order { ORDER_YMD, ORDER_DMY, ORDER_MDY, ORDER_COUNT } Order;

typedef struct Stamp {
    unsigned orders;         /* a bit for each order in which it is a date */
    Time dates[ORDER_COUNT]; /* the midnight, in each of those */
    Time clock, offset;
    const char *zone; /* a name such as US/Eastern, in the text itself; or NULL */
    bool has_clock, has_offset;
    bool dotted;   /* with dots and the whole year last, which nobody writes month first */
    bool is_epoch; /* and then only `epoch` is set */
    int64_t epoch;
} Stamp;

/* A two-digit year is in the century that ends ten years from `this_year`. */
bool stamp_parse(Stamp *stamp, const char *text, int this_year);

/* Adds a clock that came in a column of its own: "16:00", "4:00:00 PM", "160000". */
bool stamp_add_clock(Stamp *stamp, const char *text);
