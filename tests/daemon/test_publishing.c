#include "daemon/server/publishing.h"
#include "forecast/serving.h"
#include "tests/unit.h"

TEST(requests_during_a_publication_are_served_once_after_it) {
    Publishing p = {0};
    publishing_move(&p, PUBLISHING_START);
    publishing_move(&p, PUBLISHING_ASK);
    publishing_move(&p, PUBLISHING_ASK);
    publishing_move(&p, PUBLISHING_END);
    assert_int_equal(p.state, PUBLISHING_WANTED);
    publishing_move(&p, PUBLISHING_START);
    publishing_move(&p, PUBLISHING_END);
    assert_int_equal(p.state, PUBLISHING_IDLE);
}

TEST(no_state_refuses_a_request_or_starts_a_second_worker) {
    for (PublishingState s = 0; s < PUBLISHING_STATE_COUNT; s++) {
        PublishingState asked = publishing_next(s, PUBLISHING_ASK);
        bool busy = publishing_is_busy(s);
        assert_int_equal(asked, busy ? PUBLISHING_BUSY_WANTED : PUBLISHING_WANTED);
        assert_int_equal(publishing_next(s, PUBLISHING_START) == PUBLISHING_STATE_COUNT, busy);
        assert_int_equal(publishing_next(s, PUBLISHING_END) != PUBLISHING_STATE_COUNT, busy);
    }
}

/* A daily candidate whose data lead the current model's by `days`. */
static Decision offer_after(Standing *standing, int64_t model, Outcome outcome, int days) {
    Candidate candidate = {.model = model, .outcome = outcome, .interval = DAY, .lead = days * DAY};
    Decision decision = serving_decide(standing, &candidate);
    serving_apply(standing, model, decision);
    return decision;
}

static Decision offer(Standing *standing, int64_t model, Outcome outcome) {
    return offer_after(standing, model, outcome, 1);
}

TEST(a_failed_candidate_leaves_a_sound_model_serving_while_that_is_recent) {
    Standing s = {0};
    offer(&s, 1, OUTCOME_BETTER);
    assert_int_equal(offer_after(&s, 2, OUTCOME_WORSE, 30), DECISION_KEEP_SOUND);
    assert_int_equal(offer(&s, 3, OUTCOME_UNKNOWN), DECISION_UNSCORED);
    assert_int_equal(serving_model(&s), 1);
    assert_int_equal(offer_after(&s, 4, OUTCOME_WORSE, 31), DECISION_FALL_BACK);
    assert_int_equal(serving_model(&s), 4);
}

TEST(a_worse_model_serves_its_baseline_until_a_sound_one_comes) {
    Standing s = {0};
    assert_int_equal(offer(&s, 1, OUTCOME_WORSE), DECISION_FALL_BACK);
    assert_true(serving_model(&s) == 1 && s.current == 0);
    assert_int_equal(offer(&s, 2, OUTCOME_SAME), DECISION_PROMOTE);
    assert_true(serving_model(&s) == 2 && s.baseline == 0);
}

TEST(neither_a_pinned_nor_a_newer_model_is_displaced) {
    Standing s = {0};
    offer(&s, 1, OUTCOME_BETTER);
    offer(&s, 3, OUTCOME_BETTER);
    assert_int_equal(offer(&s, 2, OUTCOME_BETTER), DECISION_KEEP_NEWER);
    serving_pin(&s, 1);
    assert_int_equal(offer(&s, 4, OUTCOME_BETTER), DECISION_KEEP_PINNED);
    assert_true(s.current == 1 && s.previous == 3);
}

RUN_TESTS(CASE(requests_during_a_publication_are_served_once_after_it),
          CASE(no_state_refuses_a_request_or_starts_a_second_worker),
          CASE(a_failed_candidate_leaves_a_sound_model_serving_while_that_is_recent),
          CASE(a_worse_model_serves_its_baseline_until_a_sound_one_comes),
          CASE(neither_a_pinned_nor_a_newer_model_is_displaced))
