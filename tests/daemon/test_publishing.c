#include <glib.h>

#include "daemon/server/publishing.h"
#include "daemon/server/store/functions.h"
#include "forecast/serving.h"
#include "tests/unit.h"

/* One whole attempt, which ends with that event. */
static Purpose attempt(Publishing *p, PublishingEvent end) {
    publishing_move(p, PUBLISHING_BEGUN, NULL);
    publishing_move(p, PUBLISHING_LOOKED, NULL);
    publishing_move(p, PUBLISHING_PLACED, NULL);
    publishing_move(p, PUBLISHING_WRITTEN, NULL);
    publishing_move(p, end, "why");
    return p->purpose;
}

TEST(requests_during_a_publication_are_served_once_after_it) {
    Publishing p = {0};
    int64_t first = publishing_ask(&p, PURPOSE_SERVE);
    publishing_move(&p, PUBLISHING_BEGUN, NULL);
    publishing_ask(&p, PURPOSE_TICK);
    publishing_ask(&p, PURPOSE_SERVE);
    int64_t last = publishing_ask(&p, PURPOSE_SERVE);
    assert_false(publishing_can_move(&p, PUBLISHING_BEGUN));
    publishing_move(&p, PUBLISHING_DROPPED, NULL);
    assert_true(first <= p.answered && p.answered < last);
    assert_int_equal(attempt(&p, PUBLISHING_DROPPED), PURPOSE_SERVE);
    assert_true(p.answered == last && !p.wanted);
}

TEST(a_fall_back_follows_a_failure_and_does_not_hide_it) {
    Publishing p = {0};
    publishing_ask(&p, PURPOSE_TICK);
    attempt(&p, PUBLISHING_FAILED);
    publishing_ask(&p, PURPOSE_TICK);
    assert_int_equal(attempt(&p, PUBLISHING_STORED), PURPOSE_FALL_BACK);
    assert_true(p.lost_model && *p.fault);
    assert_int_equal(attempt(&p, PUBLISHING_DROPPED), PURPOSE_SETTLE);
    assert_int_equal(attempt(&p, PUBLISHING_STORED), PURPOSE_TICK);
    assert_true(!p.lost_model && !*p.fault);
}

TEST(a_pin_that_is_set_back_overrules_again_until_it_is_withdrawn) {
    Publishing p = {0};
    publishing_ask(&p, PURPOSE_PIN);
    attempt(&p, PUBLISHING_SET_BACK);
    assert_false(p.lost_model || p.wanted);
    publishing_retry(&p);
    assert_int_equal(attempt(&p, PUBLISHING_SET_BACK), PURPOSE_PIN);
    publishing_withdraw(&p, PURPOSE_PIN);
    publishing_retry(&p);
    assert_int_equal(attempt(&p, PUBLISHING_STORED), PURPOSE_SERVE);
}

/* Each move asserts the invariant. */
TEST(any_walk_through_the_table_ends_with_every_request_answered) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Publishing p = {0};
    for (int i = 0; i < 100000; i++) {
        PublishingEvent event = g_rand_int_range(random, 0, PUBLISHING_EVENT_COUNT);
        if (publishing_can_move(&p, event)) {
            publishing_move(&p, event, "why");
        } else if (i % 16 == 0) {
            publishing_ask(&p, g_rand_int_range(random, 0, PURPOSE_COUNT));
        }
    }
    while (p.state != PUBLISHING_IDLE || p.wanted) {
        publishing_move(&p, p.state == PUBLISHING_IDLE ? PUBLISHING_BEGUN : PUBLISHING_DROPPED,
                        NULL);
    }
    assert_true(p.requested > 1000 && p.answered == p.requested);
}

TEST(sql_scores_a_published_price_as_its_log_return) {
    sqlite3 *db = NULL;
    sqlite3_stmt *row = NULL;
    sqlite3_open(":memory:", &db);
    assert_true(functions_register(db, &(Error){0}));
    sqlite3_prepare_v2(db, "SELECT pinball(outcome_of('price', 110, 100), 0, 0.9)", -1, &row, NULL);
    assert_int_equal(sqlite3_step(row), SQLITE_ROW);
    assert_near(sqlite3_column_double(row, 0), 0.1 * log(1.1), 1e-15);
    sqlite3_finalize(row);
    sqlite3_close(db);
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
          CASE(a_fall_back_follows_a_failure_and_does_not_hide_it),
          CASE(a_pin_that_is_set_back_overrules_again_until_it_is_withdrawn),
          CASE(any_walk_through_the_table_ends_with_every_request_answered),
          CASE(sql_scores_a_published_price_as_its_log_return),
          CASE(a_failed_candidate_leaves_a_sound_model_serving_while_that_is_recent),
          CASE(a_worse_model_serves_its_baseline_until_a_sound_one_comes),
          CASE(neither_a_pinned_nor_a_newer_model_is_displaced))
