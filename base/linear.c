#include "base/linear.h"

#include <math.h>
#include <stdint.h>

static void substitute(double *x, const double *factor, int size) {
    for (int64_t i = 0; i < size; i++) {
        for (int64_t k = 0; k < i; k++) {
            x[i] -= factor[i * size + k] * x[k];
        }
        x[i] /= factor[i * size + i];
    }
    for (int64_t i = size - 1; i >= 0; i--) {
        for (int64_t k = i + 1; k < size; k++) {
            x[i] -= factor[k * size + i] * x[k];
        }
        x[i] /= factor[i * size + i];
    }
}

void linear_solve(double *x, double *m, int size) {
    for (int64_t i = 0; i < size; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double left = m[i * size + j];
            for (int64_t k = 0; k < j; k++) {
                left -= m[i * size + k] * m[j * size + k];
            }
            if (j < i) {
                m[i * size + j] = left / m[j * size + j];
            } else {
                m[i * size + i] = left > 1e-12 * m[i * size + i] ? sqrt(left) : INFINITY;
            }
        }
    }
    substitute(x, m, size);
}
