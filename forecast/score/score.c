#include "forecast/score/score.h"

#include "base/sorted.h"
#include "data/seasons.h"
#include "forecast/score/loss.h"
#include "forecast/score/statistics.h"

#define DATE_SHARE 0.9 /* of the interval, as days and months differ in length */

/* A user's column is taken to be a variance, and any other volatility to be a deviation. */
static double variance_power(const Panel *panel) {
    if (!panel->kind->is_volatility) {
        return 0;
    }
    return panel->job->target.column && !panel->kind->outcome ? 1 : 2;
}

Score score_create(const Panel *panel, Time from, Time until) {
    const Job *job = panel->job;
    int64_t first = times_before(panel->grid, panel->grid_count, from);
    int64_t end = times_before(panel->grid, panel->grid_count, until);
    Score s = {.job = job,
               .intraday = interval_is_intraday(panel->fit->interval),
               .until = until,
               .dates = g_new(Time, MAX(end - first, 1)),
               .variance_power = variance_power(panel),
               .cells = g_new0(Tally, (int64_t)job->horizon * job->quantiles.count),
               .by_time = g_new0(Tally, TIMES_OF_DAY),
               .by_symbol = g_array_new(false, true, sizeof(SymbolTally)),
               .by_flag = g_array_new(false, true, sizeof(FlagTally))};
    for (Time next = TIME_MIN; first < end; first++) {
        if (panel->grid[first] >= next) {
            s.dates[s.date_count++] = panel->grid[first];
            next = panel->grid[first] + (Time)(DATE_SHARE * (double)panel->fit->interval);
        }
    }
    s.by_date = g_new0(DateTally, s.date_count + 1);
    s.breaches = g_new0(float, (s.date_count + 1) * 2 * job->quantiles.count);
    return s;
}

void score_free(Score *s) {
    for (guint i = 0; s->by_flag && i < s->by_flag->len; i++) {
        g_free(g_array_index(s->by_flag, FlagTally, i).input);
        g_free(g_array_index(s->by_flag, FlagTally, i).value);
    }
    g_clear_pointer(&s->by_flag, g_array_unref);
    g_clear_pointer(&s->by_symbol, g_array_unref);
    g_free(s->dates);
    g_free(s->cells);
    g_free(s->by_date);
    g_free(s->breaches);
    g_free(s->by_time);
    names_free(&s->symbols);
    *s = (Score){0};
}

void score_meet(Score *score, const Members *members) {
    score->baseline = members->baseline->index;
    for (int i = 0; i < MEMBER_COUNT; i++) {
        score->names[i] = members->fits[i].quantiles ? members->fits[i].member->name : NULL;
    }
}

double score_unit(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    return panel->kind->own_unit ? panel_level_scaler(panel, symbol, row).deviation : 1;
}

int score_median(const Job *job) {
    for (int q = 0; q < job->quantiles.count; q++) {
        if (job->quantiles.levels[q] == 0.5) {
            return q;
        }
    }
    return -1;
}

void tally_add(Tally *sum, const Tally *one) {
    sum->count += one->count;
    sum->size += one->size;
    sum->breaches += one->breaches;
    sum->inside += one->inside;
    for (int i = 0; i < CONTESTANTS; i++) {
        sum->loss[i] += one->loss[i];
    }
}

/* Those that have a forecast from one origin. */
typedef struct Field {
    int count;
    int contestants[CONTESTANTS];
    const double *levels[CONTESTANTS];
} Field;

static Field field_of(const Forecast *f) {
    Field field = {.count = 1, .contestants = {THE_MODEL}, .levels = {f->levels}};
    for (int member = 0; member < MEMBER_COUNT; member++) {
        if (f->rivals[member]) {
            field.contestants[field.count] = member;
            field.levels[field.count++] = f->rivals[member];
        }
    }
    return field;
}

static void add_medians(Score *s, const Forecast *f, const Field *field, int i, double outcome) {
    double value = panel_value(f->panel, f->row, outcome);
    for (int k = 0; k < field->count; k++) {
        double median = field->levels[k][i];
        s->errors[field->contestants[k]] += fabs(panel_value(f->panel, f->row, median) - value);
        if (s->variance_power > 0) {
            double log_ratio = s->variance_power * (outcome - median);
            s->qlike[field->contestants[k]] += expm1(log_ratio) - log_ratio;
        }
    }
}

/* Returns the step's tally. */
static Tally add_step(Score *s, int64_t date, const Forecast *f, const Field *field, int h,
                      double outcome) {
    const Quantiles *quantiles = &s->job->quantiles;
    double per_unit = 1 / score_unit(f->panel, f->symbol, f->row);
    double size = fabs(outcome - panel_zero(f->panel, f->row)) * per_unit;
    float *breaches = s->breaches + date * 2 * quantiles->count;
    const double *band = f->levels + (int64_t)h * quantiles->count;
    bool is_inside = outcome >= band[0] && outcome < band[quantiles->count - 1];
    Tally step = {.count = quantiles->count,
                  .size = size * quantiles->count,
                  .inside = is_inside * quantiles->count};
    for (int q = 0, i = h * quantiles->count; q < quantiles->count; q++, i++) {
        Tally *cell = &s->cells[i];
        bool is_breach = outcome < f->levels[i];
        for (int k = 0; k < field->count; k++) {
            double loss = pinball(field->levels[k][i], outcome, quantiles->levels[q]) * per_unit;
            cell->loss[field->contestants[k]] += loss;
            step.loss[field->contestants[k]] += loss;
        }
        cell->count++;
        cell->size += size;
        cell->inside += is_inside;
        cell->breaches += is_breach;
        step.breaches += is_breach;
        breaches[q] += is_breach;
        breaches[quantiles->count + q] += (float)(is_breach && h == 0);
        if (quantiles->levels[q] == 0.5 && !s->is_brief) {
            add_medians(s, f, field, i, outcome);
        }
    }
    return step;
}

static Tally *tally_of_flag(Score *s, const Fit *fit, const Event *event) {
    const Feature *feature = &fit->features[event->input];
    FeatureLabel input = feature_label(feature);
    int category = (int)event->value - 1;
    bool has_text = category >= 0 && category < feature->vocabulary.count;
    const char *value = has_text ? feature->vocabulary.items[category] : "1";
    for (guint i = 0; i < s->by_flag->len; i++) {
        FlagTally *flag = &g_array_index(s->by_flag, FlagTally, i);
        if (strcmp(flag->input, input.text) == 0 && strcmp(flag->value, value) == 0) {
            return &flag->tally;
        }
    }
    FlagTally flag = {.input = g_strdup(input.text), .value = g_strdup(value)};
    g_array_append_val(s->by_flag, flag);
    return &g_array_index(s->by_flag, FlagTally, s->by_flag->len - 1).tally;
}

static void add_to_groups(Score *s, const Forecast *f, int h, const Tally *step) {
    const Panel *panel = f->panel;
    const Fit *fit = panel->fit;
    int64_t row = f->row + h + 1;
    if (s->intraday) {
        Time clock = time_of_day(zone_to_local(&panel->calendar.zone, panel->times[row]));
        tally_add(&s->by_time[clock * TIMES_OF_DAY / DAY], step);
    }
    for (const Event *event = fit->events; event < fit->events + fit->event_count; event++) {
        if (panel_input(panel, row, event->input) == event->value) {
            tally_add(tally_of_flag(s, fit, event), step);
        }
    }
}

/* Long one unit if the last step's median is above the origin's price, and short if it is below.
 * The trade is made at the next bar's close and held for one bar. */
static void trade(DateTally *day, double position[TRADERS], const Score *s, const Forecast *f,
                  int64_t end) {
    if (!f->panel->kind->relative || score_median(s->job) < 0) {
        return;
    }
    double earned =
        panel_outcome(f->panel, f->row, 2, end) - panel_outcome(f->panel, f->row, 1, end);
    if (isnan(earned)) {
        return;
    }
    int median = (s->job->horizon - 1) * s->job->quantiles.count + score_median(s->job);
    const double levels[TRADERS] = {
        [TRADES_OF_MODEL] = f->levels[median], [TRADES_OF_BASELINE] = forecast_baseline(f)[median]};
    for (int trader = 0; trader < TRADERS; trader++) {
        double expected = levels[trader] - f->panel->bars[f->row].level;
        double wanted = (expected > 0) - (expected < 0);
        day->profit[trader] +=
            wanted * expm1(earned) - s->job->report.cost * fabs(wanted - position[trader]);
        position[trader] = wanted;
    }
    day->trades++;
}

static SymbolTally *tally_of_symbol(Score *s, const char *symbol) {
    int index = names_add(&s->symbols, symbol);
    g_array_set_size(s->by_symbol, (guint)s->symbols.count);
    return &g_array_index(s->by_symbol, SymbolTally, index);
}

bool score_add(void *score, const Forecast *f, Error *error) {
    (void)error;
    Score *s = score;
    int64_t date = times_before(s->dates, s->date_count, f->panel->times[f->row] + 1) - 1;
    bool counts = s->as_served ? f->author != BY_NOBODY
                               : f->author == BY_NETWORK && panel_is_sample(f->panel, f->row);
    if (!counts || date < 0 || f->panel->times[f->row] >= s->until) {
        return true;
    }
    if (!s->names[s->baseline]) {
        score_meet(s, f->model->members);
    }
    SymbolTally *own = tally_of_symbol(s, f->symbol->name);
    DateTally *day = &s->by_date[date];
    Field field = field_of(f);
    Tally all = {0};
    int64_t end = panel_row_at(f->panel, f->symbol, s->until);
    for (int h = 0; h < s->job->horizon; h++) {
        double outcome = panel_outcome(f->panel, f->row, h + 1, end);
        if (isnan(outcome)) {
            continue;
        }
        Tally step = add_step(s, date, f, &field, h, outcome);
        tally_add(&all, &step);
        day->outcomes++;
        day->first_outcomes += h == 0;
        if (!s->is_brief) {
            add_to_groups(s, f, h, &step);
        }
    }
    tally_add(&own->tally, &all);
    tally_add(&day->tally, &all);
    s->windows += all.count > 0;
    day->hour = (int)(time_of_day(zone_to_local(&f->panel->calendar.zone, f->times[0])) / HOUR);
    trade(day, own->position, s, f, end);
    return true;
}

bool score_combine(Score *s, Ranks *ranks, Error *error) {
    int64_t cells = (int64_t)s->job->horizon * s->job->quantiles.count;
    return ranks_sum(ranks, (double *)s->cells, cells * (int64_t)(sizeof(Tally) / sizeof(double)),
                     error) &&
           ranks_sum(ranks, (double *)s->by_date,
                     s->date_count * (int64_t)(sizeof(DateTally) / sizeof(double)), error);
}

Tally score_sum(const Score *s, int step, int quantile) {
    int quantiles = s->job->quantiles.count;
    Tally sum = {0};
    for (int i = 0; i < s->job->horizon * quantiles; i++) {
        if ((step == ALL || i / quantiles == step) &&
            (quantile == ALL || i % quantiles == quantile)) {
            tally_add(&sum, &s->cells[i]);
        }
    }
    return sum;
}

double score_loss(const Score *score, int contestant) {
    Tally sum = score_sum(score, ALL, ALL);
    return contestant == THE_MODEL || score->names[contestant] ? sum.loss[contestant] / sum.count
                                                               : NAN;
}

double score_sharpe(const Score *s, int trader) {
    double *returns = g_new(double, s->date_count + 1);
    int64_t count = 0;
    Time first = TIME_MAX;
    Time last = TIME_MIN;
    for (int64_t i = 0; i < s->date_count; i++) {
        if (s->by_date[i].trades > 0) {
            returns[count++] = s->by_date[i].profit[trader] / s->by_date[i].trades;
            first = MIN(first, s->dates[i]);
            last = s->dates[i];
        }
    }
    double years = (double)(last - first) / (365.25 * DAY);
    double sharpe =
        count > 2 ? statistics_sharpe(returns, count, (double)(count - 1) / years) : NAN;
    g_free(returns);
    return sharpe;
}
