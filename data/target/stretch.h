/* A symbol's bars from one restart to the next, with room for working on them. */
#pragma once

#include "data/averages.h"
#include "data/panel.h"

struct Stretch {
    const Panel *panel;
    const PanelSymbol *symbol;
    const SymbolFit *fit;
    Bar *bars;
    Distances *distances;
    OwnInputs *own_inputs;
    int64_t count;
    double *held;   /* the level less its profile, carried over missing bars */
    double *change; /* each bar's move, with its profile taken out */
    double *first, *second;
    double *scratch; /* 3 * count */
    uint8_t *marks;
};

/* Each bar's level less an additive profile, carried over bars that are missing or held back. */
void stretch_hold(double *held, const Bar *bars, int64_t count, const Fit *fit,
                  const SymbolFit *own);

/* The root of the decayed mean of the squared changes. It uses `scratch`. */
void stretch_volatility(double *out, const Stretch *stretch, Decay decay);

/* Fills `distances` from `held`. It uses `first` and `scratch`. */
void stretch_distances(const Stretch *stretch);

/* One of a bar's own inputs: within bounds, or NaN. */
float stretch_input(double x);

/* Without an anchor, the first of them is the standardised level. */
float stretch_level_input(const Stretch *stretch, int64_t i);
