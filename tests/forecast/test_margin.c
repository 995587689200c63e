#include "forecast/paths/margin.h"
#include "tests/unit.h"

enum { COUNT = 99 };

static const double chances[] = {0.1, 0.5, 0.9};

/* Evenly spread from -49 to 49, so that the residual at a chance is 100 * (chance - 0.5). */
static void spread(double *residuals) {
    for (int i = 0; i < COUNT; i++) {
        residuals[i] = i - 49;
    }
}

TEST(each_tail_is_stretched_as_the_half_that_it_lies_beyond) {
    double residuals[COUNT];
    spread(residuals);
    Margin m = {.residuals = residuals,
                .residual_count = COUNT,
                .chances = chances,
                .quantiles = (double[]){-80, 0, 20},
                .quantile_count = 3};
    assert_near(margin_quantile(&m, 0.02), -96, 1e-9);
    assert_near(margin_quantile(&m, 0.3), -40, 1e-9);
    assert_near(margin_quantile(&m, 0.9), 20, 1e-9);
    assert_near(margin_quantile(&m, 0.98), 24, 1e-9);
}

TEST(one_quantile_only_shifts_the_residuals) {
    double residuals[COUNT];
    spread(residuals);
    Margin m = {.residuals = residuals,
                .residual_count = COUNT,
                .chances = chances + 2,
                .quantiles = (double[]){45},
                .quantile_count = 1};
    assert_near(margin_quantile(&m, 0.5), 5, 1e-9);
    assert_near(margin_quantile(&m, 0.95), 50, 1e-9);
}

TEST(residuals_that_tie_still_give_the_forecasts_quantiles_in_order) {
    double residuals[COUNT] = {[COUNT - 1] = 1};
    Margin m = {.residuals = residuals,
                .residual_count = COUNT,
                .chances = chances,
                .quantiles = (double[]){-1, 0, 3},
                .quantile_count = 3};
    for (int q = 0; q < 3; q++) {
        assert_near(margin_quantile(&m, chances[q]), m.quantiles[q], 1e-9);
    }
    for (int i = 1; i < 999; i++) {
        assert_true(margin_quantile(&m, i / 1000.0) <= margin_quantile(&m, (i + 1) / 1000.0));
    }
}

RUN_TESTS(CASE(each_tail_is_stretched_as_the_half_that_it_lies_beyond),
          CASE(one_quantile_only_shifts_the_residuals),
          CASE(residuals_that_tie_still_give_the_forecasts_quantiles_in_order))
