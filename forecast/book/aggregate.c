#include "forecast/book/aggregate.h"

#include <glib.h>

#include "base/macros.h"
#include "forecast/book/tail.h"

enum { BARTLETT_WIDTH = 4, LANES = 4 };

#define LEAST_TAIL_WEIGHT (1.0 / 3)

/* Some two standard errors of their logs, from a tail that holds one scenario. */
static const Risk tail_noise = {.var = 0.7, .es = 1.1};

/* Sums over the holdings, each times the size of its value. */
typedef struct Undiversified {
    Risk tails[MAX_RISK_LEVELS];
    double deviation, long_deviation, recent_deviation;
} Undiversified;

/* How the holdings move with the book. */
typedef struct Dependence {
    Undiversified sums;
    double ratio, long_ratio; /* of the book's deviation to the sum of its holdings' */
    double recent_shift;      /* the factor for how that has moved */
    int scenarios;

    /* Each holding's expected log return, as the book is in its tail, or loses one deviation. */
    Risk *tail_moves;           /* [levels, holdings] */
    double *moves, *long_moves; /* [holdings] */
} Dependence;

/* The long-run deviation (Newey and West, 1987), or at a width of 1 the plain one. The mean of
 * another series times `smoothed` is its covariance with this one. */
static double deviation_of(double *smoothed, const double *series, int count, int width) {
    double variance = 0;
    for (int i = 0; i < count; i++) {
        smoothed[i] = series[i];
        for (int lag = 1; lag < width; lag++) {
            double before = i >= lag ? series[i - lag] : 0;
            double after = i + lag < count ? series[i + lag] : 0;
            smoothed[i] += (1 - (double)lag / width) * (before + after);
        }
        variance += series[i] * smoothed[i] / count;
    }
    return sqrt(fmax(variance, 0));
}

double aggregate_recent_deviation(const double recent[RECENT_DATES]) {
    double variance = 0;
    for (int i = RECENT_DATES - 1; i >= 0; i--) {
        variance = RECENT_DECAY * variance + (1 - RECENT_DECAY) * recent[i] * recent[i];
    }
    return sqrt(variance);
}

static Side side_of(double value) {
    return value < 0 ? SIDE_SHORT : SIDE_LONG;
}

static bool has_first_step(const Job *job) {
    return job->risk.steps.items[0] == 1;
}

static bool has_later_steps(const Job *job) {
    return job->risk.steps.items[job->risk.steps.count - 1] > 1;
}

static Risk noise_of(double level, int scenarios) {
    double root = sqrt((1 - level) * scenarios);
    return (Risk){.var = tail_noise.var / root, .es = tail_noise.es / root};
}

/* The part of a difference that is believed: Breiman's garrote (1995). */
static double believed(double difference, double noise) {
    return fmax(1 - noise * noise / (difference * difference), 0);
}

/* The weight of an estimate from a tail, with that much noise in its log, against a steady one. */
static double tail_weight(double by_tail, double steady, double noise) {
    if (!(by_tail > 0 && steady > 0)) {
        return 0;
    }
    return fmax(believed(log(by_tail / steady), noise), LEAST_TAIL_WEIGHT);
}

/* One date can set a tail's mean, so ES follows VaR unless it differs by more than noise. */
static Risk mirror_of(Risk other_tail, Risk published, Risk noise) {
    double weight = tail_weight(other_tail.var, published.var, noise.var);
    if (weight == 0) {
        return (Risk){0};
    }
    double var = weight * log(other_tail.var / published.var);
    double further = log(other_tail.es / published.es) - var;
    return (Risk){.var = var, .es = var + believed(further, noise.es) * further};
}

/* Leaves the side's profits [sample] too. */
static void find_own_tails(double *profits, Asset *a, Side side, const Quantiles *levels,
                           Sample sample) {
    double held = side == SIDE_LONG ? a->scale : -a->scale;
    for (int i = 0; i < sample.count; i++) {
        profits[i] = held * a->residuals[sample.dates[i]];
    }
    TailWeights tail;
    tail_find(&tail, profits, sample.dates, sample.count, levels);
    for (int level = 0; level < levels->count; level++) {
        Risk means = tail_means(&tail, level, a->residuals);
        a->tails[side][level] = (Risk){.var = -held * means.var, .es = -held * means.es};
    }
}

void aggregate_prepare(Asset *a, const Job *job, Sample sample) {
    const Quantiles *levels = &job->risk.levels;
    double profits[SCENARIOS] = {0};
    double smoothed[SCENARIOS];
    find_own_tails(profits, a, SIDE_LONG, levels, sample);
    find_own_tails(profits, a, SIDE_SHORT, levels, sample);
    for (int level = 0; level < levels->count; level++) {
        Risk own = has_first_step(job) ? a->moves[level] : a->tails[job->risk.side][level];
        Risk other = a->tails[job->risk.side == SIDE_LONG ? SIDE_SHORT : SIDE_LONG][level];
        a->mirror[level] = mirror_of(other, own, noise_of(levels->levels[level], sample.count));
    }
    a->deviation = deviation_of(smoothed, profits, sample.count, 1);
    if (has_later_steps(job)) {
        a->long_deviation = deviation_of(smoothed, profits, sample.count, BARTLETT_WIDTH);
    }
    a->recent_deviation = aggregate_recent_deviation(a->recent);
}

static Undiversified add_up(const Portfolio *p, int levels) {
    Undiversified sums = {0};
    for (int i = 0; i < p->count; i++) {
        const Asset *a = p->assets[i];
        double size = fabs(p->values[i]);
        for (int level = 0; level < levels; level++) {
            sums.tails[level].var += size * a->tails[side_of(p->values[i])][level].var;
            sums.tails[level].es += size * a->tails[side_of(p->values[i])][level].es;
        }
        sums.deviation += size * a->deviation;
        sums.long_deviation += size * a->long_deviation;
        sums.recent_deviation += size * a->recent_deviation;
    }
    return sums;
}

/* To first order in the log returns, which is enough to rank the dates. */
static void find_profits(double *profits, const Portfolio *p, Sample sample) {
    double on_all[MOST_DATES] = {0};
    for (int i = 0; i < p->count; i++) {
        const float *residuals = p->assets[i]->residuals;
        double exposure = p->values[i] * p->assets[i]->scale;
        for (int date = 0; date < sample.all_dates; date++) {
            on_all[date] += exposure * residuals[date];
        }
    }
    for (int i = 0; i < sample.count; i++) {
        profits[i] = on_all[sample.dates[i]];
    }
}

static double dot(const double *weights, const float *series, int count) {
    double sums[LANES] = {0};
    int whole = count / LANES * LANES;
    for (int i = 0; i < whole; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            sums[lane] += weights[i + lane] * series[i + lane];
        }
    }
    for (int i = whole; i < count; i++) {
        sums[0] += weights[i] * series[i];
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Returns the book's deviation. */
static double find_moves(double *moves, const Portfolio *p, const double *profits, Sample sample,
                         int width) {
    double smoothed[SCENARIOS];
    double weights[MOST_DATES] = {0};
    double deviation = deviation_of(smoothed, profits, sample.count, width);
    for (int i = 0; deviation > 0 && i < sample.count; i++) {
        weights[sample.dates[i]] = -smoothed[i] / sample.count / deviation;
    }
    for (int i = 0; i < p->count; i++) {
        moves[i] = p->assets[i]->scale * dot(weights, p->assets[i]->residuals, sample.all_dates);
    }
    return deviation;
}

static void find_tail_moves(Risk *moves, const Portfolio *p, const double *profits,
                            const Quantiles *levels, Sample sample) {
    TailWeights tail;
    tail_find(&tail, profits, sample.dates, sample.count, levels);
    for (int i = 0; i < p->count; i++) {
        const Asset *a = p->assets[i];
        for (int level = 0; level < levels->count; level++) {
            Risk means = tail_means(&tail, level, a->residuals);
            moves[level * p->count + i] =
                (Risk){.var = a->scale * means.var, .es = a->scale * means.es};
        }
    }
}

static double ratio_or_zero(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static Dependence find_dependence(const Portfolio *p, const Job *job, Sample sample) {
    int levels = job->risk.levels.count;
    Dependence d = {.sums = add_up(p, levels),
                    .recent_shift = 1,
                    .scenarios = sample.count,
                    .tail_moves = g_new0(Risk, (size_t)levels * p->count),
                    .moves = g_new0(double, p->count),
                    .long_moves = g_new0(double, p->count)};
    double profits[SCENARIOS] = {0};
    find_profits(profits, p, sample);
    d.ratio = ratio_or_zero(find_moves(d.moves, p, profits, sample, 1), d.sums.deviation);
    if (d.sums.recent_deviation > 0) {
        double recent = aggregate_recent_deviation(p->recent) / d.sums.recent_deviation;
        d.recent_shift = sqrt(ratio_or_zero(recent, d.ratio));
    }
    find_tail_moves(d.tail_moves, p, profits, &job->risk.levels, sample);
    if (has_later_steps(job)) {
        d.long_ratio = ratio_or_zero(find_moves(d.long_moves, p, profits, sample, BARTLETT_WIDTH),
                                     d.sums.long_deviation);
    }
    return d;
}

/* VaR or ES at one level and step. */
typedef struct Measure {
    int step;
    double noise;            /* of the tail's estimate */
    double published, first; /* undiversified: at this step, and at one bar */
    double past, past_book;  /* at one bar on the past dates: undiversified, and the book's own */
} Measure;

/* A holding's log return is its tail move times the first, plus its plain move times the second. */
typedef struct Blend {
    double tail, plain;
} Blend;

static Blend blend(const Dependence *d, const Measure *m) {
    double correction = m->past > 0 && m->first > 0 ? m->first / m->past : 1;
    double to_share = ratio_or_zero(pow(correction, fmin(d->ratio * d->ratio, 1) - 1), m->past);
    double weight = tail_weight(m->past_book * to_share, d->ratio, m->noise) / sqrt(m->step);
    double scale = d->recent_shift * m->published;
    double deviations = d->sums.deviation;
    if (m->step > 1) {
        to_share *= ratio_or_zero(d->long_ratio, d->ratio);
        deviations = d->sums.long_deviation;
    }
    return (Blend){.tail = weight * scale * to_share,
                   .plain = ratio_or_zero((1 - weight) * scale, deviations)};
}

static Risk published_sum(const Portfolio *p, const Job *job, int cell) {
    int level = cell % job->risk.levels.count;
    int step = job->risk.steps.items[cell / job->risk.levels.count];
    double fading = 1 / sqrt(step);
    Risk sum = {0};
    for (int i = 0; i < p->count; i++) {
        Risk move = p->assets[i]->moves[cell];
        if (side_of(p->values[i]) != job->risk.side) {
            move.var *= exp(fading * p->assets[i]->mirror[level].var);
            move.es *= exp(fading * p->assets[i]->mirror[level].es);
        }
        sum.var += fabs(p->values[i]) * move.var;
        sum.es += fabs(p->values[i]) * move.es;
    }
    return sum;
}

static Risk past_loss(const Portfolio *p, const Risk *tail_moves) {
    Risk loss = {0};
    for (int i = 0; i < p->count; i++) {
        loss.var -= p->values[i] * tail_moves[i].var;
        loss.es -= p->values[i] * tail_moves[i].es;
    }
    return loss;
}

static Risk fill_cell(Risk *parts, const Portfolio *p, const Dependence *d, const Job *job,
                      int cell) {
    int level = cell % job->risk.levels.count;
    int step = job->risk.steps.items[cell / job->risk.levels.count];
    Risk noise = noise_of(job->risk.levels.levels[level], d->scenarios);
    const Risk *tail_moves = d->tail_moves + (int64_t)level * p->count;
    const double *moves = step == 1 ? d->moves : d->long_moves;
    Risk past = d->sums.tails[level];
    Risk own = past_loss(p, tail_moves);
    Risk published = published_sum(p, job, cell);
    Risk first = has_first_step(job) ? published_sum(p, job, level) : past;
    Blend var = blend(d, &(Measure){.step = step,
                                    .noise = noise.var,
                                    .published = published.var,
                                    .first = first.var,
                                    .past = past.var,
                                    .past_book = own.var});
    Blend es = blend(d, &(Measure){.step = step,
                                   .noise = noise.es,
                                   .published = published.es,
                                   .first = first.es,
                                   .past = past.es,
                                   .past_book = own.es});
    Risk total = {0};
    for (int i = 0; i < p->count; i++) {
        parts[i].var = -p->values[i] * expm1(var.tail * tail_moves[i].var + var.plain * moves[i]);
        parts[i].es = -p->values[i] * expm1(es.tail * tail_moves[i].es + es.plain * moves[i]);
        total.var += parts[i].var;
        total.es += parts[i].es;
    }
    return total;
}

/* One level at one step. */
typedef struct Cell {
    Risk *total, *parts;
    int count;
} Cell;

static void keep_above(Cell own, Cell other) {
    bool takes_var = other.total->var > own.total->var;
    bool takes_es = other.total->es > own.total->es;
    for (int i = 0; takes_var && i < own.count; i++) {
        own.parts[i].var = other.parts[i].var;
    }
    for (int i = 0; takes_es && i < own.count; i++) {
        own.parts[i].es = other.parts[i].es;
    }
    own.total->var = fmax(own.total->var, other.total->var);
    own.total->es = fmax(own.total->es, other.total->es);
}

static void keep_sound(Cell own) {
    if (own.total->var <= 0) {
        own.total->var = 0;
        for (int i = 0; i < own.count; i++) {
            own.parts[i].var = 0;
        }
    }
    if (own.total->es <= own.total->var) {
        own.total->es = own.total->var;
        for (int i = 0; i < own.count; i++) {
            own.parts[i].es = own.parts[i].var;
        }
    }
}

static Cell cell_at(Risk *totals, Risk *parts, int count, int cell) {
    return (Cell){.total = totals + cell, .parts = parts + (int64_t)cell * count, .count = count};
}

void aggregate(Risk *totals, Risk *parts, const Portfolio *p, const Job *job, Sample sample) {
    int levels = job->risk.levels.count;
    Dependence d = find_dependence(p, job, sample);
    for (int cell = 0; cell < job->risk.steps.count * levels; cell++) {
        Cell own = cell_at(totals, parts, p->count, cell);
        *own.total = fill_cell(own.parts, p, &d, job, cell);
        if (cell % levels > 0) {
            keep_above(own, cell_at(totals, parts, p->count, cell - 1));
        }
        if (cell >= levels) {
            keep_above(own, cell_at(totals, parts, p->count, cell - levels));
        }
        keep_sound(own);
    }
    g_free(d.tail_moves);
    g_free(d.moves);
    g_free(d.long_moves);
}
