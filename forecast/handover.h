/* What tftd's workers hand it. The daemon never reads the market's database itself. */
#pragma once

#include "forecast/model.h"

typedef struct Handover {
    const char *path;
    Time since;
    bool baseline_only;
    const char *bookmark; /* the file of forecast/bookmark.h; or NULL */
    bool scans;           /* for revisions of old rows, before it uses that */
} Handover;

/* Writes a SQLite file with these tables:
 *   forecasts  from each active symbol's last bar;
 *   risk       VaR and ES from the same bars, if the job has `risk`;
 *   book_risk  those of its books, and of their holdings;
 *   outcomes   what followed the origins from a little before `since` on, in the units of scoring;
 *   history    each symbol's last bars, on the basis of its last;
 *   about      the target, the newest bar's time and when the next is due, a fingerprint of
 *              the forecasts and books, what they were made from, and why the positions could not
 *              be read, if so. */
bool handover_write(const Handover *handover, Ops *ops, Model *model, Error *error);
