#include "forecast/calibrate/step.h"
#include "tests/forecast/noise.h"

#define BAND 2.56

static const Quantiles deciles = {.count = 3, .levels = {0.1, 0.5, 0.9}};

static void step_from_zero(float *offsets, const Quantiles *quantiles, const double *residuals) {
    memset(offsets, 0, sizeof *offsets * (size_t)quantiles->count);
    calibration_step(offsets, residuals, quantiles, 1 / BAND);
}

TEST(an_outcome_inside_narrows_the_band_and_hardly_moves_the_median) {
    float offsets[3];
    step_from_zero(offsets, &deciles, (double[]){1, 0.2, -1});
    assert_near(offsets[0], 0.1, 1e-6);
    assert_near(offsets[1], 0.5 / 10, 1e-6);
    assert_near(offsets[2], -0.1, 1e-6);
}

/* The gradients are -0.9 and -0.1: a shift of -0.5, and a widening of 0.4 on each side. */
TEST(a_breach_widens_the_band_and_shifts_it_by_a_tenth) {
    float offsets[3];
    step_from_zero(offsets, &deciles, (double[]){-1, -2, -3});
    assert_near(offsets[0], -0.4 - 0.05, 1e-6);
    assert_near(offsets[2], 0.4 - 0.05, 1e-6);
}

TEST(a_quantile_with_no_partner_takes_its_whole_step) {
    float offsets[3];
    step_from_zero(offsets, &(Quantiles){.count = 3, .levels = {0.01, 0.1, 0.9}},
                   (double[]){-1, -2, -3});
    assert_near(offsets[0], -0.99, 1e-6);
    assert_near(offsets[1], -0.45, 1e-6);
}

TEST(an_outcome_on_every_quantile_moves_none) {
    float offsets[3];
    step_from_zero(offsets, &deciles, (double[]){0, 0, 0});
    assert_true(offsets[0] == 0 && offsets[1] == 0 && offsets[2] == 0);
}

TEST(offsets_settle_on_the_quantiles_of_the_outcomes) {
    enum { COUNT = 40000 };
    const double normal[] = {-1.2816, 0, 1.2816};
    float offsets[3] = {0};
    double means[3] = {0};
    uint32_t seed = 0;
    for (int i = -COUNT; i < COUNT; i++) {
        double outcome = 0.5 + 2 * draw_normal(&seed);
        double residuals[3];
        for (int q = 0; q < 3; q++) {
            residuals[q] = outcome - offsets[q];
            means[q] += i < 0 ? 0 : offsets[q] / COUNT;
        }
        calibration_step(offsets, residuals, &deciles, 0.01);
    }
    for (int q = 0; q < 3; q++) {
        assert_near(means[q], 0.5 + 2 * normal[q], 0.05);
    }
}

TEST(offsets_stay_bounded_when_every_outcome_is_a_breach) {
    float offset = 0;
    for (int i = 0; i < 1000; i++) {
        calibration_step(&offset, (double[]){-1}, &(Quantiles){.count = 1, .levels = {0.01}}, 0.1);
    }
    assert_near(offset, -6, 0);
}

RUN_TESTS(CASE(an_outcome_inside_narrows_the_band_and_hardly_moves_the_median),
          CASE(a_breach_widens_the_band_and_shifts_it_by_a_tenth),
          CASE(a_quantile_with_no_partner_takes_its_whole_step),
          CASE(an_outcome_on_every_quantile_moves_none),
          CASE(offsets_settle_on_the_quantiles_of_the_outcomes),
          CASE(offsets_stay_bounded_when_every_outcome_is_a_breach))
