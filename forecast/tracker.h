/* Online calibration. After each outcome, each quantile's offset moves by a rate times (its level
 * less whether the outcome fell below it): one offset for the pool of symbols, and on top of that
 * one for each symbol. A forecast takes the offsets as they stood after the outcomes of its
 * origin's time, so it sees nothing later, and is the same whatever else is asked for.
 *
 * From the model's `through` on, the offsets are carried on from those that it stores. Before that,
 * they are replayed from zero at its `from`. Either way this forecasts from every origin in
 * between, so the panel must reach back to tracker_start(). */
#pragma once

#include "forecast/forecaster.h"

/* The time from which the panel must hold origins, and a horizon before, for one at `origin`. */
Time tracker_start(const Tracking *tracking, Time origin);

/* As forecaster_run(), for rising origins, with the offsets applied if there are any. */
bool tracker_run(const Tracking *tracking, Forecaster *forecaster, const Panel *panel,
                 const Origins *origins, ForecastSink *sink, void *context, Error *error);

/* Replays every origin from the tracking's `from` on, and stores the offsets at its `through`. */
bool tracker_learn(Tracking *tracking, Forecaster *forecaster, const Panel *panel,
                   ForecastSink *sink, void *context, Error *error);
