#include "data/inputs/families.h"
#include "data/inputs/transform.h"
#include "tests/fitted.h"

static float input_at(const Fitted *f, const char *name, int symbol, int64_t day) {
    const Panel *p = &f->data.panel;
    int i = 0;
    while (strcmp(f->model.fit.features[i].name, name) != 0) {
        assert_true(++i < f->model.fit.feature_count);
    }
    return panel_input(p, p->symbols[symbol].first + day, i);
}

TEST(every_family_is_found_by_its_name_and_has_one_way_to_give_values) {
    for (const InputFamily *const *row = input_families; *row; row++) {
        assert_ptr_equal(input_family_named((*row)->name), *row);
        assert_int_equal(!!(*row)->compute + !!(*row)->at_time + !!(*row)->of_symbol +
                             !!(*row)->term,
                         (*row)->stage != STAGE_FORECASTER);
    }
}

TEST(a_column_is_scaled_for_each_symbol_and_carried_over_a_hole) {
    Fitted *f = fitted_open(200, "1 + u AS close, nullif(i, 50) * (1 + 999 * k) AS size",
                            "\"observed\": [\"size\"]");
    assert_near(input_at(f, "size", 0, 20), input_at(f, "size", 1, 20), 1e-6);
    assert_true(input_at(f, "size", 0, 50) == input_at(f, "size", 0, 49));
    assert_true(input_at(f, "size", 0, 51) > input_at(f, "size", 0, 50));
    fitted_close(f);
}

TEST(the_market_is_one_series_and_a_weekday_repeats) {
    Fitted *f = fitted_open(200, "1 + u AS close", "\"observed\": [\"market\"]");
    assert_true(input_at(f, "market", 0, 90) == input_at(f, "market", 1, 90));
    assert_true(input_at(f, "market", 0, 90) != input_at(f, "market", 0, 91));
    assert_true(input_at(f, "day_of_week", 0, 90) == input_at(f, "day_of_week", 0, 97));
    assert_true(input_at(f, "day_of_week", 0, 90) != input_at(f, "day_of_week", 0, 91));
    fitted_close(f);
}

TEST(a_transform_reads_no_further_back_than_it_declares) {
    enum { COUNT = 2 * FAST_HISTORY };
    for (Transform how = TRANSFORM_LOG; how <= TRANSFORM_RETURN; how++) {
        double x[2][COUNT];
        double scratch[2 * COUNT];
        uint32_t seed = 0;
        for (int i = 0; i < COUNT; i++) {
            x[0][i] = x[1][i] = 1 + (double)draw(&seed, 100);
        }
        transform_apply(x[0], COUNT, how, scratch);
        transform_apply(x[1] + FAST_HISTORY, FAST_HISTORY, how, scratch);
        assert_true(x[0][COUNT - 1] == x[1][COUNT - 1]);
    }
}

RUN_TESTS(CASE(every_family_is_found_by_its_name_and_has_one_way_to_give_values),
          CASE(a_column_is_scaled_for_each_symbol_and_carried_over_a_hole),
          CASE(the_market_is_one_series_and_a_weekday_repeats),
          CASE(a_transform_reads_no_further_back_than_it_declares))
