/* Forecasts from any origins of a panel, one at a time. Publishing and scoring both use this. */
#pragma once

#include "data/future.h"
#include "data/split.h"
#include "forecast/model.h"
#include "forecast/source.h"

typedef enum Author { BY_NETWORK, BY_BASELINE, BY_NOBODY } Author;

/* Levels are those of data/panel.h: logarithms, unless the target is a value. */
typedef struct Forecast {
    const Panel *panel;
    const PanelSymbol *symbol;
    int64_t row;
    Author author;
    const Time *times;        /* [horizon] */
    const Frame *frames;      /* [horizon], the network's */
    const double *levels;     /* [horizon, quantiles], sorted */
    const double *baseline;   /* the same, by the baseline */
    const double *regression; /* and by the other rivals, or NULL */
    const double *garch;
    const double *scales; /* [horizon]: the regression's, about a deviation */
} Forecast;

/* Sorts each step's levels, and lifts those below zero if the series has never been there. */
void forecast_settle(double *levels, const Panel *panel, int64_t row);

typedef bool ForecastSink(void *context, const Forecast *forecast, Error *error);

typedef struct Forecaster Forecaster;

/* `source` is the panel on the device; it borrows both. With no source every forecast is the
 * baseline's. `windows` is the most that one run will ask for. */
Forecaster *forecaster_create(Ops *ops, const Model *model, const Panel *panel,
                              const Source *source, int64_t windows, Error *error);
void forecaster_destroy(Forecaster *forecaster);

/* Copies in flat weights from the host, for the runs that follow. */
void forecaster_load(Forecaster *forecaster, const float *weights);

/* Finds and keeps the network's output for these origins, if there is room, so that runs over
 * them in any order cost little. It borrows them, until the next call or the next load. */
bool forecaster_remember(Forecaster *forecaster, const Origins *origins, Error *error);

/* Calls `sink` for each origin in turn. */
bool forecaster_run(Forecaster *forecaster, const Origins *origins, ForecastSink *sink,
                    void *context, Error *error);

/* See predictor_table_error(). */
bool forecaster_table_error(double *worst, Forecaster *forecaster, Error *error);

/* The panel as a source, with no labels. */
SharedSource forecaster_share(Ops *ops, const Model *model, const Panel *panel);
