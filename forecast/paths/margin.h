/* A forecast's few quantiles as a whole distribution. Past residuals give the shape: they are
 * stretched piece by piece, so that their quantiles fall on the forecast's. Each tail is stretched
 * as the half that it lies beyond. */
#pragma once

typedef struct Margin {
    const double *residuals; /* rising */
    int residual_count;
    const double *chances, *quantiles; /* the forecast's, rising, in the residuals' units */
    int quantile_count;
} Margin;

/* Never falls as `chance` rises. */
double margin_quantile(const Margin *margin, double chance);
