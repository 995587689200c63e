#include "forecast/members/regression/ridge.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "base/linear.h"
#include "base/macros.h"

enum { LANES = 16, TILE = 1024, ROUNDS = 5 };

/* The first round chooses the penalty, by nearly least squares. */
#define FIRST_THRESHOLD 6
#define MOST_SIZE 15 /* times its mean */

Ridge ridge_create(float *columns, int width, const int64_t starts[RIDGE_FOLDS + 1]) {
    int64_t rows = starts[RIDGE_FOLDS];
    Ridge r = {.width = width,
               .rows = rows,
               .columns = columns,
               .means = g_new0(double, width),
               .deviations = g_new0(double, width),
               .products = g_new0(double, (int64_t)RIDGE_FOLDS *width *width),
               .fitted = g_new0(float, rows),
               .influences = g_new0(float, rows)};
    memcpy(r.starts, starts, sizeof r.starts);
    return r;
}

void ridge_free(Ridge *r) {
    g_free(r->means);
    g_free(r->deviations);
    g_free(r->products);
    g_free(r->fitted);
    g_free(r->influences);
}

/* Of at most a tile. The lanes fix the order of the sum, whatever the processor's vectors. */
static double dot(const float *a, const float *b, int64_t count) {
    float lanes[LANES] = {0};
    double sum = 0;
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (int k = 0; k < LANES; k++) {
            lanes[k] += a[i + k] * b[i + k];
        }
    }
    for (; i < count; i++) {
        sum += a[i] * b[i];
    }
    for (int k = 0; k < LANES; k++) {
        sum += lanes[k];
    }
    return sum;
}

static float *column_of(const Ridge *r, int64_t k) {
    return r->columns + k * r->rows;
}

static void standardise(Ridge *r, int k) {
    float *x = column_of(r, k);
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < r->rows; i++) {
        sum += x[i];
        squares += (double)x[i] * x[i];
    }
    r->means[k] = sum / (double)r->rows;
    double variance = squares / (double)r->rows - r->means[k] * r->means[k];
    r->deviations[k] = variance > 1e-6 ? sqrt(variance) : INFINITY;
    float mean = (float)r->means[k];
    float factor = (float)(1 / r->deviations[k]);
    for (int64_t i = 0; i < r->rows; i++) {
        x[i] = (x[i] - mean) * factor;
    }
}

void ridge_prepare(Ridge *r, int first) {
    int64_t width = r->width;
    for (int k = first; k < width; k++) {
        standardise(r, k);
    }
    for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
        double *products = r->products + fold * width * width;
        memset(products + first * width, 0, sizeof *products * (size_t)((width - first) * width));
        for (int64_t at = r->starts[fold]; at < r->starts[fold + 1]; at += TILE) {
            int64_t count = MIN(TILE, r->starts[fold + 1] - at);
            for (int64_t a = first; a < width; a++) {
                for (int64_t b = 0; b <= a; b++) {
                    products[a * width + b] +=
                        dot(column_of(r, a) + at, column_of(r, b) + at, count);
                }
            }
        }
    }
}

/* One fit under way, on the `size` columns that it uses. */
typedef struct Solver {
    Ridge *ridge;
    RidgeFit *fit;
    int size;
    int *used;
    double constant;
    double *weights, *step; /* [size] */
    double *gradients;      /* [folds, size]: each column times the influences */
    double *matrix;         /* [size, size] */
} Solver;

static double product_of(const Solver *s, int fold, int a, int b) {
    int64_t width = s->ridge->width;
    return s->ridge->products[(fold * width + s->used[a]) * width + s->used[b]];
}

static void find_gradients(const Solver *s) {
    const Ridge *r = s->ridge;
    for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
        for (int k = 0; k < s->size; k++) {
            double sum = 0;
            for (int64_t at = r->starts[fold]; at < r->starts[fold + 1]; at += TILE) {
                sum += dot(column_of(r, s->used[k]) + at, r->influences + at,
                           MIN(TILE, r->starts[fold + 1] - at));
            }
            s->gradients[fold * s->size + k] = sum;
        }
    }
}

/* Newton's step on all folds but one, which may be RIDGE_FOLDS. */
static void find_step(const Solver *s, int without, double penalty) {
    for (int a = 0; a < s->size; a++) {
        double *row = s->matrix + (int64_t)a * s->size;
        memset(row, 0, sizeof *row * (size_t)(a + 1));
        row[a] = penalty;
        s->step[a] = -penalty * s->weights[a];
        for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
            if (fold == without) {
                continue;
            }
            s->step[a] += s->gradients[fold * s->size + a];
            for (int b = 0; b <= a; b++) {
                row[b] += product_of(s, fold, a, b);
            }
        }
    }
    linear_solve(s->step, s->matrix, s->size);
}

/* What the weights of the other folds take off each fold's sum of squares. */
static double held_out_gain(const Solver *s, double penalty) {
    const double *w = s->step;
    double gain = 0;
    for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
        find_step(s, fold, penalty);
        for (int a = 0; a < s->size; a++) {
            gain +=
                w[a] * (2 * s->gradients[fold * s->size + a] - product_of(s, fold, a, a) * w[a]);
            for (int b = 0; b < a; b++) {
                gain -= 2 * w[a] * product_of(s, fold, a, b) * w[b];
            }
        }
    }
    return gain;
}

static double choose_penalty(const Solver *s) {
    double best = 1e6 * (double)s->ridge->rows;
    double most = 0;
    for (int power = -8; power <= 2; power++) {
        double penalty = pow(10, power / 2.0) * (double)s->ridge->rows;
        double gain = held_out_gain(s, penalty);
        if (gain > most) {
            most = gain;
            best = penalty;
        }
    }
    return best;
}

static double mean_residual(const Ridge *r, const float *responses) {
    double sum = 0;
    double count = 0;
    for (int64_t i = 0; i < r->rows; i++) {
        if (!isnan(responses[i])) {
            sum += fabsf(responses[i] - r->fitted[i]);
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

float ridge_influence(RidgeLoss loss, float response, float fitted, float threshold) {
    if (loss == RIDGE_GAMMA) {
        return fminf(response * expf(-fitted), MOST_SIZE) - 1;
    }
    return CLAMP(response - fitted, -threshold, threshold);
}

/* Their mean is the constant's step, so it is taken out of them, and returned. */
static double find_influences(Ridge *r, const RidgeFit *fit) {
    double sum = 0;
    double count = 0;
    for (int64_t i = 0; i < r->rows; i++) {
        r->influences[i] = 0;
        if (!isnan(fit->responses[i])) {
            r->influences[i] =
                ridge_influence(fit->loss, fit->responses[i], r->fitted[i], (float)fit->threshold);
            sum += r->influences[i];
            count++;
        }
    }
    float mean = (float)(sum / fmax(count, 1));
    for (int64_t i = 0; i < r->rows; i++) {
        if (!isnan(fit->responses[i])) {
            r->influences[i] -= mean;
        }
    }
    return mean;
}

static void find_fitted(const Solver *s) {
    const Ridge *r = s->ridge;
    for (int64_t at = 0; at < r->rows; at += TILE) {
        float *fitted = r->fitted + at;
        int64_t count = MIN(TILE, r->rows - at);
        for (int64_t i = 0; i < count; i++) {
            fitted[i] = (float)s->constant;
        }
        for (int k = 0; k < s->size; k++) {
            const float *x = column_of(r, s->used[k]) + at;
            float weight = (float)s->weights[k];
            for (int64_t i = 0; i < count && weight != 0; i++) {
                fitted[i] += weight * x[i];
            }
        }
    }
}

/* The weights, plus `step` if there is one, for the columns as they were filled. */
static void unstandardise(double *out, const Solver *s, const double *step) {
    const Ridge *r = s->ridge;
    memset(out, 0, sizeof *out * (size_t)r->width);
    out[r->width] = s->constant;
    for (int k = 0; k < s->size; k++) {
        int column = s->used[k];
        out[column] = (s->weights[k] + (step ? step[k] : 0)) / r->deviations[column];
        out[r->width] -= out[column] * r->means[column];
    }
}

static void solve(Solver *s) {
    Ridge *r = s->ridge;
    RidgeFit *fit = s->fit;
    find_fitted(s);
    if (fit->loss == RIDGE_GAMMA) {
        s->constant = log(fmax(mean_residual(r, fit->responses), 1e-3));
        find_fitted(s);
    }
    for (int round = 0; round < ROUNDS; round++) {
        fit->threshold =
            (round > 0 ? RIDGE_THRESHOLD : FIRST_THRESHOLD) * mean_residual(r, fit->responses);
        s->constant += find_influences(r, fit);
        find_gradients(s);
        if (round == 0) {
            fit->penalty = choose_penalty(s);
        }
        find_step(s, RIDGE_FOLDS, fit->penalty);
        for (int k = 0; k < s->size; k++) {
            s->weights[k] += s->step[k];
        }
        find_fitted(s);
    }
}

void ridge_fit(RidgeFit *fit, Ridge *r) {
    int64_t width = r->width;
    Solver s = {.ridge = r,
                .fit = fit,
                .used = g_new(int, width),
                .weights = g_new0(double, width),
                .step = g_new(double, width),
                .gradients = g_new(double, RIDGE_FOLDS *width),
                .matrix = g_new(double, width *width)};
    for (int k = 0; k < width; k++) {
        if (isfinite(r->deviations[k]) && (!fit->uses || fit->uses[k])) {
            s.used[s.size++] = k;
        }
    }
    solve(&s);
    unstandardise(fit->weights, &s, NULL);
    if (fit->held_out) { /* one more step from the whole fit, without each fold in turn */
        find_influences(r, fit);
        find_gradients(&s);
        for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
            find_step(&s, fold, fit->penalty);
            unstandardise(fit->held_out + fold * (width + 1), &s, s.step);
        }
    }
    g_free(s.used);
    g_free(s.weights);
    g_free(s.step);
    g_free(s.gradients);
    g_free(s.matrix);
}
