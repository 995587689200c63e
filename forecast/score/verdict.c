#include "forecast/score/verdict.h"

#define SIGNIFICANCE 0.05
#define LEAST_SKILL 0.0005 /* which would print as 0.0% */

double tally_skill(const Tally *t, int rival) {
    return t->loss[THE_MODEL] == t->loss[rival] ? 0 : 1 - t->loss[THE_MODEL] / t->loss[rival];
}

int64_t score_overlap(const Score *s) {
    int64_t with_origins = 0;
    for (int64_t i = 0; i < s->date_count; i++) {
        with_origins += s->by_date[i].outcomes > 0;
    }
    if (s->job->origins.count == 0 || with_origins == 0) {
        return s->job->horizon - 1;
    }
    return CEIL_DIV(s->job->horizon, MAX(s->date_count / with_origins, 1)) - 1;
}

Contest contest_with(const Score *s, int rival) {
    double *differences = g_new(double, s->date_count + 1);
    Tally all = score_sum(s, ALL, ALL);
    int64_t count = 0;
    for (int64_t i = 0; i < s->date_count; i++) {
        const Tally *day = &s->by_date[i].tally;
        if (day->count > 0) {
            differences[count++] = (day->loss[THE_MODEL] - day->loss[rival]) / day->count;
        }
    }
    Contest c = {.skill = tally_skill(&all, rival),
                 .test = statistics_test_mean(differences, count, score_overlap(s), 0),
                 .outcome = OUTCOME_SAME};
    g_free(differences);
    if (c.test.p < SIGNIFICANCE && fabs(c.skill) >= LEAST_SKILL &&
        (c.skill > 0) == (c.test.mean < 0)) {
        c.outcome = c.skill > 0 ? OUTCOME_BETTER : OUTCOME_WORSE;
    }
    return c;
}

int score_best_rival(const Score *s) {
    int best = s->baseline;
    for (int rival = 0; rival < MEMBER_COUNT; rival++) {
        if (score_loss(s, rival) < score_loss(s, best)) {
            best = rival;
        }
    }
    return best;
}

static void add_p(GString *text, double p) {
    g_string_append_printf(text, " (p %s %.3f)", p < 0.001 ? "<" : "=", fmax(p, 0.001));
}

static void add_contest(GString *text, const Score *s, int rival) {
    Contest c = contest_with(s, rival);
    const char *article = rival == MEMBER_regression ? "the " : "";
    if (c.outcome == OUTCOME_SAME) {
        g_string_append_printf(text, "no better than %s%s", article, s->names[rival]);
        return;
    }
    g_string_append_printf(text, "%.1f%% %s than %s%s", 100 * fabs(c.skill),
                           outcome_name(c.outcome), article, s->names[rival]);
    add_p(text, c.test.p);
}

static void add_networks_part(GString *text, Contest regression) {
    if (regression.outcome == OUTCOME_SAME) {
        g_string_append(text, "; the network adds nothing significant to the regression");
        return;
    }
    g_string_append_printf(text,
                           regression.skill > 0 ? "; the network adds %.1f%% to the regression"
                                                : "; the network takes %.1f%% from the regression",
                           100 * fabs(regression.skill));
    add_p(text, regression.test.p);
}

Verdict verdict_of(const Score *s) {
    g_autoptr(GString) text = g_string_new(NULL);
    Contest baseline = contest_with(s, s->baseline);
    int best = score_best_rival(s);
    if (isnan(baseline.test.p)) {
        const char *name = s->names[s->baseline];
        g_string_printf(text, "too few dates to compare with %s", name ? name : "the baseline");
    } else {
        add_contest(text, s, best);
        if (best != s->baseline) {
            g_string_append(text, ", the best rival; ");
            add_contest(text, s, s->baseline);
        }
        if (best != MEMBER_regression && s->names[MEMBER_regression]) {
            add_networks_part(text, contest_with(s, MEMBER_regression));
        }
    }
    Verdict verdict = {.outcome = baseline.outcome};
    if (verdict.outcome == OUTCOME_BETTER && best == MEMBER_naive &&
        contest_with(s, best).outcome != OUTCOME_BETTER) {
        verdict.outcome = OUTCOME_SAME; /* beating a baseline that the last value beats too */
    }
    g_strlcpy(verdict.text, text->str, sizeof verdict.text);
    return verdict;
}
