/* Which bars are origins, for everyone; and lists of them. */
#pragma once

#include "data/panel.h"

/* Rows of the panel, rising. Start from {0}. */
typedef struct Origins {
    int32_t *rows;
    int64_t count, capacity;
} Origins;

/* Sets each bar's `is_origin`: all of them, or those at the times of day in the job's `origins`. */
bool origins_mark(Panel *panel, Error *error);

/* Whether forecasters are fitted on this bar, if it is sound: see panel_is_sample(). */
static inline bool origins_may_train(const Panel *panel, int64_t row) {
    return panel->bars[row].is_origin || panel->fit->trains_on_every_bar;
}

/* The sound windows with their origin from `from` on, and some outcome before `until`: those that
 * training may use, and those that are forecast from. */
Origins origins_to_learn_from(const Panel *panel, Time from, Time until);
Origins origins_to_score(const Panel *panel, Time from, Time until);

/* The symbol's last origin before row `end`, or -1. */
int64_t origins_last(const Panel *panel, const PanelSymbol *symbol, int64_t end);

void origins_append(Origins *origins, int64_t row);

/* Appends the origins among the rows from `first` up to `end`. */
void origins_add(Origins *origins, const Panel *panel, int64_t first, int64_t end);

int64_t origins_find(const Origins *origins, int64_t row);   /* its position, or -1 */
int64_t origins_before(const Origins *origins, int64_t row); /* how many are */

/* Keeps at most `most`, evenly spread. */
void origins_thin(Origins *origins, int64_t most);

Origins origins_copy(const Origins *origins);
void origins_free(Origins *origins);
