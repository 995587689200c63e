#include "data/anchor/ridge.h"

#include <math.h>
#include <string.h>

#include "base/linear.h"
#include "base/macros.h"
#include "base/memory.h"

enum { LANES = 16, TILE = 1024, ROUNDS = 5 };

/* In mean residuals. The first round, which chooses the penalty, is nearly least squares. */
#define FAR 1.5
#define FIRST_FAR 6

#define MOST_SIZE 15 /* times its mean */

bool ridge_create(Ridge *r, Error *error) {
    int64_t width = r->width;
    r->rows = r->starts[RIDGE_FOLDS];
    return MEMORY_NEW(r->columns, width * r->rows, error) && MEMORY_NEW(r->means, width, error) &&
           MEMORY_NEW(r->deviations, width, error) &&
           MEMORY_NEW(r->products, RIDGE_FOLDS * width * width, error) &&
           MEMORY_NEW(r->room, (width + RIDGE_FOLDS + 1) * width, error) &&
           MEMORY_NEW(r->sums, r->rows, error) && MEMORY_NEW(r->pulls, r->rows, error);
}

void ridge_free(Ridge *r) {
    void *owned[] = {r->columns, r->means, r->deviations, r->products, r->room, r->sums, r->pulls};
    for (int i = 0; i < COUNT_OF(owned); i++) {
        free(owned[i]);
    }
    *r = (Ridge){0};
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

/* A column that hardly varies becomes zeros. */
static void standardise(Ridge *r, int k) {
    float *x = r->columns + k * r->rows;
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
                        dot(r->columns + a * r->rows + at, r->columns + b * r->rows + at, count);
                }
            }
        }
    }
}

/* [folds, width]: each column times the pulls. */
static void find_slopes(double *slopes, const Ridge *r) {
    for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
        for (int64_t k = 0; k < r->width; k++, slopes++) {
            *slopes = 0;
            for (int64_t at = r->starts[fold]; at < r->starts[fold + 1]; at += TILE) {
                *slopes += dot(r->columns + k * r->rows + at, r->pulls + at,
                               MIN(TILE, r->starts[fold + 1] - at));
            }
        }
    }
}

/* The equations of all folds but one, which may be RIDGE_FOLDS. */
static void gather(double *matrix, double *x, const Ridge *r, const double *slopes, int without,
                   double penalty) {
    int64_t width = r->width;
    memset(matrix, 0, sizeof *matrix * (size_t)(width * width));
    memset(x, 0, sizeof *x * (size_t)width);
    for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
        for (int64_t i = 0; i < width * width && fold != without; i++) {
            matrix[i] += r->products[fold * width * width + i];
        }
        for (int64_t k = 0; k < width && fold != without; k++) {
            x[k] += slopes[fold * width + k];
        }
    }
    for (int64_t k = 0; k < width; k++) {
        matrix[k * width + k] += penalty;
    }
}

/* What the weights of the other folds take off each fold's sum of squares. */
static double gain_of(const Ridge *r, const double *slopes, double penalty) {
    int64_t width = r->width;
    double *matrix = r->room;
    double *x = matrix + width * width;
    double gain = 0;
    for (int fold = 0; fold < RIDGE_FOLDS; fold++) {
        const double *products = r->products + fold * width * width;
        gather(matrix, x, r, slopes, fold, penalty);
        linear_solve(x, matrix, r->width);
        for (int64_t a = 0; a < width; a++) {
            gain += x[a] * (2 * slopes[fold * width + a] - products[a * width + a] * x[a]);
            for (int64_t b = 0; b < a; b++) {
                gain -= 2 * x[a] * products[a * width + b] * x[b];
            }
        }
    }
    return gain;
}

static double choose_penalty(const Ridge *r, const double *slopes) {
    double best = 1e6 * (double)r->rows;
    double most = 0;
    for (int power = -8; power <= 2; power++) {
        double penalty = pow(10, power / 2.0) * (double)r->rows;
        double gain = gain_of(r, slopes, penalty);
        best = gain > most ? penalty : best;
        most = fmax(most, gain);
    }
    return best;
}

static double mean_size(const Ridge *r, const float *responses, bool of_residuals) {
    double sum = 0;
    double count = 0;
    for (int64_t i = 0; i < r->rows; i++) {
        if (!isnan(responses[i])) {
            sum += fabsf(responses[i] - (of_residuals ? r->sums[i] : 0));
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

/* How far each row would move its sum, less the mean of that, which is returned. */
static double find_pulls(Ridge *r, const float *responses, RidgeLink link, int round) {
    float limit = (float)((round ? FAR : FIRST_FAR) * mean_size(r, responses, true));
    double sum = 0;
    double count = 0;
    for (int64_t i = 0; i < r->rows; i++) {
        float y = responses[i];
        r->pulls[i] = isnan(y)              ? 0
                      : link == RIDGE_GAMMA ? fminf(y * expf(-r->sums[i]), MOST_SIZE) - 1
                                            : CLAMP(y - r->sums[i], -limit, limit);
        sum += r->pulls[i];
        count += !isnan(y);
    }
    float mean = (float)(sum / fmax(count, 1));
    for (int64_t i = 0; i < r->rows; i++) {
        r->pulls[i] -= isnan(responses[i]) ? 0 : mean;
    }
    return mean;
}

static void find_sums(Ridge *r, const double *weights) {
    for (int64_t at = 0; at < r->rows; at += TILE) {
        float *sums = r->sums + at;
        int64_t count = MIN(TILE, r->rows - at);
        for (int64_t i = 0; i < count; i++) {
            sums[i] = (float)weights[r->width];
        }
        for (int64_t k = 0; k < r->width; k++) {
            const float *x = r->columns + k * r->rows + at;
            float weight = (float)weights[k];
            for (int64_t i = 0; i < count && weight != 0; i++) {
                sums[i] += weight * x[i];
            }
        }
    }
}

/* Both links are fitted by steps with the curvature of least squares, which never changes. */
void ridge_fit(double *weights, Ridge *r, const float *responses, RidgeLink link) {
    int64_t width = r->width;
    double *matrix = r->room;
    double *step = matrix + width * width;
    double *slopes = step + width;
    double penalty = 0;
    memset(weights, 0, sizeof *weights * (size_t)width);
    weights[width] = link == RIDGE_GAMMA ? log(fmax(mean_size(r, responses, false), 1e-3)) : 0;
    find_sums(r, weights);
    for (int round = 0; round < ROUNDS; round++) {
        weights[width] += find_pulls(r, responses, link, round);
        find_slopes(slopes, r);
        penalty = round ? penalty : choose_penalty(r, slopes);
        gather(matrix, step, r, slopes, RIDGE_FOLDS, penalty);
        for (int64_t k = 0; k < width; k++) {
            step[k] -= penalty * weights[k];
        }
        linear_solve(step, matrix, r->width);
        for (int64_t k = 0; k < width; k++) {
            weights[k] += step[k];
        }
        find_sums(r, weights);
    }
    for (int64_t k = 0; k < width; k++) {
        weights[k] /= r->deviations[k];
        weights[width] -= weights[k] * r->means[k];
    }
}
