/* What a baseline is: the simple forecast that is the yardstick, and the last resort.
 * docs/accuracy.md defines each. */
#pragma once

#include <stdint.h>

#include "base/date.h"
#include "base/error.h"

typedef struct Fit Fit;
typedef struct Panel Panel;
typedef struct PanelSymbol PanelSymbol;
typedef struct Stretch Stretch;

/* A forecast of a level is center + scale * a standardised quantile. */
typedef struct Frame {
    double center, scale;
} Frame;

typedef struct Baseline {
    const char *id;   /* as it is stored */
    const char *name; /* as reports give it */
    int coefficients; /* that are fitted, saved and loaded for each symbol and step */
    /* The profile by time of day is the log of a factor of the changes, not added to the level. */
    bool profile_scales;
    /* Fills in each bar's unit and own inputs, and whatever forecast() reads. */
    void (*derive)(const Stretch *stretch);
    /* Fits the coefficients on bars before `until`; or NULL. */
    bool (*fit)(Fit *fit, const Panel *panel, Time until, Error *error);
    /* One frame for each step. `slots` are those of the future bars. */
    void (*forecast)(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                     const uint8_t *slots);
} Baseline;
