/* Target kinds and their baselines. */
#include "data/target/kinds.h"
#include "tests/fitted.h"

TEST(every_kind_publishes_the_value_that_it_was_given) {
    uint32_t seed = 0;
    for (const char *const *name = target_kind_names; *name; name++) {
        const TargetKind *kind = target_kind_named(*name);
        for (int i = 0; i < 100; i++) {
            double value = 0.01 * (double)(1 + draw(&seed, 100000));
            double origin = 0.01 * (double)(1 + draw(&seed, 100000));
            assert_near(kind->decode(kind->encode(value, origin), origin), value, 1e-12 * value);
        }
    }
}

TEST(only_a_value_has_an_outcome_below_zero) {
    assert_true(isnan(target_kind_named("price")->encode(-1, 1)));
    assert_true(isnan(target_kind_named("volatility")->encode(0, 1)));
    assert_true(target_kind_named("value")->encode(-1, 1) == -1);
}

TEST(ewma_finds_the_volatility_and_grows_with_the_root_of_the_step) {
    Fitted *f = fitted_open(300, "100 * exp(0.02 * (i % 2)) AS close", "\"horizon\": 4");
    Frame frames[4];
    fitted_frames(frames, f, MEMBER_ewma, 0, 200);
    assert_near(frames[0].center, log(100), 1e-12);
    assert_near(frames[0].scale, 0.02, 1e-7);
    assert_near(frames[3].scale, 0.04, 1e-7);
    fitted_close(f);
}

TEST(har_returns_to_each_symbols_own_mean_when_bars_are_independent) {
    Fitted *f = fitted_open(3000, "exp(3 * k + u) AS close",
                            "\"target\": {\"kind\": \"volatility\", \"column\": \"close\"}");
    Frame frames[5];
    for (int k = 0; k < 2; k++) {
        fitted_frames(frames, f, MEMBER_har, k, 2500);
        assert_near(frames[0].center, 3 * k + 0.5, 0.06);
        assert_near(frames[0].scale, sqrt(1.0 / 12), 0.01);
    }
    fitted_close(f);
}

RUN_TESTS(CASE(every_kind_publishes_the_value_that_it_was_given),
          CASE(only_a_value_has_an_outcome_below_zero),
          CASE(ewma_finds_the_volatility_and_grows_with_the_root_of_the_step),
          CASE(har_returns_to_each_symbols_own_mean_when_bars_are_independent))
