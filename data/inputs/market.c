/* For each bar, the mean over the training symbols of the target's first input, taking each
 * symbol's latest at or before that time unless it has since been silent for its gap limit. */
#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/panel.h"

/* Sums are of whole multiples of this, and so are exact wherever the reading began. */
#define GRAIN 0x1p-24

typedef struct Total {
    int64_t sum, count;
} Total;

/* Where the grid reaches `time`, at or after `from`. That is most often the very next place. */
static int64_t seek(const Panel *p, int64_t from, Time time) {
    if (from + 1 < p->grid_count && p->grid[from + 1] == time) {
        return from + 1;
    }
    return from + times_before(p->grid + from, p->grid_count - from, time);
}

/* Each bar adds its value where it starts to count, and takes it away where it stops. */
static void add_symbol(Total *steps, const Panel *p, const PanelSymbol *s) {
    Time limit = panel_fit(p, s)->gap_limit;
    int64_t end = s->first + s->count;
    for (int64_t row = s->first, at = 0; row < end; row++) {
        at = seek(p, at, p->times[row]);
        if (!isnan(p->bars[row].inputs[0])) {
            Time next = row + 1 < end ? p->times[row + 1] : TIME_MAX;
            int64_t stop = seek(p, at, MIN(next, p->times[row] + limit + 1));
            int64_t grains = llround(p->bars[row].inputs[0] / GRAIN);
            steps[at] = (Total){steps[at].sum + grains, steps[at].count + 1};
            steps[stop] = (Total){steps[stop].sum - grains, steps[stop].count - 1};
        }
    }
}

static bool compute(double *by_row, Panel *p, const Bars *bars, const Feature *feature,
                    Error *error) {
    (void)bars, (void)feature;
    Total *totals = NULL;
    if (!MEMORY_NEW(totals, p->grid_count + 1, error)) {
        return false;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->number >= 0) {
            add_symbol(totals, p, s);
        }
    }
    for (int64_t i = 1; i < p->grid_count; i++) {
        totals[i].sum += totals[i - 1].sum;
        totals[i].count += totals[i - 1].count;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first, at = 0; row < s->first + s->count; row++) {
            at = seek(p, at, p->times[row]);
            Total total = totals[at];
            by_row[row] = total.count ? (double)total.sum * GRAIN / (double)total.count : NAN;
        }
    }
    free(totals);
    return true;
}

static bool has_several_symbols(const Bars *bars, const Fit *fit) {
    (void)fit;
    return bars->symbols.count > 1;
}

const InputFamily input_market = {
    .name = "market",
    .built_in = true,
    .defaults = BIT(ROLE_OBSERVED),
    .type = INPUT_REAL,
    .fixed_type = true,
    .observed_only = true,
    .across = true,
    .history = HISTORY_BARS,
    .suits = has_several_symbols,
    .compute = compute,
};
