/* Terms against their definitions, summed the slow way. */
#include "data/columns/columns.h"
#include "data/columns/gather.h"
#include "data/columns/term.h"
#include "forecast/members/regression/regression.h"
#include "tests/fitted.h"

enum { DAYS = 400, DAY_SEEN = 300 };

static Fitted *open_prices(void) {
    return fitted_open(DAYS, "100 + u AS close, (i * i + k) % 17 AS size",
                       "\"observed\": [\"market\", \"size\"]");
}

static double term_at(const Fitted *f, const char *name, int symbol, int day) {
    const Panel *p = &f->data.panel;
    Term term;
    Market market;
    assert_true(term_parse(&term, name, all_columns, p->fit));
    g_autofree double *cells = g_new0(double, p->rows);
    Sweep sweep = sweep_of(p, &market);
    gather_market(&market, &sweep, &term, 1, true);
    sweep_cells(cells, sweep, &term);
    market_free(&market);
    return cells[p->symbols[symbol].first + day];
}

static double return_at(const Fitted *f, int day) {
    const double *values = f->data.panel.values;
    return log(values[day] / values[day - 1]);
}

/* The root of the mean of symbol A's squared returns, with these weights over so many bars. */
static double size_at(const Fitted *f, int day, double factor, int bars) {
    double sum = 0;
    double weights = 0;
    for (int back = 0; back < bars; back++) {
        sum += pow(factor, back) * pow(return_at(f, day - back), 2);
        weights += pow(factor, back);
    }
    return sqrt(sum / weights);
}

TEST(a_shock_is_a_return_over_the_usual_size_before_it) {
    Fitted *f = open_prices();
    for (int day = DAY_SEEN; day < DAY_SEEN + 8; day++) {
        double shock = return_at(f, day) / size_at(f, day - 1, 0.94, 128);
        assert_near(term_at(f, "shock", 0, day), shock, 1e-5);
        assert_near(term_at(f, "fall", 0, day), fmin(shock, 0), 1e-5);
    }
    fitted_close(f);
}

TEST(the_excess_of_variance_compares_two_half_lives) {
    Fitted *f = open_prices();
    double ratio = size_at(f, DAY_SEEN, M_SQRT1_2, 16) / size_at(f, DAY_SEEN, 0.94, 128);
    assert_near(term_at(f, "variance_excess(2)", 0, DAY_SEEN), log(ratio), 1e-5);
    fitted_close(f);
}

TEST(the_markets_term_is_the_mean_over_the_symbols) {
    Fitted *f = open_prices();
    double sum = term_at(f, "shock(2)", 0, DAY_SEEN) + term_at(f, "shock(2)", 1, DAY_SEEN);
    assert_near(term_at(f, "market.shock(2)", 0, DAY_SEEN), sum / 2, 1e-4);
    fitted_close(f);
}

TEST(an_inputs_change_is_from_its_mean_up_to_the_bar_before) {
    Fitted *f = open_prices();
    double sum = 0;
    double weights = 0;
    for (int back = 0; back < 32; back++) {
        sum += exp2(-back / 3.0) * term_at(f, "input@size", 0, DAY_SEEN - 1 - back);
        weights += exp2(-back / 3.0);
    }
    assert_near(term_at(f, "input_change(3)@size", 0, DAY_SEEN),
                term_at(f, "input@size", 0, DAY_SEEN) - sum / weights, 1e-6);
    fitted_close(f);
}

/* Both symbols' values from a day on must be those of a sweep over all days. */
static void check_ending(Panel *p, const Term *term, int day) {
    double *cells[2];
    for (int is_ending = 0; is_ending < 2; is_ending++) {
        Market market;
        Sweep sweep = sweep_of_seen(p, &market);
        Term linked = {.column = &column_shock, .input = -1, .times_link = true};
        p->symbols[0].unseen = p->symbols[1].unseen = is_ending ? day : 0;
        cells[is_ending] = g_new0(double, p->rows);
        gather_market(&market, &sweep, (Term[]){*term, linked}, 2, true);
        sweep_cells(cells[is_ending], sweep, term);
        market_free(&market);
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + 2; s++) {
        for (int64_t row = s->first + day; row < s->first + s->count; row++) {
            bool are_unknown = isnan(cells[0][row]) && isnan(cells[1][row]);
            if (cells[0][row] != cells[1][row] && !are_unknown) {
                fail_msg("%s reaches further than it says", term_name(term, p->fit).text);
            }
        }
    }
    g_free(cells[0]);
    g_free(cells[1]);
}

TEST(a_columns_last_values_are_the_same_without_the_earlier_ones) {
    static const char *const targets[] = {"\"price\"", "\"value\"", "\"volatility\""};
    static const double arguments[] = {0, 1, 4, 30, 120};
    for (int t = 0; t < COUNT_OF(targets); t++) {
        g_autofree char *keys = g_strdup_printf(
            "\"target\": {\"kind\": %s}, \"observed\": [\"bar\", \"size\"]", targets[t]);
        Fitted *f = fitted_open(1300,
                                "iif(i % 400 BETWEEN 30 AND 45, NULL, 100 + u) AS close, "
                                "100.5 AS open, 101 + u * u AS high, 99 + u AS low, "
                                "iif(i % 100 > 60, NULL, 9 + u) AS volume, (i * i) % 17 AS size",
                                keys);
        Panel *p = &f->data.panel;
        for (const Column *const *column = all_columns; *column; column++) {
            for (int i = 0; i < COUNT_OF(arguments); i++) {
                Term term = {.column = *column, .argument = arguments[i], .input = 1};
                check_ending(p, &term, 1240 + 15 * (i % 4));
                term.of_market = term.times_link = true;
                check_ending(p, &term, 1290);
            }
        }
        fitted_close(f);
    }
}

TEST(every_term_comes_back_from_its_name) {
    Fitted *f = open_prices();
    const Terms *terms = &regression_of(f->model.members)->terms;
    json_t *names = terms_to_json(terms, &f->model.fit);
    Terms read = {0};
    assert_true(terms_from_json(&read, names, &f->model.fit));
    assert_true(read.count == terms->count && read.shared == terms->shared && read.count > 0);
    for (int k = 0; k < read.count; k++) {
        const Term *a = &read.items[k];
        const Term *b = &terms->items[k];
        assert_true(a->column == b->column && a->argument == b->argument && a->input == b->input);
        assert_true(a->of_market == b->of_market && a->times_link == b->times_link);
    }
    g_free(read.items);
    json_decref(names);
    fitted_close(f);
}

RUN_TESTS(CASE(a_shock_is_a_return_over_the_usual_size_before_it),
          CASE(the_excess_of_variance_compares_two_half_lives),
          CASE(the_markets_term_is_the_mean_over_the_symbols),
          CASE(an_inputs_change_is_from_its_mean_up_to_the_bar_before),
          CASE(a_columns_last_values_are_the_same_without_the_earlier_ones),
          CASE(every_term_comes_back_from_its_name))
