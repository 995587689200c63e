/* Forecasts from any origins of a panel, before online calibration. */
#pragma once

#include "data/origins.h"
#include "forecast/forecast.h"
#include "forecast/memo.h"
#include "forecast/source.h"

typedef struct Forecaster Forecaster;

/* `source` is the panel on the device; it borrows both. With no source every forecast is the
 * baseline's. `windows` is the most that one run will ask for. It starts with the model's weights.
 */
Forecaster *forecaster_create(Ops *ops, const Model *model, const Panel *panel,
                              const Source *source, int64_t windows, Error *error);
void forecaster_destroy(Forecaster *forecaster);

/* Borrows the weights of so many networks, for every origin of the runs that follow. */
void forecaster_load(Forecaster *forecaster, const float *weights, int networks);

/* Finds and keeps the networks' output for these origins, if there is room, so that runs over
 * them in any order cost little. It borrows them, until the next call or the next load. */
bool forecaster_remember(Forecaster *forecaster, const Origins *origins, Error *error);

/* Borrows a memo of the output of the model's own weights, to read and to add to; or NULL. */
void forecaster_use_memo(Forecaster *forecaster, Memo *memo);

/* Calls `sink` for each origin in turn. */
bool forecaster_run(Forecaster *forecaster, const Origins *origins, ForecastSink *sink,
                    void *context, Error *error);

/* See predictor_table_error(). */
bool forecaster_table_error(double *worst, Forecaster *forecaster, Error *error);

/* The panel as a source, with no labels. */
SharedSource forecaster_share(Ops *ops, const Model *model, const Panel *panel);
