#include "forecast/members/regression/ridge.h"
#include "tests/forecast/noise.h"

enum { ROWS = 4000, WIDTH = 4 };
enum { PLAIN, ALIKE, WIDE, FLAT }; /* the columns; the second is correlated with the first */

typedef struct Table {
    float raw[WIDTH][ROWS], columns[WIDTH][ROWS], responses[ROWS];
    double weights[WIDTH + 1], held_out[RIDGE_FOLDS][WIDTH + 1];
    uint32_t seed;
} Table;

static Table *table_create(void) {
    Table *t = calloc(1, sizeof *t);
    for (int i = 0; i < ROWS; i++) {
        t->raw[PLAIN][i] = (float)draw_normal(&t->seed);
        t->raw[ALIKE][i] = (float)(0.6 * t->raw[PLAIN][i] + 0.8 * draw_normal(&t->seed));
        t->raw[WIDE][i] = (float)(3 + 2 * draw_normal(&t->seed));
        t->raw[FLAT][i] = 7;
    }
    return t;
}

static const double truth[WIDTH + 1] = {0.4, -0.2, 0.1, 0, -0.5};

static double apply(const double *weights, const Table *t, int row) {
    double sum = weights[WIDTH];
    for (int k = 0; k < WIDTH; k++) {
        sum += weights[k] * t->raw[k][row];
    }
    return sum;
}

static void plant_line(Table *t) {
    for (int i = 0; i < ROWS; i++) {
        t->responses[i] = (float)(apply(truth, t, i) + 0.3 * draw_student(&t->seed, 4));
    }
}

static RidgeFit fit_table(Table *t, RidgeLoss loss, const bool *uses) {
    memcpy(t->columns, t->raw, sizeof t->raw);
    Ridge ridge = ridge_create((float *)t->columns, WIDTH,
                               (int64_t[]){0, ROWS / 4, ROWS / 2, 3 * ROWS / 4, ROWS});
    RidgeFit fit = {.loss = loss,
                    .responses = t->responses,
                    .uses = uses,
                    .weights = t->weights,
                    .held_out = (double *)t->held_out};
    ridge_prepare(&ridge, 0);
    ridge_fit(&fit, &ridge);
    ridge_free(&ridge);
    return fit;
}

static void assert_weights(const double *weights, const double *expected, double tolerance) {
    for (int k = 0; k <= WIDTH; k++) {
        assert_near(weights[k], expected[k], tolerance);
    }
}

/* At the minimum, sum psi x = penalty variance(x) w for each column, and sum psi = 0. */
static void assert_is_minimum(const Table *t, const RidgeFit *fit) {
    static const double variances[WIDTH + 1] = {[PLAIN] = 1, [ALIKE] = 1, [WIDE] = 4};
    for (int k = 0; k <= WIDTH; k++) {
        double slope = -fit->penalty * variances[k] * t->weights[k];
        for (int i = 0; i < ROWS && k != FLAT; i++) {
            double fitted = apply(t->weights, t, i);
            double psi = fit->loss == RIDGE_GAMMA
                             ? t->responses[i] / exp(fitted) - 1
                             : CLAMP(t->responses[i] - fitted, -fit->threshold, fit->threshold);
            slope += psi * (k < WIDTH ? t->raw[k][i] : 1);
        }
        assert_near(slope / ROWS, 0, 1e-3);
    }
}

TEST(hubers_fit_is_the_minimum_of_its_loss) {
    Table *t = table_create();
    plant_line(t);
    RidgeFit fit = fit_table(t, RIDGE_HUBER, NULL);
    assert_is_minimum(t, &fit);
    assert_weights(t->weights, truth, 0.02);
    free(t);
}

TEST(the_gamma_fit_is_the_minimum_of_its_loss) {
    Table *t = table_create();
    for (int i = 0; i < ROWS; i++) {
        double size = fabs(draw_normal(&t->seed)) * sqrt(M_PI / 2);
        t->responses[i] = (float)(exp(apply(truth, t, i)) * size);
    }
    RidgeFit fit = fit_table(t, RIDGE_GAMMA, NULL);
    assert_is_minimum(t, &fit);
    assert_weights(t->weights, truth, 0.05);
    free(t);
}

TEST(wild_responses_hardly_move_the_weights) {
    Table *t = table_create();
    plant_line(t);
    for (int i = 0; i < ROWS; i += 200) {
        t->responses[i] = 30; /* least squares would add 0.15 to the constant */
    }
    fit_table(t, RIDGE_HUBER, NULL);
    assert_weights(t->weights, truth, 0.03);
    free(t);
}

TEST(missing_responses_are_left_out) {
    Table *t = table_create();
    plant_line(t);
    for (int i = 0; i < ROWS; i += 3) {
        t->responses[i] = NAN;
    }
    fit_table(t, RIDGE_HUBER, NULL);
    assert_weights(t->weights, truth, 0.03);
    free(t);
}

/* Least squares would give the first column a weight whose variance is 1 / (0.64 ROWS). */
TEST(noise_gets_next_to_no_weight) {
    enum { TRIALS = 20 };
    Table *t = table_create();
    double variance = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int i = 0; i < ROWS; i++) {
            t->responses[i] = (float)draw_normal(&t->seed);
        }
        fit_table(t, RIDGE_HUBER, NULL);
        variance += pow(t->weights[PLAIN], 2) / TRIALS;
    }
    assert_true(variance < 0.3 / (0.64 * ROWS));
    free(t);
}

TEST(a_column_that_may_not_be_used_passes_its_part_to_one_like_it) {
    Table *t = table_create();
    plant_line(t);
    fit_table(t, RIDGE_HUBER, (bool[WIDTH]){[PLAIN] = true, [WIDE] = true, [FLAT] = true});
    assert_true(t->weights[ALIKE] == 0 && t->weights[FLAT] == 0);
    assert_near(t->weights[PLAIN], truth[PLAIN] + 0.6 * truth[ALIKE], 0.02);
    free(t);
}

TEST(held_out_weights_forget_their_own_fold) {
    Table *t = table_create();
    plant_line(t);
    for (int i = 0; i < ROWS / 4; i++) {
        t->responses[i] += 0.2f * t->raw[PLAIN][i];
    }
    fit_table(t, RIDGE_HUBER, NULL);
    assert_near(t->weights[PLAIN], truth[PLAIN] + 0.2 / 4, 0.015);
    assert_near(t->held_out[0][PLAIN], truth[PLAIN], 0.02);
    assert_near(t->held_out[1][PLAIN] - t->weights[PLAIN], 0.2 / 3 - 0.2 / 4, 0.01);
    free(t);
}

RUN_TESTS(CASE(hubers_fit_is_the_minimum_of_its_loss),
          CASE(the_gamma_fit_is_the_minimum_of_its_loss),
          CASE(wild_responses_hardly_move_the_weights), CASE(missing_responses_are_left_out),
          CASE(noise_gets_next_to_no_weight),
          CASE(a_column_that_may_not_be_used_passes_its_part_to_one_like_it),
          CASE(held_out_weights_forget_their_own_fold))
