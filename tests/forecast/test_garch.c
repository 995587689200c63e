#include "forecast/members/garch_fit.h"
#include "tests/forecast/noise.h"

static const Garch share = {.omega = 0.03, .alpha = 0.03, .gamma = 0.12, .beta = 0.88};

static double *simulate(Garch g, int freedom, int count) {
    double *returns = malloc(sizeof *returns * (size_t)count);
    double variance = g.omega / (1 - g.alpha - g.gamma / 2 - g.beta);
    uint32_t seed = 0;
    for (int i = 0; i < count; i++) {
        double x = sqrt(variance) * draw_student(&seed, freedom);
        variance = g.omega + (x < 0 ? g.alpha + g.gamma : g.alpha) * x * x + g.beta * variance;
        returns[i] = x;
    }
    return returns;
}

static void assert_garch(Garch found, Garch expected, double tolerance) {
    assert_near(found.omega, expected.omega, tolerance);
    assert_near(found.alpha, expected.alpha, tolerance);
    assert_near(found.gamma, expected.gamma, tolerance);
    assert_near(found.beta, expected.beta, tolerance);
}

TEST(a_long_series_gives_back_the_parameters_that_made_it) {
    enum { COUNT = 50000 };
    const Garch brief = {.omega = 0.2, .alpha = 0.15, .gamma = 0, .beta = 0.65};
    const Garch lasting = {.omega = 0.005, .alpha = 0.04, .gamma = -0.02, .beta = 0.965};
    const struct {
        Garch truth;
        int freedom;
        double tolerance;
    } cases[] = {{share, 5, 0.015}, {brief, 9, 0.02}, {lasting, 4, 0.004}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        double *returns = simulate(cases[i].truth, cases[i].freedom, COUNT);
        assert_garch(garch_fit(returns, COUNT), cases[i].truth, cases[i].tolerance);
        free(returns);
    }
}

/* From arch 9.0.0 on the same returns: arch_model(x, mean="Zero", o=1, dist="t").fit(). */
TEST(the_fit_is_that_of_the_arch_package) {
    double *returns = simulate(share, 5, 4000);
    Garch arch = {.omega = 0.0246, .alpha = 0.0357, .gamma = 0.0877, .beta = 0.8915};
    assert_garch(garch_fit(returns, 4000), arch, 0.001);
    free(returns);
}

TEST(only_omega_depends_on_the_unit) {
    double *returns = simulate(share, 5, 1000);
    Garch in_percent = garch_fit(returns, 1000);
    for (int i = 0; i < 1000; i++) {
        returns[i] /= 100;
    }
    Garch in_fractions = garch_fit(returns, 1000);
    in_fractions.omega *= 100 * 100;
    assert_garch(in_fractions, in_percent, 1e-9);
    free(returns);
}

TEST(missing_returns_are_skipped_and_do_not_count) {
    double *returns = simulate(share, 5, 1000);
    for (int i = 0; i < 500; i++) {
        returns[i] = NAN;
    }
    assert_garch(garch_fit(returns, 1000), garch_fit(returns + 500, 500), 0);
    assert_true(garch_fit(returns, 750).beta > 0);
    assert_garch(garch_fit(returns, 749), (Garch){0}, 0);
    free(returns);
}

TEST(returns_that_do_not_cluster_keep_their_variance) {
    double *returns = simulate((Garch){.omega = 1}, 5, 4000);
    Garch g = garch_fit(returns, 4000);
    assert_near(g.omega / (1 - garch_persistence(g)), 1, 0.1);
    free(returns);
}

RUN_TESTS(CASE(returns_that_do_not_cluster_keep_their_variance),
          CASE(a_long_series_gives_back_the_parameters_that_made_it),
          CASE(the_fit_is_that_of_the_arch_package), CASE(only_omega_depends_on_the_unit),
          CASE(missing_returns_are_skipped_and_do_not_count))
