#include "forecast/score/score_json.h"

#include "base/memory.h"
#include "base/text.h"
#include "forecast/score/statistics.h"

#define SIGNIFICANCE 0.05
#define LEAST_SKILL 0.0005 /* which would print as 0.0% */

static json_t *describe_rivals(const Tally *t, double divisor) {
    return json_pack("{so so so}", "model", json_figure(t->loss[RIVAL_MODEL] / divisor), "baseline",
                     json_figure(t->loss[RIVAL_BASELINE] / divisor), "naive",
                     json_figure(t->loss[RIVAL_NAIVE] / divisor));
}

static double skill_over(const Tally *t, Rival rival) {
    return t->loss[RIVAL_MODEL] == t->loss[rival] ? 0 : 1 - t->loss[RIVAL_MODEL] / t->loss[rival];
}

/* Adds the tally's figures to `object`, and returns it. */
static json_t *with_tally(json_t *object, Tally t) {
    json_put(&object, "loss", describe_rivals(&t, t.count));
    json_put(&object, "q_risk", describe_rivals(&t, t.size / 2));
    json_put(&object, "skill", json_figure(t.count > 0 ? skill_over(&t, RIVAL_BASELINE) : NAN));
    return object;
}

/* Breaches come together on a date, so the test is on each date's share of them. Its variance is at
 * least that of independent outcomes, which matters when a far quantile is never breached. */
static json_t *test_breaches(const Score *s, double *series, int q, bool first_step, int hour) {
    int quantiles = s->job->quantiles.count;
    double level = s->job->quantiles.levels[q];
    double outcomes = 0;
    double breaches = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < s->date_count; i++) {
        double own = first_step ? s->by_date[i].first_outcomes : s->by_date[i].outcomes;
        if (own > 0 && (hour == ALL || s->by_date[i].hour == hour)) {
            double breached = s->breaches[(i * 2 + first_step) * quantiles + q];
            series[count++] = breached / own - level;
            outcomes += own;
            breaches += breached;
        }
    }
    MeanTest test = statistics_test_mean(series, count, first_step ? 0 : s->job->horizon - 1,
                                         level * (1 - level) / outcomes);
    return json_pack("{so so sI}", "rate", json_figure(breaches / outcomes), "p",
                     json_figure(test.p), "outcomes", (json_int_t)outcomes);
}

static json_t *describe_quantiles(const Score *s, double *series) {
    json_t *list = json_array();
    for (int q = 0; q < s->job->quantiles.count; q++) {
        json_t *item = json_pack("{sf so so}", "quantile", s->job->quantiles.levels[q], "breaches",
                                 test_breaches(s, series, q, false, ALL), "first_step_breaches",
                                 test_breaches(s, series, q, true, ALL));
        json_push(&list, with_tally(item, score_sum(s, ALL, q)));
    }
    return list;
}

static json_t *describe_hours(const Score *s, double *series) {
    json_t *list = json_array();
    for (int hour = 0; hour < 24 && s->intraday; hour++) {
        bool seen = false;
        for (int64_t i = 0; i < s->date_count; i++) {
            seen |= s->by_date[i].first_outcomes > 0 && s->by_date[i].hour == hour;
        }
        json_t *tests = seen ? json_array() : NULL;
        for (int q = 0; seen && q < s->job->quantiles.count; q++) {
            json_push(&tests, test_breaches(s, series, q, true, hour));
        }
        if (seen) {
            json_push(&list, json_pack("{si so}", "hour", hour, "first_step_breaches", tests));
        }
    }
    return list;
}

static double coverage_of(const Score *s, int step) {
    Tally lowest = score_sum(s, step, 0);
    Tally highest = score_sum(s, step, s->job->quantiles.count - 1);
    return s->job->quantiles.count > 1 ? (highest.breaches - lowest.breaches) / lowest.count : NAN;
}

static json_t *describe_steps(const Score *s) {
    json_t *list = json_array();
    for (int h = 0; h < s->job->horizon; h++) {
        json_t *item =
            json_pack("{si so}", "step", h + 1, "coverage", json_figure(coverage_of(s, h)));
        json_push(&list, with_tally(item, score_sum(s, h, ALL)));
    }
    return list;
}

static json_t *with_coverage(json_t *object, const Score *s, Tally t) {
    json_put(&object, "coverage",
             json_figure(s->job->quantiles.count > 1 ? t.inside / t.count : NAN));
    json_put(&object, "outcomes", json_integer((json_int_t)t.count / s->job->quantiles.count));
    return with_tally(object, t);
}

static json_t *describe_years(const Score *s) {
    json_t *list = json_array();
    Tally sum = {0};
    for (int64_t i = 0; i < s->date_count; i++) {
        int year = date_of(s->dates[i]).year;
        tally_add(&sum, &s->by_date[i].tally);
        if (sum.count > 0 && (i + 1 == s->date_count || date_of(s->dates[i + 1]).year != year)) {
            json_push(&list, with_coverage(json_pack("{si}", "year", year), s, sum));
            sum = (Tally){0};
        }
    }
    return list;
}

static json_t *describe_symbols(const Score *s) {
    json_t *list = json_array();
    for (int i = 0; i < s->symbols.count; i++) {
        json_t *item = json_pack("{so}", "symbol", json_text(s->symbols.items[i]));
        json_push(&list, with_coverage(item, s, s->by_symbol[i].tally));
    }
    return list;
}

typedef struct Contest {
    double skill;
    MeanTest test;
    Outcome outcome;
} Contest;

static Contest contest(const Score *s, Rival rival, double *series) {
    Tally all = score_sum(s, ALL, ALL);
    int64_t count = 0;
    for (int64_t i = 0; i < s->date_count; i++) {
        const Tally *day = &s->by_date[i].tally;
        if (day->count > 0) {
            series[count++] = (day->loss[RIVAL_MODEL] - day->loss[rival]) / day->count;
        }
    }
    Contest c = {.skill = skill_over(&all, rival),
                 .test = statistics_test_mean(series, count, s->job->horizon - 1, 0)};
    bool counts = c.test.p < SIGNIFICANCE && fabs(c.skill) >= LEAST_SKILL &&
                  (c.skill > 0) == (c.test.mean < 0);
    c.outcome = !counts ? OUTCOME_SAME : c.skill > 0 ? OUTCOME_BETTER : OUTCOME_WORSE;
    return c;
}

static void add_p(Text *text, double p) {
    text_printf(text, " (p %s %.3f)", p < 0.001 ? "<" : "=", fmax(p, 0.001));
}

static void word_verdict(Text *text, const char *name, Contest baseline, Contest regression) {
    if (isnan(baseline.test.p)) {
        text_printf(text, "too few dates to compare with %s", name);
        return;
    }
    if (baseline.outcome == OUTCOME_SAME) {
        text_printf(text, "no better than %s", name);
    } else {
        text_printf(text, "%.1f%% %s than %s", 100 * fabs(baseline.skill),
                    outcome_name(baseline.outcome), name);
        add_p(text, baseline.test.p);
    }
    if (regression.outcome != OUTCOME_SAME) {
        text_printf(text,
                    regression.skill > 0 ? "; the network adds %.1f%% to the regression"
                                         : "; the network takes %.1f%% from the regression",
                    100 * fabs(regression.skill));
        add_p(text, regression.test.p);
    } else if (!isnan(regression.skill)) {
        text_printf(text, "; the network adds nothing significant to the regression");
    }
}

static json_t *describe_contests(const Score *s, double *series) {
    const char *names[RIVAL_COUNT] = {
        [RIVAL_BASELINE] = s->baseline, [RIVAL_REGRESSION] = "regression", [RIVAL_GARCH] = "garch"};
    json_t *list = json_array();
    for (Rival rival = 0; rival < RIVAL_COUNT; rival++) {
        if (names[rival] && !isnan(score_loss(s, rival))) {
            Contest c = contest(s, rival, series);
            json_push(&list, json_pack("{ss so so so}", "name", names[rival], "loss",
                                       json_figure(score_loss(s, rival)), "skill",
                                       json_figure(c.skill), "p", json_figure(c.test.p)));
        }
    }
    return list;
}

static json_t *describe_qlike(const Score *s, double outcomes) {
    if (s->qlike[RIVAL_MODEL] == 0) {
        return json_null();
    }
    return json_pack("{so so so so}", "model", json_figure(s->qlike[RIVAL_MODEL] / outcomes),
                     "baseline", json_figure(s->qlike[RIVAL_BASELINE] / outcomes), "naive",
                     json_figure(s->qlike[RIVAL_NAIVE] / outcomes), "regression",
                     json_figure(s->qlike[RIVAL_REGRESSION] / outcomes));
}

json_t *score_describe(Verdict *verdict, const Score *s, Error *error) {
    const Quantiles *quantiles = &s->job->quantiles;
    double *series = NULL;
    double sharpe = NAN;
    double baseline_sharpe = NAN;
    if (!score_sharpe(&sharpe, s, RIVAL_MODEL, error) ||
        !score_sharpe(&baseline_sharpe, s, RIVAL_BASELINE, error) ||
        !MEMORY_NEW(series, s->date_count, error)) {
        return NULL;
    }
    Tally all = score_sum(s, ALL, ALL);
    Contest baseline = contest(s, RIVAL_BASELINE, series);
    MeanTest test = baseline.test;
    Text words = {0};
    word_verdict(&words, s->baseline, baseline, contest(s, RIVAL_REGRESSION, series));
    verdict->outcome = baseline.outcome;
    snprintf(verdict->text, sizeof verdict->text, "%s", text_string(&words));
    json_t *out = with_tally(
        json_pack("{ss ss}", "verdict", verdict->text, "outcome", outcome_name(verdict->outcome)),
        all);
    json_put(&out, "rivals", words.failed ? NULL : describe_contests(s, series));
    text_free(&words);
    json_put(&out, "qlike", describe_qlike(s, all.count / quantiles->count));
    json_put(&out, "windows", json_integer(s->windows));
    json_put(&out, "diebold_mariano",
             json_pack("{so so sI}", "statistic", json_figure(test.statistic), "p",
                       json_figure(test.p), "lags", (json_int_t)test.lags));
    json_put(&out, "coverage", json_figure(coverage_of(s, ALL)));
    json_put(&out, "nominal_coverage",
             json_real(quantiles->levels[quantiles->count - 1] - quantiles->levels[0]));
    json_put(&out, "sharpe", json_figure(sharpe));
    json_put(&out, "baseline_sharpe", json_figure(baseline_sharpe));
    json_put(&out, "by_quantile", describe_quantiles(s, series));
    json_put(&out, "by_step", describe_steps(s));
    json_put(&out, "by_symbol", describe_symbols(s));
    json_put(&out, "by_year", describe_years(s));
    json_put(&out, "by_hour", describe_hours(s, series));
    free(series);
    return out || error_memory(error) ? out : NULL;
}
