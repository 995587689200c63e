/* A recipe names the columns that a model is made of. A kind of target supplies one for a new
 * model, and a stored model keeps its own, so that all other code asks the recipe and never the
 * kind, and a default can change with no new format. */
#pragma once

#include "data/columns/column.h"

/* X(NAME, its key in a model file) */
#define INGREDIENTS(X)                                                                             \
    X(UNIT, "unit")             /* a usual change of level */                                      \
    X(SLOW_UNIT, "slow_unit")   /* the same over the long run */                                   \
    X(STEP_UNIT, "step_unit")   /* that the regression's center moves in; without one, 1 */        \
    X(WEEK, "week")             /* the level less its mean over 5 bars, */                         \
    X(MONTH, "month")           /* over 22, */                                                     \
    X(HALF_YEAR, "half_year")   /* and at a half-life of 126 */                                    \
    X(MIDDLE, "middle")         /* with these two the regression and the network forecast */       \
    X(WIDTH, "width")           /* asinh((level - middle) / width) */                              \
    X(MOVE, "move")             /* the network's input `target` */                                 \
    X(TREND, "trend")           /* and `target_trend` */                                           \
    X(RETURNS, "returns")       /* signed moves, whose size and sign foretell volatility */        \
    X(VOLATILITY, "volatility") /* the logarithm of each bar's own */                              \
    X(SEASONAL, "seasonal")     /* the series that seasonal terms are made from */                 \
    X(GUESS, "guess")           /* that the regression corrects; without one it fits no center */

#define INGREDIENT_ROW(name, key) INGREDIENT_##name,
typedef enum Ingredient { INGREDIENTS(INGREDIENT_ROW) INGREDIENT_COUNT } Ingredient;

/* Those before this are kept in the panel for every bar, since forecasts read them. */
#define KEPT_COUNT INGREDIENT_MOVE

typedef struct Recipe {
    Term ingredients[INGREDIENT_COUNT];
    bool season_scales; /* a bar's season is the log of a factor of its change, not added to it */
} Recipe;

static inline bool recipe_has(const Recipe *recipe, Ingredient ingredient) {
    return recipe->ingredients[ingredient].column != NULL;
}

static inline bool term_equal(const Term *a, const Term *b) {
    return a->column == b->column && a->argument == b->argument && a->input == b->input &&
           a->of_market == b->of_market && a->times_link == b->times_link;
}

/* But for the returns, which a fit may have found among its inputs. */
static inline bool recipe_equal(const Recipe *a, const Recipe *b) {
    for (Ingredient i = 0; i < INGREDIENT_COUNT; i++) {
        if (i != INGREDIENT_RETURNS && !term_equal(&a->ingredients[i], &b->ingredients[i])) {
            return false;
        }
    }
    return a->season_scales == b->season_scales;
}
