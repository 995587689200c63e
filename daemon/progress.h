/* Progress on standard error: a bar on a terminal, and plain lines otherwise. Start from {0}. */
#pragma once

#include "base/json.h"
#include "base/text.h"

typedef struct ProgressView {
    double printed; /* when, by the monotonic clock */
    char activity[32];
} ProgressView;

/* Appends "training 120/900, 12s left, ...", the most telling first. `progress` is a run's, as in
 * the API. */
void progress_describe(Text *text, const json_t *progress);

/* A Watcher's on_progress, with the view as its context. */
void progress_show(void *view, const json_t *progress);

/* A bar alone, and nothing if standard error is not a terminal. */
void progress_bar(const char *label, double share);

/* Wipes the bar. */
void progress_end(void);
