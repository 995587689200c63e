/* A dataset for a model to forecast from: only as much of the table as some origins depend on. */
#pragma once

#include "data/dataset.h"
#include "data/read/memory.h"
#include "data/timetable.h"

typedef struct Recall {
    Time as_of;
    Time from;                  /* the first origin; TIME_MAX for each symbol's last */
    Time seen_from;             /* the origins before this one are only to be learned from, */
    Time learns_at;             /* which is put off until the bars reach this time */
    int history;                /* the bars before an origin that the forecasters look at */
    bool lets_rest;             /* symbols whose bars end before `from` will not be forecast */
    bool keeps_rows;            /* as they were read, beside the panel */
    const Timetable *timetable; /* that reaches back PATTERN_SPAN from `from`; or NULL */
    RowMemory *memory;          /* to use, and to bring up to date; or NULL */
} Recall;

/* The bars of each symbol that are read up to the first origin, at least, if it has so many; and
 * those of them that a forecast sees. */
int64_t recall_reach(const Job *job, const Fit *fit, int history);
int64_t recall_window(const Job *job, const Fit *fit);

/* Reads that much, for a model's job and fit. The second also fills the panel. */
bool recall_bars(Dataset *dataset, const Job *job, const Fit *fit, Recall recall, Error *error);
bool recall_panel(Dataset *dataset, const Job *job, const Fit *fit, Recall recall, Error *error);
