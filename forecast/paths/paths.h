/* Joint draws of all symbols over the horizon, by the Schaake shuffle (Clark and others, 2004).
 * Each path is dealt a past date. For each symbol and step the paths then take evenly spaced
 * quantiles of its forecast, in the order of their dates' residuals. So the margins are the
 * forecasts', however few the paths, and the ranks are those of whole past dates.
 *
 * The deal follows from the job's seed and the origin. A symbol's paths rest on no later bar, and
 * do not depend on which symbols are asked for. */
#pragma once

#include "forecast/stream.h"

enum { MOST_PATHS = 1000000 };

/* One symbol's paths from one origin. */
typedef struct Bundle {
    const char *symbol;
    Time origin;
    Time *times;      /* [horizon] */
    Status *statuses; /* [horizon] */
    double *values;   /* [horizon, paths], in the target's unit; NaN if it is unavailable */
} Bundle;

/* All that were drawn together. */
typedef struct Draw {
    const Fit *fit;
    int paths, horizon, count;
    const Bundle *bundles;
} Draw;

typedef bool DrawSink(void *context, const Draw *draw, Error *error);

typedef struct Simulation Simulation;

/* As stream_open(), with the history that paths need. */
bool simulation_open_stream(Stream *stream, Ops *ops, const Model *model,
                            const StreamRequest *request, Error *error);

/* It borrows the model, and the panel of such a stream. */
Simulation *simulation_create(const Model *model, const Panel *panel, int paths);
void simulation_destroy(Simulation *simulation);

/* A ForecastSink, which keeps the forecast. */
bool simulation_take(void *simulation, const Forecast *forecast, Error *error);

/* A draw for each origin in turn; or with `together`, one of all forecasts, at the latest origin.
 */
bool simulation_run(Simulation *simulation, bool together, DrawSink *sink, void *context,
                    Error *error);
