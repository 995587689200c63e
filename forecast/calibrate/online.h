/* Online calibration: the steps of forecast/calibrate/step.h, taken through time. There is one set
 * of offsets for a pool of symbols, and on top of that one for each symbol. A forecast takes the
 * offsets as they stood after the outcomes of its origin's time, so it sees nothing later, and is
 * the same whatever else is asked for.
 *
 * From the state's `through` on, the offsets are carried on from those that it stores. Before that,
 * they are replayed from zero at its `from`. Either way this forecasts from every origin in
 * between, so the panel must reach back to online_start(). */
#pragma once

#include "forecast/forecaster.h"

/* The time from which the panel must hold origins, and a horizon before, for one at `origin`. */
Time online_start(const CalibrationState *state, Time origin);

/* As forecaster_run(), with the model's offsets applied if it has any. `next`, unless it is
 * NULL, becomes the state at its own `through`, which lies between the model's and the origins. */
bool online_run(CalibrationState *next, const Model *model, Forecaster *forecaster,
                const Panel *panel, const Origins *origins, ForecastSink *sink, void *context,
                Error *error);

/* Replays the origins, which are all those of their symbols from `from` on, and gives the model the
 * offsets at `through`. Any other symbol's own are zero. */
bool online_learn(Model *model, Forecaster *forecaster, const Panel *panel, const Origins *origins,
                  Time from, Time through, ForecastSink *sink, void *context, Error *error);
