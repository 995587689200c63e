#include "data/doubt.h"

#include "base/sorted.h"

enum { PACE_BARS = 9, WEEK_SAMPLES = 60, LEAST_TAIL = 250 };

#define HALT_DROP 1.6 /* in log volatility, from its mean over a month: to a fifth */

const char *status_name(Status status) {
#define STATUS_NAME(id, name) name,
    static const char *const names[] = {STATUSES(STATUS_NAME)};
    return names[status];
}

static bool is_halted(const Panel *p, const PanelSymbol *s, int64_t row) {
    (void)s;
    return p->kind->is_volatility &&
           panel_kept(p, INGREDIENT_MONTH, row) < -fmax(HALT_DROP, 3 * panel_unit(p, row));
}

static bool has_other_pace(const Panel *p, const PanelSymbol *s, int64_t row) {
    double gaps[PACE_BARS];
    if (row - s->first < PACE_BARS) {
        return false;
    }
    for (int i = 0; i < PACE_BARS; i++) {
        gaps[i] = (double)(p->times[row - i] - p->times[row - i - 1]) / (double)p->fit->interval;
    }
    return quantile_of(gaps, PACE_BARS, 0.25) > 2.5 || quantile_of(gaps, PACE_BARS, 0.5) < 0.3;
}

/* Only an annualised target depends on how many daily bars a week holds. */
static bool has_other_week(const Panel *p, const PanelSymbol *s, int64_t row) {
    if (!p->kind->trailing || p->fit->interval != DAY || row - s->first < WEEK_SAMPLES) {
        return false;
    }
    double days = (double)(p->times[row] - p->times[row - WEEK_SAMPLES]) / DAY;
    return (WEEK_SAMPLES / days > 0.9) != (panel_fit(p, s)->rhythm.per_year > 300);
}

static bool lacks_its_history(const Panel *p, const PanelSymbol *s, int64_t row) {
    return s->number >= 0 && row - s->first < LEAST_TAIL &&
           p->times[s->first] > panel_fit(p, s)->first_bar;
}

static bool lacks_its_market(const Panel *p, const PanelSymbol *s, int64_t row) {
    (void)s, (void)row;
    return 2 * p->trained_symbols < p->fit->symbols.count && fit_has_market(p->fit);
}

static bool is_new(const Panel *p, const PanelSymbol *s, int64_t row) {
    return s->number < 0 &&
           (row - s->first < LEAST_TAIL || names_find(&p->fit->vetted, s->name) < 0);
}

/* Each holds where the bar has its mark, or else by its test. */
static const struct {
    Doubt doubt;
    BarMarks mark;
    bool (*holds)(const Panel *panel, const PanelSymbol *symbol, int64_t row);
} doubts[] = {
    {{STATUS_SUSPECT, "it jumped, or had a bad bar, not long ago"}, .mark = MARK_SUSPECT},
    {{STATUS_SUSPECT, "it is often below zero, so its target.kind should be value"},
     .mark = MARK_NO_PRICE},
    {{STATUS_SUSPECT, "its last bar has almost no range, as in a halt"}, .holds = is_halted},
    {{STATUS_STALE, "its value has frozen"}, .mark = MARK_FROZEN},
    {{STATUS_STALE, "an observed input has stopped"}, .mark = MARK_STARVED},
    {{STATUS_STALE, "most of the market that it was trained with is missing"},
     .holds = lacks_its_market},
    {{STATUS_IRREGULAR, "its bars come at another pace than the job's"}, .holds = has_other_pace},
    {{STATUS_IRREGULAR, "it stands still far more, or less, often than the others"},
     .mark = MARK_COARSE},
    {{STATUS_RETRAIN, "the market closes after it, and the model does not allow for that"},
     .mark = MARK_LED},
    {{STATUS_RETRAIN, "the model annualises it by another calendar"}, .holds = has_other_week},
    {{STATUS_SHORT_HISTORY, "only the end of the history that it was trained on is there"},
     .holds = lacks_its_history},
    {{STATUS_NEW_SYMBOL}, .holds = is_new},
};

Doubt doubt_at(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    for (int i = 0; i < COUNT_OF(doubts); i++) {
        if (doubts[i].holds ? doubts[i].holds(panel, symbol, row)
                            : (panel->bars[row].marks & doubts[i].mark) != 0) {
            return doubts[i].doubt;
        }
    }
    return (Doubt){.status = STATUS_OK};
}
