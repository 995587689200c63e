/* Every symbol's bars, end to end, with the columns that forecasts read beside them. Start from
 * {0}. All of it lasts until the panel is freed. */
#pragma once

#include "base/macros.h"
#include "data/candles.h"
#include "data/fit.h"
#include "data/marks.h"
#include "data/target/kind.h"

enum {
    WARM_UP_BARS = 22, /* before a series has a baseline */
    MAX_MEMBERS = 16,
};

typedef struct Bar {
    double level; /* what is modelled: see data/target/kind.h; NaN if masked */
    float change; /* of level since the bar before, as screened; NaN if it does not count */
    float season; /* what its time of day and its events do: see Recipe.season_scales */
    int32_t age;  /* bars since the series began or restarted, this one included */
    BarMarks marks;
    uint8_t slot;
    bool is_origin; /* see data/origins.h */
} Bar;

/* What was odd about a symbol's data. */
typedef struct Notes {
    int64_t missing, no_logarithm, negative, carried, unreadable, gaps, jumps, frozen, rejected;
    Time longest_gap, gap_end, first_jump;
} Notes;

struct PanelSymbol {
    const char *name;
    Series *series;
    int64_t first, count, ahead; /* rows of the panel */
    int number;                  /* in the fit, or -1 for a symbol that was not trained on */
    Calendar calendar;           /* the panel's, with what is the symbol's own; it is borrowed */
    Notes notes;
    int64_t unseen; /* bars at its start that are only history, which no forecast's window holds */
    bool is_idle;   /* it will not be forecast, so it needs nothing of the other symbols */
    bool is_passed_over; /* in training: see data/spread.h */
    int64_t earlier;     /* bars before the first, of which only the times are known */
    Time *all_times; /* of those, and then its own, in a GRcBox; or NULL: see data/timetable.h */
};

struct Panel {
    const Job *job;
    const TargetKind *kind;
    const Fit *fit;
    const Bars *source;
    Calendar calendar;
    PanelSymbol *symbols;
    int symbol_count, trained_symbols; /* the second are those of them that the fit has */
    bool is_on_disk;       /* its columns are in scratch files, as they would not fit in memory */
    int stride;            /* see data/spread.h; 0 is one */
    int threads;           /* see data/parts.h; 0 is one */
    int64_t rows, longest; /* in all, with a horizon of padding at the end; of one symbol */
    Time *grid;            /* every time at which some symbol has a bar, rising */
    int64_t grid_count;

    /* Each has a row for each bar. */
    Time *times;
    double *values; /* the target as it is stored, and published */
    Bar *bars;
    Candle *candles;             /* if an input needs them */
    uint64_t *squares;           /* if the kind needs them: see data/target/realized_volatility.c */
    float *kept[KEPT_COUNT];     /* the recipe's ingredients, where it has them */
    float *inputs;               /* [rows, features]: the network's */
    float *members[MAX_MEMBERS]; /* what each forecaster has worked out, for itself */
};

void panel_free(Panel *panel);

/* A zeroed column with so many bytes for each row. */
void *panel_new_column(const Panel *panel, size_t row_bytes);
void panel_free_column(const Panel *panel, void *column);

/* Gives the memory of a symbol's `values` back to the system. */
void panel_forget_values(const Panel *panel, const PanelSymbol *symbol);

static inline const SymbolFit *panel_fit(const Panel *panel, const PanelSymbol *symbol) {
    return symbol->number < 0 ? &panel->fit->pooled : &panel->fit->by_symbol[symbol->number];
}

static inline int64_t panel_last_row(const PanelSymbol *symbol) {
    return symbol->first + symbol->count - 1;
}

static inline int64_t panel_first_seen(const PanelSymbol *symbol) {
    return symbol->first + symbol->unseen;
}

/* [earlier + count + ahead] */
static inline const Time *panel_all_times(const Panel *panel, const PanelSymbol *symbol) {
    return symbol->all_times ? symbol->all_times : panel->times + symbol->first;
}

/* The row after the last that has inputs of this role: rows ahead have only the known ones. */
static inline int64_t panel_input_end(const PanelSymbol *symbol, Role role) {
    return symbol->first + symbol->count + (role == ROLE_KNOWN ? symbol->ahead : 0);
}

static inline float panel_input(const Panel *panel, int64_t row, int feature) {
    return panel->inputs[row * panel->fit->feature_count + feature];
}

static inline double panel_kept(const Panel *panel, Ingredient ingredient, int64_t row) {
    return panel->kept[ingredient] ? panel->kept[ingredient][row] : NAN;
}

static inline double panel_unit(const Panel *panel, int64_t row) {
    return panel_kept(panel, INGREDIENT_UNIT, row);
}

static inline double panel_step_unit(const Panel *panel, int64_t row) {
    return panel->kept[INGREDIENT_STEP_UNIT] ? panel->kept[INGREDIENT_STEP_UNIT][row] : 1;
}

/* The symbol that a row belongs to. */
const PanelSymbol *panel_symbol_of(const Panel *panel, int64_t row);

/* The row after the symbol's last bar before `time`. */
int64_t panel_row_at(const Panel *panel, const PanelSymbol *symbol, Time time);

/* The first row after `row` at which the series restarts, or `end`. */
int64_t panel_restart_after(const Panel *panel, int64_t row, int64_t end);

/* Whether the baseline can forecast from this row, and whether the network can. */
bool panel_has_baseline(const Panel *panel, int64_t row);
bool panel_has_window(const Panel *panel, int64_t row);

/* Whether the baseline can forecast from this row, and it is sound enough to learn from. */
static inline bool panel_is_sample(const Panel *panel, int64_t row) {
    return panel_has_baseline(panel, row) &&
           !(panel->bars[row].marks & (MARK_FROZEN | MARK_HELD_BACK | MARK_COARSE));
}

/* The level `step` bars after `row`; NaN if it is masked, at or after row `end`, past a restart, or
 * shown by a bar before `end` to be a bad tick. */
double panel_outcome(const Panel *panel, int64_t row, int step, int64_t end);

/* The return of a price to that step, as a fraction; -1 or less if it fell to zero or below. */
double panel_return(const Panel *panel, int64_t row, int step, int64_t end);

/* The mean and deviation that standardise the level at this row. */
Scaler panel_level_scaler(const Panel *panel, const PanelSymbol *symbol, int64_t row);

/* The target at this row, as it is published beside a forecast; and in the units of an outcome. */
double panel_shown(const Panel *panel, int64_t row);
double panel_latest(const Panel *panel, int64_t row);

/* The level that outcomes from this origin are measured from. */
static inline double panel_zero(const Panel *panel, int64_t origin) {
    return panel->kind->relative ? panel->bars[origin].level : 0;
}

/* A level in the target's own unit, as seen from the origin. */
static inline double panel_value(const Panel *panel, int64_t origin, double level) {
    return panel->kind->decode(level - panel_zero(panel, origin), panel->values[origin]);
}
