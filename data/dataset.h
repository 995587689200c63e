/* From a job's database to its panel. Start from {0}; free it whether or not loading succeeds. It
 * points into itself, so it cannot be moved. */
#pragma once

#include "data/split.h"

/* As an as-of time: all that is there now, but for an intraday bar that is still open. */
#define AS_OF_NOW TIME_MAX

typedef struct Dataset {
    int threads; /* that may prepare it, for the caller to set */
    Job job;     /* the given one, with every default written in */
    Fit draft;   /* the features that it implies, with nothing fitted */
    Bars bars;
    Panel panel;
    Split split;
    uint64_t fingerprint;
    Time newest;
    Zone zone; /* that bars were resampled in */
} Dataset;

/* Reads the bars to train on, resolves the job, and splits the dates. */
bool dataset_load(Dataset *dataset, const Job *job, Time as_of, Error *error);

/* Fills the panel of a loaded dataset, and completes `fit` on the training dates. That has the
 * draft's features: it is the draft, or an earlier model's. The dataset borrows it. */
bool dataset_fit(Dataset *dataset, Fit *fit, Error *error);

/* Why the training dates hold nothing to learn from. Returns false. */
bool dataset_refuse_history(const Dataset *dataset, Error *error);

/* Like dataset_load(), but lays out just enough to tell when the active symbols' next bars are due.
 */
bool dataset_load_recent(Dataset *dataset, const Job *job, Time as_of, Error *error);

/* The last origin that every active symbol has reached, so that a late bar still counts. */
Time dataset_complete_through(const Dataset *dataset);

/* A symbol whose last bar is far behind the newest is taken to be delisted. */
Time dataset_active_span(const Fit *fit);
bool dataset_is_active(const Dataset *dataset, const PanelSymbol *symbol);

/* Refuses a field of the bar itself as a known input, unless the table holds it past its last bar.
 * The dataset was loaded as of `as_of`. */
bool dataset_check_future(const Dataset *dataset, Time as_of, Error *error);

/* The as-of time that takes in the bar with this stamp, and no later one. */
Time dataset_as_of(const Dataset *dataset, Time stamp);

/* Refuses a span that is shorter than a bar. */
bool dataset_check_span(double span, const char *name, const Fit *fit, Error *error);

void dataset_free(Dataset *dataset);

/* Frees it, and leaves it ready to be loaded again with the same threads. */
void dataset_clear(Dataset *dataset);
