#include "forecast/members/regression/design.h"

#include "data/columns/columns.h"
#include "data/columns/gather.h"
#include "forecast/members/regression/outlook.h"

#define MEAN_SIZE_OF_NORMAL 0.7978845608028654f /* so that a scale is about a deviation */
#define MOST_RESPONSE 1e3

/* One return says little of its own scale; the bars on the way to it, and their ranges, say more.
 */
#define PATH_SHARE 0.9f
#define RANGE_SHARE 0.7

void design_open(Design *d, const Members *members, const Terms *terms, const Panel *panel) {
    *d = (Design){.members = members, .terms = terms, .sweep = sweep_of_seen(panel, &d->market)};
    gather_market(&d->market, &d->sweep, terms->items, terms->shared, true);
    d->sweep.history = terms_history(terms, panel->fit) + SEASON_REACH;
}

void design_close(Design *design) {
    market_free(&design->market);
}

DesignSpan design_span_open(const Design *design, Span *span) {
    const Terms *terms = design->terms;
    int64_t horizon = design->members->horizon;
    DesignSpan d = {.design = design,
                    .span = span,
                    .shared = g_new(float, terms->shared * span->count),
                    .by_step = g_new0(float, horizon *(terms->count - terms->shared)),
                    .offsets = g_new0(float, horizon)};
    for (int k = 0; k < terms->shared; k++) {
        const double *x = span_term(span, &terms->items[k]);
        for (int64_t i = span->from; i < span->count; i++) {
            d.shared[k * span->count + i] = term_bounded(x[i]);
        }
    }
    if (terms_read_the_future(terms)) {
        d.future = future_create(span->panel);
    }
    return d;
}

void design_span_close(DesignSpan *d) {
    g_free(d->shared);
    g_free(d->by_step);
    g_free(d->offsets);
    future_free(&d->future);
}

/* The terms do not depend on the steps' seasons, which the frame takes in afterwards. */
void design_span_move(const DesignSpan *d, int64_t row) {
    const Terms *terms = d->design->terms;
    const Members *members = d->design->members;
    const Panel *panel = d->span->panel;
    float seasons[MAX_HORIZON];
    Frame baseline[MAX_HORIZON];
    double values[MAX_HORIZON];
    Outlook outlook = {.members = members,
                       .horizon = members->horizon,
                       .origin = {.panel = panel,
                                  .symbol = d->span->symbol,
                                  .row = row,
                                  .seasons = seasons,
                                  .baseline = baseline},
                       .times = d->future.times,
                       .known = d->future.known,
                       .span = d->span,
                       .at = row - d->span->first};
    for (int h = 0; h < outlook.horizon; h++) {
        seasons[h] = panel->bars[row].season;
    }
    member_frames(baseline, members->baseline, &outlook.origin);
    if (d->future.known) {
        future_fill(&d->future, panel, d->span->symbol, row);
    }
    int width = terms->count - terms->shared;
    for (int k = 0; k < width; k++) {
        const Term *term = &terms->items[terms->shared + k];
        term->column->fill_steps(values, &outlook, term);
        for (int h = 0; h < outlook.horizon; h++) {
            d->by_step[h * width + k] = term_bounded(values[h]);
        }
    }
    if (regression_has_center(panel->fit)) {
        double guess = span_ingredient(d->span, INGREDIENT_GUESS)[outlook.at];
        for (int h = 0; h < outlook.horizon; h++) {
            d->offsets[h] = term_bounded(frame_score(outlook_reference(&outlook.origin, h), guess));
        }
    }
}

typedef struct Sampling {
    const Design *design;
    const Origins *origins;
    const int32_t *places; /* of each origin, among the sample's rows */
    Time until;
    Sample *sample;
} Sampling;

/* A bar's variance with its season taken out, as well as its return and its range can tell it. */
static double variance_at(const Panel *panel, int64_t row) {
    const Bar *bar = &panel->bars[row];
    double square = (double)bar->change * bar->change;
    double whole = panel->candles ? candle_variance(panel->candles[row]) : NAN;
    double variance = isnan(whole) ? square : square + RANGE_SHARE * (whole - square);
    return bar->season != 0 ? variance * exp(-2.0 * bar->season) : variance;
}

static void take_row(const Sampling *s, const DesignSpan *d, int64_t row, int64_t place) {
    const Sample *sample = s->sample;
    const Span *span = d->span;
    const Panel *panel = span->panel;
    int horizon = s->design->members->horizon;
    int64_t end = s->until == TIME_MAX ? MIN(row + horizon, panel_last_row(span->symbol)) + 1
                                       : panel_row_at(panel, span->symbol, s->until);
    PastOrigin past;
    const Origin *origin = origin_in_the_past(&past, s->design->members, panel, span->symbol, row);
    design_span_move(d, row);
    for (int k = 0; k < s->design->terms->shared; k++) {
        sample->columns[k * sample->rows + place] = d->shared[k * span->count + row - span->first];
    }
    double path = regression_has_center(panel->fit) ? NAN : 0;
    for (int h = 0; h < horizon; h++) {
        Frame reference = outlook_reference(origin, h);
        double score = frame_score(reference, panel_outcome(panel, row, h + 1, end));
        for (int k = 0; k < sample->step_terms; k++) {
            sample_step(sample, h, k)[place] = d->by_step[h * sample->step_terms + k];
        }
        if (!isnan(path)) {
            path += row + h + 1 < end ? variance_at(panel, row + h + 1) : NAN;
        }
        sample_extra(sample, h, EXTRA_RESPONSE)[place] =
            isnan(score) ? NAN : (float)CLAMP(score, -MOST_RESPONSE, MOST_RESPONSE) - d->offsets[h];
        sample_extra(sample, h, EXTRA_SCALE)[place] = (float)outlook_scale(origin, h);
        sample_extra(sample, h, EXTRA_PATH)[place] =
            (float)(sqrt(path / (h + 1)) / panel_unit(panel, row));
    }
}

static void take_span(void *sampling, Span *span) {
    const Sampling *s = sampling;
    int64_t first = origins_before(s->origins, span->first + span->from);
    int64_t end = origins_before(s->origins, span->first + span->count);
    if (first == end) {
        return;
    }
    DesignSpan d = design_span_open(s->design, span);
    for (int64_t i = first; i < end; i++) {
        take_row(s, &d, s->origins->rows[i], s->places[i]);
    }
    design_span_close(&d);
}

typedef struct Dated {
    Time time;
    int32_t index;
} Dated;

static int compare_dated(const void *first, const void *second) {
    const Dated *a = first;
    const Dated *b = second;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->index - b->index;
}

Sample sample_take(const Design *design, const Origins *origins, Time until) {
    const Panel *panel = design->sweep.panel;
    int64_t rows = origins->count;
    int horizon = design->members->horizon;
    int step_terms = design->terms->count - design->terms->shared;
    Sample sample = {.rows = rows,
                     .times = g_new(Time, rows),
                     .columns = g_new(float, design->terms->count *rows),
                     .steps = g_new(float, (int64_t)horizon *(step_terms + EXTRA_COUNT) * rows),
                     .step_terms = step_terms};
    Sweep sweep = design->sweep;
    sweep.from = TIME_MAX;
    sweep.until = TIME_MIN;
    Dated *dated = g_new(Dated, rows + 1);
    int32_t *places = g_new(int32_t, rows);
    for (int32_t i = 0; i < rows; i++) {
        const Time *time = &panel->times[origins->rows[i]];
        dated[i] = (Dated){.time = until == TIME_MAX ? time[horizon] : *time, .index = i};
        sweep.from = MIN(sweep.from, *time);
        sweep.until = MAX(sweep.until, *time + 1);
    }
    qsort(dated, (size_t)rows, sizeof *dated, compare_dated);
    for (int32_t place = 0; place < rows; place++) {
        places[dated[place].index] = place;
        sample.times[place] = dated[place].time;
    }
    sweep_visit(&sweep, take_span,
                &(Sampling){.design = design,
                            .origins = origins,
                            .places = places,
                            .until = until,
                            .sample = &sample});
    g_free(dated);
    g_free(places);
    return sample;
}

void sample_free(Sample *sample) {
    g_free(sample->times);
    g_free(sample->columns);
    g_free(sample->steps);
}

float sample_size(const Sample *sample, int h, int64_t row, float residual) {
    float size =
        fabsf(residual) / (sample_extra(sample, h, EXTRA_SCALE)[row] * MEAN_SIZE_OF_NORMAL);
    float path = sample_extra(sample, h, EXTRA_PATH)[row];
    return isnan(path) ? size : size + PATH_SHARE * (path - size);
}
