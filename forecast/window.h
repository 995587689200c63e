/* What the network is given at one origin, beyond the panel's rows up to it, and the frames that
 * its output is in. */
#pragma once

#include "data/future.h"
#include "data/origins.h"
#include "forecast/model.h"

/* Each has an item for each step. */
typedef struct Window {
    Future future;
    Frame *baseline;
} Window;

Window window_create(const Panel *panel);
void window_free(Window *window);

static inline Origin window_origin(const Window *window, const Panel *panel,
                                   const PanelSymbol *symbol, int64_t row) {
    return (Origin){.panel = panel,
                    .symbol = symbol,
                    .row = row,
                    .seasons = window->future.seasons,
                    .baseline = window->baseline};
}

/* Fills it, with the inputs that depend on the origin. Returns whether the network can forecast. */
bool window_fill(const Window *window, const Model *model, const Panel *panel,
                 const PanelSymbol *symbol, int64_t row);

/* [lookback + horizon, features]: a filled window as rows of its own. */
void window_copy(float *out, const Window *window, const Panel *panel, int64_t row);

/* Whether any input depends on the origin, so that windows cannot be gathered from the panel. */
bool window_has_step_inputs(const Model *model);

/* [origins, horizon]: their outcomes in the anchor's frame, NaN from `until` on. Returns the time
 * of the latest, or TIME_MIN. */
Time window_labels(float *labels, const Model *model, const Panel *panel, const Origins *origins,
                   Time until);
