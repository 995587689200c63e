#include "forecast/score/score.h"
#include "tests/fitted.h"

/* Offers the origin of day 180 with bands of 1 around the outcome plus `miss`. */
static void offer(Score *score, const Fitted *fitted, Author author, double miss) {
    const Panel *p = &fitted->data.panel;
    double outcome = p->bars[181].level;
    double levels[] = {outcome + miss - 1, outcome + miss, outcome + miss + 1};
    double baseline[] = {outcome, outcome, outcome};
    Forecast f = {.model = &fitted->model,
                  .panel = p,
                  .symbol = p->symbols,
                  .row = 180,
                  .author = author,
                  .times = p->times + 181,
                  .levels = levels,
                  .rivals = {[MEMBER_ewma] = baseline}};
    assert_true(score_add(score, &f, &(Error){0}));
}

TEST(a_score_is_the_mean_pinball_loss_and_counts_breaches) {
    Fitted *f = fitted_open(200, "1 + u AS close", "\"horizon\": 1");
    Score score = score_create(&f->data.panel, TIME_MIN, TIME_MAX);
    offer(&score, f, BY_NETWORK, 2);
    assert_near(score_loss(&score, THE_MODEL), (1 * 0.9 + 2 * 0.5 + 3 * 0.1) / 3, 1e-12);
    assert_true(score_loss(&score, MEMBER_ewma) == 0);
    assert_true(score_sum(&score, ALL, ALL).breaches == 3);
    offer(&score, f, BY_BASELINE, 2);
    assert_int_equal(score.windows, 1);
    score.as_served = true;
    offer(&score, f, BY_BASELINE, 2);
    assert_int_equal(score.windows, 2);
    score_free(&score);
    fitted_close(f);
}

RUN_TESTS(CASE(a_score_is_the_mean_pinball_loss_and_counts_breaches))
