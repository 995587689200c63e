/* One forecast, from one origin: the model's, and each of its rivals'. */
#pragma once

#include "data/doubt.h"
#include "forecast/model.h"

typedef enum Author { BY_NETWORK, BY_BASELINE, BY_NOBODY } Author;

/* Levels are those of data/panel.h: logarithms, unless the target is a value. */
typedef struct Forecast {
    const Model *model;
    const Panel *panel;
    const PanelSymbol *symbol;
    int64_t row;
    Author author;
    Status status;                     /* a stream sets it: see forecast/stream.h */
    double factor;                     /* of the regression's first scale to the baseline's */
    const Time *times;                 /* [horizon] */
    const float *known;                /* [horizon, known inputs] */
    const Frame *frames;               /* [horizon], the network's */
    const double *scales;              /* [horizon]: the regression's, about a deviation */
    const double *levels;              /* [horizon, quantiles], sorted */
    const double *rivals[MAX_MEMBERS]; /* the same, by each member that is one; or NULL */
} Forecast;

typedef bool ForecastSink(void *context, const Forecast *forecast, Error *error);

static inline const double *forecast_baseline(const Forecast *forecast) {
    return forecast->rivals[forecast->model->members->baseline->index];
}

/* Sorts each step's levels, and lifts those below zero if the series has never been there. */
void forecast_settle(double *levels, const Panel *panel, int64_t row);

/* The gravest thing that the data or the model says against it. */
Doubt forecast_doubt(const Forecast *forecast);
