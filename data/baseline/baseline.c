#include "data/baseline/baseline.h"

#include "data/target/derive.h"

const char *baseline_name(const Job *job) {
    return job->target.kind == TARGET_PRICE ? "EWMA" : "HAR";
}

/* With a constant, these span what the means over 1, 5 and 22 bars do. */
void baseline_terms(double terms[TERM_COUNT], const Panel *panel, const SymbolFit *fit,
                    int64_t row) {
    const Bar *bar = &panel->bars[row];
    terms[TERM_CONSTANT] = 1;
    terms[TERM_WEEK] = bar->week / bar->unit;
    terms[TERM_MONTH] = bar->month / bar->unit;
    terms[TERM_LEVEL] =
        (bar->level - fit->profile[bar->slot] - bar->month - fit->level.mean) / bar->unit;
}

void baseline_frames(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                     const uint8_t *slots) {
    const SymbolFit *fit = panel_fit(panel, symbol);
    const Bar *bar = &panel->bars[row];
    double terms[TERM_COUNT];
    double variance = 0;
    baseline_terms(terms, panel, fit, row);
    for (int h = 0; h < panel->job->horizon; h++) {
        double profile = fit->profile[slots ? slots[h] : bar[h + 1].slot];
        if (panel->job->target.kind == TARGET_PRICE) {
            variance += profile != 0 ? exp(2 * profile) : 1;
            frames[h] = (Frame){bar->level, bar->unit * sqrt(variance)};
            continue;
        }
        double change = 0;
        for (int t = 0; t < TERM_COUNT; t++) {
            change += fit->regressions[h][t] * terms[t];
        }
        frames[h] = (Frame){bar->level - fit->profile[bar->slot] + bar->unit * change + profile,
                            bar->unit * fit->regressions[h][TERM_SPREAD]};
    }
}

Frame baseline_network_frame(const Panel *panel, const PanelSymbol *symbol, int64_t row,
                             Frame baseline) {
    if (panel->job->target.anchor || panel->job->target.kind == TARGET_PRICE) {
        return baseline;
    }
    Scaler scaler = target_scaler(panel, symbol, row);
    return (Frame){scaler.mean, scaler.deviation};
}

Frame baseline_naive_frame(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    const Bar *bar = &panel->bars[row];
    return (Frame){bar->level, symbol->number < 0 ? bar->unit : panel_fit(panel, symbol)->change};
}
