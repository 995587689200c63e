/* Every symbol's bars, end to end, with the network's inputs beside them. Windows are gathered from
 * here and never copied out. Start from {0}. */
#pragma once

#include "data/fit.h"
#include "data/read/bars.h"
#include "data/target/kind.h"

enum {
    WARM_UP_BARS = 22, /* before a series has a baseline */
    CARRY_BARS = 64,   /* that a missing value is carried forward */
    /* Nothing at a bar depends on more bars before it than this: the slow average's 512, of values
     * that may be carried, and some to spare. So a forecast need read no more. */
    HISTORY_BARS = 640,
    SCREENED_HISTORY_BARS = 1088, /* the same where ticks are screened first */
};

typedef struct Bar {
    double value; /* the target as it is stored, and published */
    double level; /* what is modelled: see data/target/kind.h; NaN if masked */
    float unit;   /* a usual change of level: for a price, the EWMA volatility */
    float change; /* of level since the bar before, less its profile; NaN if held back */
    float calm;   /* a usual change over the long run, where the baseline finds one */
    int32_t age;  /* bars since the series began or restarted, this one included */
    uint8_t slot;
    bool jump : 1, flat : 1;
    bool held_back : 1; /* a jump that the running figures leave out: see data/target/ticks.h */
    bool reverts : 1;   /* it undid the jump before it, which was therefore a bad tick */
    bool floored : 1;   /* it has never been negative */
    bool starved : 1;   /* an observed input has stopped */
    bool unfilled : 1;  /* a row ahead whose known input is only an older value, carried forward */
} Bar;

/* A bar's level less its means over 5, 22 and some 180 bars, where the baseline finds them. */
typedef struct Distances {
    float week, month, slow;
} Distances;

/* The target's own inputs to the network, before scaling: its latest move, and its slower one. */
typedef struct OwnInputs {
    float move, trend;
} OwnInputs;

/* What a bar's open, high, low, close and volume say by themselves: see data/whole_bar.h. */
typedef struct Candle {
    float move, body, spread, place, volume;
} Candle;

/* What was odd about a symbol's data. */
typedef struct Notes {
    int64_t missing, no_logarithm, carried, unreadable, gaps, jumps, flat;
    Time longest_gap, gap_end, first_jump;
} Notes;

struct PanelSymbol {
    const char *name;
    Series *series;
    int64_t first, count, ahead; /* rows of the panel */
    int number;                  /* in the fit, or -1 for a symbol that was not trained on */
    Notes notes;
};

struct Panel {
    const Job *job;
    const TargetKind *kind;
    const Fit *fit;
    Calendar calendar;
    PanelSymbol *symbols;
    int symbol_count;
    int threads;           /* see data/parts.h; 0 is one */
    int64_t rows, longest; /* in all, with a horizon of padding at the end; of one symbol */
    Time *times;
    Bar *bars;
    Distances *distances;    /* [rows]; zeros that are never written take no memory */
    OwnInputs *own_inputs;   /* [rows], until the inputs have read them */
    float *values;           /* [rows, features] */
    float *factors, *shifts; /* [rows, horizon]: see frame_of_regression(); each may be NULL */
    Candle *candles;   /* [rows], if an input needs them, until the regression has read them */
    float *garch;      /* [rows] of a price: the next bar's variance; or NULL */
    uint64_t *squares; /* [rows]: see data/target/squares.h; or NULL */
    Time *grid;        /* every time at which some symbol has a bar, rising */
    int64_t grid_count;
};

void panel_free(Panel *panel);

static inline const SymbolFit *panel_fit(const Panel *panel, const PanelSymbol *symbol) {
    return symbol->number < 0 ? &panel->fit->pooled : &panel->fit->by_symbol[symbol->number];
}

static inline int64_t panel_last_row(const PanelSymbol *symbol) {
    return symbol->first + symbol->count - 1;
}

/* The row after the last that has inputs of this role: rows ahead have only the known ones. */
static inline int64_t panel_input_end(const PanelSymbol *symbol, Role role) {
    return symbol->first + symbol->count + (role == ROLE_KNOWN ? symbol->ahead : 0);
}

/* The symbol that a row belongs to. */
const PanelSymbol *panel_symbol_of(const Panel *panel, int64_t row);

/* The row after the symbol's last bar before `time`. */
int64_t panel_row_at(const Panel *panel, const PanelSymbol *symbol, Time time);

/* Whether the baseline can forecast from this row, and whether the network can. */
bool panel_has_baseline(const Panel *panel, int64_t row);
bool panel_has_window(const Panel *panel, int64_t row);

/* Whether the baseline can forecast from this row, and the feed had neither frozen nor jumped. */
static inline bool panel_is_sample(const Panel *panel, int64_t row) {
    return panel_has_baseline(panel, row) && !panel->bars[row].flat && !panel->bars[row].held_back;
}

/* The level `step` bars after `row`; NaN if it is masked, at or after row `end`, past a gap, or
 * shown by a bar before `end` to be a bad tick. */
double panel_outcome(const Panel *panel, int64_t row, int step, int64_t end);

/* The row after the last of those that follow `row` without a restart, at most `end`. */
int64_t panel_stretch_end(const Panel *panel, int64_t row, int64_t end);

/* The mean and deviation that standardise the level at this row. */
Scaler panel_level_scaler(const Panel *panel, const PanelSymbol *symbol, int64_t row);

/* The target at this row, in the units of an outcome. */
static inline double panel_latest(const Panel *panel, int64_t row) {
    return panel->kind->outcome ? panel->kind->encode(panel->bars[row].value, 1)
                                : panel->bars[row].level;
}

/* The level that outcomes from this origin are measured from. */
static inline double panel_zero(const Panel *panel, int64_t origin) {
    return panel->kind->relative ? panel->bars[origin].level : 0;
}

/* A level in the target's own unit, as seen from the origin. */
static inline double panel_value(const Panel *panel, int64_t origin, double level) {
    return panel->kind->decode(level - panel_zero(panel, origin), panel->bars[origin].value);
}
