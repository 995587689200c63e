/* Taking a worker's file (see forecast/publish/handover.h) into tftd.db. In one transaction it
 * scores earlier forecasts and stores the new ones, unless they are just the same as the last. */
#pragma once

#include "daemon/server/store/newest.h"

typedef enum Appended {
    APPENDED_STORED,
    APPENDED_EARLY,   /* some symbols still lack the newest bar */
    APPENDED_REFUSED, /* it has lost most of the last one's symbols, or is from older bars */
} Appended;

typedef struct Append {
    char *job, *file;
    char now[20];
    int64_t model;
    bool baseline;
    bool overrules;       /* it is never refused */
    bool is_patient;      /* it may be found early */
    char *former_baskets; /* if it is set, the file has those, and only its outcomes are wanted */
    double keep;          /* seconds; or 0 to keep all publications */

    Appended result;
    char refusal[160];
    Publication *newest; /* afterwards; for the caller to take */
} Append;

/* It removes the file. */
bool append_run(Append *append, sqlite3 *db, Error *error);

void append_free(Append *append);
