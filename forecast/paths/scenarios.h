/* The past dates before an origin, and each symbol's standardised residuals from them: what
 * followed, less the regression's center, over its scale. A whole date is one joint scenario of
 * symbols and steps, as in filtered historical simulation (Barone-Adesi, Giannopoulos and Vosper,
 * 1999).
 *
 * Nothing here depends on a bar after the origin, or on how far back the panel was read, so long as
 * that is scenarios_span() before the origin. */
#pragma once

#include "data/panel.h"
#include "forecast/model.h"

enum {
    SCENARIOS = 1000,      /* the most that are chosen */
    MOST_DATES = 2000,     /* to choose from, as the symbols' calendars may differ */
    LEAST_SCENARIOS = 100, /* with fewer of its own, a symbol has a short history */
};

typedef enum ScenarioUse {
    SCENARIOS_OF_ONE_STEP, /* from every origin */
    SCENARIOS_OF_PATHS,    /* over the horizon, from the origin's time of day if there are enough */
} ScenarioUse;

/* A symbol whose market was shut on a date takes the residuals from its bar before. */
typedef struct Residuals {
    float *values;  /* [steps, dates], of which those that it lacks are filled in */
    bool *is_own;   /* [dates]: it had a bar at just that date, and they are not filled in */
    int own, known; /* the dates that are so; and all that are not filled in */
} Residuals;

typedef struct Scenarios Scenarios;

/* How far before an origin its dates may lie. */
Time scenarios_span(const Model *model, ScenarioUse use);

/* It borrows both. */
Scenarios *scenarios_create(const Model *model, const Panel *panel, ScenarioUse use);
void scenarios_destroy(Scenarios *scenarios);

/* Goes to an origin, and returns how many dates it has. Earlier Residuals are void. */
int scenarios_move(Scenarios *scenarios, Time origin);

const Residuals *scenarios_residuals(Scenarios *scenarios, const PanelSymbol *symbol);

/* Adds `weight` to the coverage [dates] of each date that is the symbol's own. */
void scenarios_cover(double *coverage, Scenarios *scenarios, const PanelSymbol *symbol,
                     double weight);

/* The latest dates that are nearly as well covered as the best, or failing enough of those, the
 * best covered. `chosen` is rising, and has room for SCENARIOS. Returns how many. */
int scenarios_choose(int *chosen, const Scenarios *scenarios, const double *coverage);

/* Says, once for each symbol, that it lacks much of the history. */
void scenarios_warn(Scenarios *scenarios, const PanelSymbol *symbol);
