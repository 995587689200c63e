#include "forecast/score/score_json.h"

#include "base/json.h"

static json_t *figure_of(const Score *s, const double *sums, int contestant, double divisor) {
    bool is_there = contestant == THE_MODEL || s->names[contestant];
    return json_figure(is_there ? sums[contestant] / divisor : NAN);
}

static json_t *describe_contestants(const Score *s, const double *sums, double divisor) {
    return json_pack("{so so so so}", "model", figure_of(s, sums, THE_MODEL, divisor), "baseline",
                     figure_of(s, sums, s->baseline, divisor), "naive",
                     figure_of(s, sums, MEMBER_naive, divisor), "regression",
                     figure_of(s, sums, MEMBER_regression, divisor));
}

/* Adds the tally's figures to `object`, and returns it. */
static json_t *with_tally(json_t *object, const Score *s, Tally t) {
    json_put(&object, "loss", describe_contestants(s, t.loss, t.count));
    json_put(&object, "q_risk", describe_contestants(s, t.loss, t.size / 2));
    json_put(&object, "skill", json_figure(t.count > 0 ? tally_skill(&t, s->baseline) : NAN));
    return object;
}

static json_t *with_coverage(json_t *object, const Score *s, Tally t) {
    json_put(&object, "coverage",
             json_figure(s->job->quantiles.count > 1 ? t.inside / t.count : NAN));
    json_put(&object, "outcomes", json_integer((json_int_t)t.count / s->job->quantiles.count));
    return with_tally(object, s, t);
}

/* Breaches come together on a date, so the test is on each date's share of them. Its variance is at
 * least that of independent outcomes, which matters when a far quantile is never breached. */
static json_t *test_breaches(const Score *s, int q, bool first_step, int hour) {
    double *shares = g_new(double, s->date_count + 1);
    int quantiles = s->job->quantiles.count;
    double level = s->job->quantiles.levels[q];
    double outcomes = 0;
    double breaches = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < s->date_count; i++) {
        double own = first_step ? s->by_date[i].first_outcomes : s->by_date[i].outcomes;
        if (own > 0 && (hour == ALL || s->by_date[i].hour == hour)) {
            double breached = s->breaches[(i * 2 + first_step) * quantiles + q];
            shares[count++] = breached / own - level;
            outcomes += own;
            breaches += breached;
        }
    }
    MeanTest test = statistics_test_mean(shares, count, first_step ? 0 : score_overlap(s),
                                         level * (1 - level) / outcomes);
    g_free(shares);
    return json_pack("{so so sI}", "rate", json_figure(breaches / outcomes), "p",
                     json_figure(test.p), "outcomes", (json_int_t)outcomes);
}

static json_t *describe_quantiles(const Score *s) {
    json_t *list = json_array();
    for (int q = 0; q < s->job->quantiles.count; q++) {
        json_t *item = json_pack("{sf so so}", "quantile", s->job->quantiles.levels[q], "breaches",
                                 test_breaches(s, q, false, ALL), "first_step_breaches",
                                 test_breaches(s, q, true, ALL));
        json_push(&list, with_tally(item, s, score_sum(s, ALL, q)));
    }
    return list;
}

static bool has_first_steps_at(const Score *s, int hour) {
    for (int64_t i = 0; i < s->date_count; i++) {
        if (s->by_date[i].first_outcomes > 0 && s->by_date[i].hour == hour) {
            return true;
        }
    }
    return false;
}

static json_t *describe_hours(const Score *s) {
    json_t *list = json_array();
    for (int hour = 0; hour < 24 && s->intraday; hour++) {
        if (!has_first_steps_at(s, hour)) {
            continue;
        }
        json_t *tests = json_array();
        for (int q = 0; q < s->job->quantiles.count; q++) {
            json_push(&tests, test_breaches(s, q, true, hour));
        }
        json_push(&list, json_pack("{si so}", "hour", hour, "first_step_breaches", tests));
    }
    return list;
}

static json_t *describe_times_of_day(const Score *s) {
    json_t *list = json_array();
    for (int i = 0; i < TIMES_OF_DAY; i++) {
        if (s->by_time[i].count > 0) {
            int minutes = i * 24 * 60 / TIMES_OF_DAY;
            json_t *item =
                json_pack("{so}", "time", json_sprintf("%02d:%02d", minutes / 60, minutes % 60));
            json_push(&list, with_coverage(item, s, s->by_time[i]));
        }
    }
    return list;
}

static json_t *describe_flags(const Score *s) {
    json_t *list = json_array();
    for (guint i = 0; i < s->by_flag->len; i++) {
        const FlagTally *flag = &g_array_index(s->by_flag, FlagTally, i);
        json_t *item =
            json_pack("{so so}", "input", json_text(flag->input), "value", json_text(flag->value));
        json_push(&list, with_coverage(item, s, flag->tally));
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
        json_push(&list, with_tally(item, s, score_sum(s, h, ALL)));
    }
    return list;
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
        json_push(&list, with_coverage(item, s, g_array_index(s->by_symbol, SymbolTally, i).tally));
    }
    return list;
}

/* The outcomes that have a median to be judged by. */
static double median_outcomes(const Score *s) {
    return score_median(s->job) < 0 ? NAN : score_sum(s, ALL, score_median(s->job)).count;
}

static json_t *describe_rival(const Score *s, int rival) {
    Contest c = contest_with(s, rival);
    return json_pack("{ss so so so so}", "name", s->names[rival], "loss",
                     json_figure(score_loss(s, rival)), "skill", json_figure(c.skill), "p",
                     json_figure(c.test.p), "mae",
                     figure_of(s, s->errors, rival, median_outcomes(s)));
}

/* The baseline, the regression, and then the others. The naive forecast is no one's rival. */
static json_t *describe_rivals(const Score *s) {
    json_t *list = json_array();
    const int first[] = {s->baseline, MEMBER_regression};
    for (int i = 0; i < COUNT_OF(first); i++) {
        if (s->names[first[i]]) {
            json_push(&list, describe_rival(s, first[i]));
        }
    }
    for (int rival = 0; rival < MEMBER_COUNT; rival++) {
        if (s->names[rival] && rival != first[0] && rival != first[1] && rival != MEMBER_naive) {
            json_push(&list, describe_rival(s, rival));
        }
    }
    return list;
}

json_t *score_describe(Verdict *verdict, const Score *s) {
    const Quantiles *quantiles = &s->job->quantiles;
    MeanTest test = contest_with(s, s->baseline).test;
    double medians = median_outcomes(s);
    *verdict = verdict_of(s);
    json_t *out =
        json_pack("{ss ss}", "verdict", verdict->text, "outcome", outcome_name(verdict->outcome));
    out = with_tally(out, s, score_sum(s, ALL, ALL));
    json_put(&out, "rivals", describe_rivals(s));
    json_put(&out, "best_rival", json_text(s->names[score_best_rival(s)]));
    json_put(&out, "mae", figure_of(s, s->errors, THE_MODEL, medians));
    json_put(&out, "qlike",
             s->qlike[THE_MODEL] > 0 ? describe_contestants(s, s->qlike, medians) : json_null());
    json_put(&out, "windows", json_integer(s->windows));
    json_put(&out, "diebold_mariano",
             json_pack("{so so sI}", "statistic", json_figure(test.statistic), "p",
                       json_figure(test.p), "lags", (json_int_t)test.lags));
    json_put(&out, "coverage", json_figure(coverage_of(s, ALL)));
    json_put(&out, "nominal_coverage",
             json_real(quantiles->levels[quantiles->count - 1] - quantiles->levels[0]));
    json_put(&out, "sharpe", json_figure(score_sharpe(s, TRADES_OF_MODEL)));
    json_put(&out, "baseline_sharpe", json_figure(score_sharpe(s, TRADES_OF_BASELINE)));
    json_put(&out, "by_quantile", describe_quantiles(s));
    json_put(&out, "by_step", describe_steps(s));
    json_put(&out, "by_symbol", describe_symbols(s));
    json_put(&out, "by_year", describe_years(s));
    json_put(&out, "by_hour", describe_hours(s));
    json_put(&out, "by_time_of_day", describe_times_of_day(s));
    json_put(&out, "by_flag", describe_flags(s));
    return out;
}
