/* Training, validation and test dates, and the windows and labels of each. */
#pragma once

#include "data/panel.h"

/* Where each part starts. All symbols are cut at the same times. */
typedef struct Split {
    Time validation, test;
} Split;

bool split_choose(Split *split, const Panel *panel, Error *error);

/* Rows of the panel, rising. */
typedef struct Origins {
    int32_t *rows;
    int64_t count, capacity;
} Origins;

/* The windows with their origin from `from` on, and some outcome before `until`.
 * A frozen feed's are left out. */
bool split_origins(Origins *origins, const Panel *panel, Time from, Time until, Error *error);

/* Appends the rows from `first` up to `end`. Start from {0}. */
bool origins_add(Origins *origins, int64_t first, int64_t end, Error *error);

/* The position of a row, or -1. */
int64_t origins_find(const Origins *origins, int64_t row);
int64_t origins_before(const Origins *origins, int64_t row); /* how many are */

/* Keeps at most `most`, evenly spread. */
void origins_thin(Origins *origins, int64_t most);

/* [origins, horizon]: their outcomes in the network's frame, NaN from `until` on.
 * `*last` becomes the time of the latest. */
void split_labels(float *labels, Time *last, const Panel *panel, const Origins *origins,
                  Time until);
