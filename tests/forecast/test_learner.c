#include "forecast/members/regression/learning.h"
#include "tests/forecast/noise.h"

enum { ROWS = 2000, PER_DAY = 4, SLOPE = 0, CONSTANT = 1, SIZE = 2 };

/* A learner of one term and one step, after a batch fit to y = x + noise; and new rows. */
typedef struct Pupil {
    Terms terms;
    Members members;
    Fit fit;
    Panel panel;
    Design design;
    Learner learner;
    Schedule schedule;
    double penalty, mean, deviation; /* of the batch's center, and of its x */

    float x[ROWS], extras[EXTRA_COUNT][ROWS];
    Time times[ROWS];
    uint32_t seed;
} Pupil;

static void draw_rows(Pupil *p, double slope) {
    for (int i = 0; i < ROWS; i++) {
        p->x[i] = (float)(1 + 2 * draw_normal(&p->seed));
        p->extras[EXTRA_RESPONSE][i] = (float)(slope * p->x[i] + draw_normal(&p->seed));
        p->extras[EXTRA_SCALE][i] = 1;
        p->extras[EXTRA_PATH][i] = NAN;
        p->times[i] = (Time)(1 + i / PER_DAY) * DAY;
    }
}

static void fit_batch(Pupil *p) {
    Ridge ridge = ridge_create(p->x, 1, (int64_t[]){0, ROWS / 4, ROWS / 2, 3 * ROWS / 4, ROWS});
    double center[SIZE];
    double scale[SIZE] = {0};
    RidgeFit fits[RIDGE_LOSSES] = {
        [CENTER] = {.loss = RIDGE_HUBER, .responses = p->extras[EXTRA_RESPONSE], .weights = center},
        [SCALE] = {.loss = RIDGE_GAMMA, .weights = scale}};
    ridge_prepare(&ridge, 0);
    ridge_fit(&fits[CENTER], &ridge);
    learner_start(&p->learner, &p->terms, 0, &ridge, fits);
    float *set = schedule_add(&p->schedule, TIME_MIN);
    set[SLOPE] = (float)center[SLOPE];
    set[CONSTANT] = (float)center[CONSTANT];
    p->penalty = fits[CENTER].penalty;
    p->mean = ridge.means[0];
    p->deviation = ridge.deviations[0];
    ridge_free(&ridge);
}

static Pupil *pupil_create(double new_slope) {
    Pupil *p = g_new0(Pupil, 1);
    p->terms = (Terms){.count = 1, .shared = 1};
    p->members.horizon = 1;
    p->fit.interval = DAY;
    p->panel.fit = &p->fit;
    p->design = (Design){.members = &p->members, .terms = &p->terms, .sweep.panel = &p->panel};
    p->learner.steps = g_new0(float, learner_step_size(&p->terms));
    p->schedule.size = (int64_t)RIDGE_LOSSES * SIZE;
    draw_rows(p, 1);
    fit_batch(p);
    draw_rows(p, new_slope);
    return p;
}

static double learn(Pupil *p, Time period) {
    Sample sample = {.rows = ROWS, .times = p->times, .columns = p->x, .steps = (float *)p->extras};
    return learner_learn(
        &p->learner, &p->schedule,
        &(Lesson){
            .design = &p->design, .sample = &sample, .period = period, .judged_until = TIME_MAX});
}

static void pupil_free(Pupil *p) {
    schedule_free(&p->schedule);
    g_free(p->learner.steps);
    g_free(p);
}

/* The header's formula, with the two unknowns solved by Cramer's rule. The residuals are all of one
 * size, so that none is an outlier. */
TEST(a_block_is_one_step_of_recursive_least_squares) {
    Pupil *p = pupil_create(1);
    const float *batch = schedule_set(&p->schedule, 0);
    for (int i = 0; i < ROWS; i++) {
        float residual = p->x[i] > 2 ? 0.5f : -0.5f;
        p->extras[EXTRA_RESPONSE][i] = batch[SLOPE] * p->x[i] + batch[CONSTANT] + residual;
    }
    learn(p, p->times[ROWS - 1]);
    assert_int_equal(p->schedule.count, 2);
    const float *before = schedule_set(&p->schedule, 0);
    const float *after = schedule_set(&p->schedule, 1);
    double kept = exp2(-(double)ROWS / PER_DAY / 730);
    double squares = kept * ROWS + p->penalty;
    double count = kept * ROWS + ROWS;
    double sum = 0;
    double by_slope = -(1 - kept) * p->penalty * before[SLOPE] * p->deviation;
    double by_constant = 0;
    for (int i = 0; i < ROWS; i++) {
        double z = (p->x[i] - p->mean) / p->deviation;
        double residual = p->extras[EXTRA_RESPONSE][i] - before[SLOPE] * p->x[i] - before[CONSTANT];
        squares += z * z;
        sum += z;
        by_slope += z * residual;
        by_constant += residual;
    }
    double determinant = squares * count - sum * sum;
    double slope = (count * by_slope - sum * by_constant) / determinant / p->deviation;
    double constant = (squares * by_constant - sum * by_slope) / determinant - slope * p->mean;
    assert_true(slope > 0.05);
    assert_near(after[SLOPE] - before[SLOPE], slope, 1e-5);
    assert_near(after[CONSTANT] - before[CONSTANT], constant, 1e-5);
    pupil_free(p);
}

TEST(it_gains_only_where_something_has_changed) {
    Pupil *same = pupil_create(1);
    Pupil *changed = pupil_create(1.5);
    assert_near(learn(same, 5 * DAY), 0, 0.005);
    assert_true(learn(changed, 5 * DAY) > 0.05);
    pupil_free(same);
    pupil_free(changed);
}

TEST(weights_owe_nothing_to_outcomes_after_they_begin_to_serve) {
    enum { DAYS = 100 };
    Pupil *one = pupil_create(1.5);
    Pupil *other = pupil_create(1.5);
    for (int i = DAYS * PER_DAY; i < ROWS; i++) {
        other->extras[EXTRA_RESPONSE][i] += 5;
    }
    learn(one, 5 * DAY);
    learn(other, 5 * DAY);
    assert_int_equal(one->schedule.count, 1 + ROWS / PER_DAY / 5);
    for (int set = 0; set < one->schedule.count; set++) {
        bool is_same = schedule_set(&one->schedule, set)[CONSTANT] ==
                       schedule_set(&other->schedule, set)[CONSTANT];
        assert_int_equal(is_same, one->schedule.from[set] <= DAYS * DAY);
    }
    pupil_free(one);
    pupil_free(other);
}

RUN_TESTS(CASE(a_block_is_one_step_of_recursive_least_squares),
          CASE(it_gains_only_where_something_has_changed),
          CASE(weights_owe_nothing_to_outcomes_after_they_begin_to_serve))
