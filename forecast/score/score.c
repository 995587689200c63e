#include "forecast/score/score.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "forecast/score/statistics.h"

#define DATE_SHARE 0.9 /* of the interval, as days and months differ in length */

bool score_create(Score *s, const Panel *panel, Time from, Time until, Error *error) {
    const Job *job = panel->job;
    int64_t first = times_before(panel->grid, panel->grid_count, from);
    int64_t end = times_before(panel->grid, panel->grid_count, until);
    *s = (Score){.job = job,
                 .baseline = panel->fit->baseline->name,
                 .intraday = interval_is_intraday(panel->fit->interval),
                 .until = until,
                 .is_volatility = !panel->kind->relative && !panel->kind->own_unit};
    if (!MEMORY_NEW(s->dates, end - first, error)) {
        return false;
    }
    for (Time next = TIME_MIN; first < end; first++) {
        if (panel->grid[first] >= next) {
            s->dates[s->date_count++] = panel->grid[first];
            next = panel->grid[first] + (Time)(DATE_SHARE * (double)panel->fit->interval);
        }
    }
    return MEMORY_NEW(s->cells, (int64_t)job->horizon * job->quantiles.count, error) &&
           MEMORY_NEW(s->by_date, s->date_count, error) &&
           MEMORY_NEW(s->breaches, s->date_count * 2 * job->quantiles.count, error);
}

void score_free(Score *score) {
    free(score->dates);
    free(score->cells);
    free(score->by_date);
    free(score->breaches);
    free(score->by_symbol);
    names_free(&score->symbols);
    *score = (Score){0};
}

double score_unit(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    return panel->kind->own_unit ? panel_level_scaler(panel, symbol, row).deviation : 1;
}

static struct SymbolTally *tally_of(Score *s, const char *symbol, Error *error) {
    int count = s->symbols.count;
    if (!MEMORY_RESERVE(s->by_symbol, s->symbol_capacity, count + 1, error)) {
        return NULL;
    }
    int index = names_add(&s->symbols, symbol, error);
    if (index == count) {
        s->by_symbol[index] = (struct SymbolTally){0};
    }
    return index < 0 ? NULL : &s->by_symbol[index];
}

void tally_add(Tally *sum, const Tally *one) {
    sum->count += one->count;
    sum->size += one->size;
    sum->breaches += one->breaches;
    sum->inside += one->inside;
    for (int rival = 0; rival < RIVAL_COUNT; rival++) {
        sum->loss[rival] += one->loss[rival];
    }
}

/* A column is taken to be a variance, and any other volatility to be a deviation. */
static void add_qlike(Score *s, const Forecast *f, const double levels[RIVAL_COUNT],
                      double outcome) {
    double power = s->job->target.column && !f->panel->kind->outcome ? 1 : 2;
    for (int rival = 0; rival < RIVAL_COUNT; rival++) {
        double log_ratio = power * (outcome - levels[rival]);
        s->qlike[rival] += expm1(log_ratio) - log_ratio;
    }
}

static void add_step(Score *s, Tally *own, int64_t date, const Forecast *f, int h, double outcome) {
    const Quantiles *quantiles = &s->job->quantiles;
    double unit = score_unit(f->panel, f->symbol, f->row);
    double zero = panel_zero(f->panel, f->row);
    Frame naive = frame_of_naive(f->panel, f->symbol, f->row);
    DateTally *day = &s->by_date[date];
    float *breaches = s->breaches + date * 2 * quantiles->count;
    const double *band = f->levels + (int64_t)h * quantiles->count;
    day->outcomes++;
    day->first_outcomes += h == 0;
    for (int q = 0; q < quantiles->count; q++) {
        int i = h * quantiles->count + q;
        double levels[RIVAL_COUNT] = {
            f->levels[i], f->baseline[i],
            naive.center + naive.scale * f->panel->fit->naive_quantiles[i],
            f->regression ? f->regression[i] : NAN, f->garch ? f->garch[i] : NAN};
        Tally one = {.count = 1,
                     .size = fabs(outcome - zero) / unit,
                     .breaches = outcome < f->levels[i],
                     .inside = outcome >= band[0] && outcome < band[quantiles->count - 1]};
        for (int rival = 0; rival < RIVAL_COUNT; rival++) {
            one.loss[rival] = pinball(levels[rival], outcome, quantiles->levels[q]) / unit;
        }
        if (s->is_volatility && quantiles->levels[q] == 0.5) {
            add_qlike(s, f, levels, outcome);
        }
        tally_add(&s->cells[i], &one);
        tally_add(own, &one);
        tally_add(&day->tally, &one);
        breaches[q] += (float)one.breaches;
        breaches[quantiles->count + q] += h == 0 ? (float)one.breaches : 0;
    }
}

static int median_of(const Quantiles *quantiles) {
    int q = 0;
    while (q < quantiles->count && quantiles->levels[q] != 0.5) {
        q++;
    }
    return q < quantiles->count ? q : -1;
}

/* Long one unit if the last step's median is above the origin's price, and short if it is below.
 * The trade is made at the next bar's close and held for one bar. */
static void trade(DateTally *day, double position[RIVAL_NAIVE], const Score *s, const Forecast *f,
                  int64_t end) {
    const Quantiles *quantiles = &s->job->quantiles;
    double earned =
        panel_outcome(f->panel, f->row, 2, end) - panel_outcome(f->panel, f->row, 1, end);
    if (!f->panel->kind->relative || median_of(quantiles) < 0 || isnan(earned)) {
        return;
    }
    int median = (s->job->horizon - 1) * quantiles->count + median_of(quantiles);
    const double levels[] = {
        [RIVAL_MODEL] = f->levels[median], [RIVAL_BASELINE] = f->baseline[median]};
    for (int rival = 0; rival < COUNT_OF(levels); rival++) {
        double expected = levels[rival] - f->panel->bars[f->row].level;
        double wanted = (expected > 0) - (expected < 0);
        day->profit[rival] +=
            wanted * expm1(earned) - s->job->report.cost * fabs(wanted - position[rival]);
        position[rival] = wanted;
    }
    day->trades++;
}

bool score_add(void *score, const Forecast *f, Error *error) {
    Score *s = score;
    int64_t date = times_before(s->dates, s->date_count, f->panel->times[f->row] + 1) - 1;
    bool counts = s->as_served ? f->author != BY_NOBODY
                               : f->author == BY_NETWORK && panel_is_sample(f->panel, f->row);
    if (!counts || date < 0 || f->panel->times[f->row] >= s->until) {
        return true;
    }
    struct SymbolTally *own = tally_of(s, f->symbol->name, error);
    if (!own) {
        return false;
    }
    int64_t end = panel_row_at(f->panel, f->symbol, s->until);
    double before = own->tally.count;
    for (int h = 0; h < s->job->horizon; h++) {
        double outcome = panel_outcome(f->panel, f->row, h + 1, end);
        if (!isnan(outcome)) {
            add_step(s, &own->tally, date, f, h, outcome);
        }
    }
    s->windows += own->tally.count > before;
    s->by_date[date].hour =
        (int)(time_of_day(zone_to_local(&f->panel->calendar.zone, f->times[0])) / HOUR);
    trade(&s->by_date[date], own->position, s, f, end);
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

double score_loss(const Score *score, Rival rival) {
    Tally sum = score_sum(score, ALL, ALL);
    return sum.loss[rival] / sum.count;
}

bool score_sharpe(double *sharpe, const Score *s, Rival rival, Error *error) {
    double *returns = NULL;
    int64_t count = 0;
    Time first = TIME_MAX;
    Time last = TIME_MIN;
    if (!MEMORY_NEW(returns, s->date_count, error)) {
        return false;
    }
    for (int64_t i = 0; i < s->date_count; i++) {
        if (s->by_date[i].trades > 0) {
            returns[count++] = s->by_date[i].profit[rival] / s->by_date[i].trades;
            first = MIN(first, s->dates[i]);
            last = s->dates[i];
        }
    }
    double years = (double)(last - first) / (365.25 * DAY);
    *sharpe = count > 2 ? statistics_sharpe(returns, count, (double)(count - 1) / years) : NAN;
    free(returns);
    return true;
}
