/* The forecast to beat: EWMA volatility for a price, and HAR for a volatility or a value.
 * docs/accuracy.md defines both. */
#pragma once

#include "data/panel.h"

/* A forecast of a level is center + scale * a standardised quantile. */
typedef struct Frame {
    double center, scale;
} Frame;

/* Chooses the training symbols and fits the baseline on bars before `until`. It leaves every Bar
 * derived. Symbols that the fit already has keep their scalers. */
bool baseline_fit(Fit *fit, Panel *panel, Time until, Error *error);

/* One frame for each step. `slots` are those of the future bars; NULL takes them as they came. */
void baseline_frames(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                     const uint8_t *slots);

/* The frame that the network's output is in. */
Frame baseline_network_frame(const Panel *panel, const PanelSymbol *symbol, int64_t row,
                             Frame baseline);

/* No change, with a constant spread. */
Frame baseline_naive_frame(const Panel *panel, const PanelSymbol *symbol, int64_t row);

const char *baseline_name(const Job *job);

/* The regressors of HAR at a row, in the symbol's units. */
void baseline_terms(double terms[TERM_COUNT], const Panel *panel, const SymbolFit *fit,
                    int64_t row);
