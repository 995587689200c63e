/* What the HAR baselines share: least squares on four terms, for each symbol and step. */
#pragma once

#include "data/panel.h"

/* A step's coefficients: one for each term, and the deviation of what they leave. */
enum { TERM_COUNT = 4, TERM_SPREAD = TERM_COUNT, COEFFICIENTS };

typedef struct Autoregression {
    void (*terms)(double terms[TERM_COUNT], const Panel *panel, const SymbolFit *fit, int64_t row);
    double (*response)(const Panel *panel, const SymbolFit *fit, int64_t row, int step,
                       double outcome);
    int pooled_terms; /* the first that many serve a symbol with too little history of its own */
} Autoregression;

/* The first term is the constant 1. */
bool autoregression_fit(const Autoregression *model, Fit *fit, const Panel *panel, Time until,
                        Error *error);

/* `step` counts from 0. */
static inline double *autoregression_step(const SymbolFit *fit, int step) {
    return fit->coefficients + (int64_t)step * COEFFICIENTS;
}

double autoregression_sum(const double *coefficients, const double terms[TERM_COUNT]);
