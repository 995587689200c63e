#include "forecast/paths/backfill.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum { LEAST_FOR_MARKET = 10, LEAST_FOR_PROXY = 30, MOST_FITTED = 250 };

#define COLLINEAR 1e-6 /* the least share of a proxy's variance that the market must leave */

typedef struct Loadings {
    double market, proxy;
    const float *series; /* the proxy's, or NULL */
    double explained;    /* the sum of squares */
} Loadings;

/* The market stands in for a proxy that lacks the date. */
static double proxy_at(const float *series, const Backfill *b, int at) {
    return series && !isnan(series[at]) ? series[at] : b->market[at];
}

/* On the first step of these dates. */
static Loadings regress(const float *own, const float *series, const Backfill *b, const int *dates,
                        int count) {
    double mm = 0;
    double mp = 0;
    double pp = 0;
    double my = 0;
    double py = 0;
    for (int i = 0; i < count; i++) {
        double market = b->market[dates[i]];
        double proxy = proxy_at(series, b, dates[i]);
        mm += market * market;
        mp += market * proxy;
        pp += proxy * proxy;
        my += market * own[dates[i]];
        py += proxy * own[dates[i]];
    }
    Loadings fit = {0};
    double determinant = mm * pp - mp * mp;
    if (determinant > COLLINEAR * mm * pp) {
        fit.market = (my * pp - py * mp) / determinant;
        fit.proxy = (py * mm - my * mp) / determinant;
        fit.series = series;
    } else if (mm > 0) {
        fit.market = my / mm;
    }
    fit.explained = fit.market * my + fit.proxy * py;
    return fit;
}

static Loadings choose_proxy(const float *own, const Backfill *b, const int *dates, int count) {
    int fitted = MIN(count, MOST_FITTED);
    const int *latest = dates + count - fitted;
    Loadings best = regress(own, NULL, b, latest, fitted);
    for (int i = 0; count >= LEAST_FOR_PROXY && i < b->candidate_count; i++) {
        Loadings fit = regress(own, b->candidates[i], b, latest, fitted);
        if (fit.explained > best.explained) {
            best = fit;
        }
    }
    return best;
}

static double explained_at(const Loadings *fit, const Backfill *b, int at) {
    return fit->market * b->market[at] + fit->proxy * proxy_at(fit->series, b, at);
}

void backfill(float *own, const Backfill *b) {
    int *dates = g_new(int, b->dates);
    int count = 0;
    for (int date = 0; date < b->dates; date++) {
        if (!isnan(own[date])) {
            dates[count++] = date;
        }
    }
    bool regresses = count >= LEAST_FOR_MARKET;
    Loadings fit = regresses ? choose_proxy(own, b, dates, count) : (Loadings){.market = 1};
    for (int date = 0; date < b->dates; date++) {
        if (!isnan(own[date])) {
            continue;
        }
        for (int first = 0; first < b->steps * b->dates; first += b->dates) {
            double value = explained_at(&fit, b, first + date);
            if (regresses) { /* symbols that were listed together take the same date's rest */
                int donor = first + dates[date % count];
                value += own[donor] - explained_at(&fit, b, donor);
            }
            own[first + date] = (float)value;
        }
    }
    g_free(dates);
}
