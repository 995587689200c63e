#include "forecast/members/regression/apply.h"

#include "forecast/members/regression/learning.h"

enum { TILE = 256 };

/* Two things keep the scale from falling far below the baseline's where the fit knows nothing.
 *
 * Turbulence is the log of the recent usual change over the training dates'. Past the most that
 * those dates held, a factor below 1 fades to 1 within this much more. */
#define FADE 0.25

/* And for this many bars from a crash, the factor is at least this. */
enum { CRASH_BARS = 2 };
#define LEAST_AFTER_CRASH 0.9

static double turbulence(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    double slow = panel_kept(panel, INGREDIENT_SLOW_UNIT, row);
    bool is_trained = symbol->number >= 0 && !isnan(slow);
    return log(panel_unit(panel, row) / (is_trained ? panel_fit(panel, symbol)->change : slow));
}

double regression_most_turbulence(const Panel *panel, const Origins *origins) {
    double most = 0;
    for (const PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        int64_t end = origins_before(origins, s->first + s->count);
        for (int64_t i = origins_before(origins, s->first); i < end; i++) {
            if (!(panel->bars[origins->rows[i]].marks & MARK_SUSPECT)) {
                most = fmax(most, turbulence(panel, s, origins->rows[i]));
            }
        }
    }
    return most;
}

/* What a negative log factor is multiplied by, and the least that it may then be. */
typedef struct Guard {
    double share, least;
} Guard;

static Guard guard_at(const Regression *r, const Span *span, int64_t row) {
    const Bar *bar = &span->panel->bars[row];
    double beyond = turbulence(span->panel, span->symbol, row) - r->familiar;
    Guard guard = {.share = beyond > 0 ? fmax(1 - beyond / FADE, 0) : 1, .least = -LOG_SCALE_LIMIT};
    for (int back = 0; back < MIN(CRASH_BARS, bar->age); back++) {
        if (bar[-back].marks & MARK_CRASH && !regression_has_center(span->panel->fit)) {
            guard.least = log(LEAST_AFTER_CRASH);
        }
    }
    return guard;
}

typedef struct Applying {
    const Regression *regression;
    const Design *design;
    float *out; /* [rows, horizon, the factor and perhaps the shift] */
    int parts;
} Applying;

/* The shared terms' part, for `count` rows from `row`. */
static void sum_shared(const Applying *a, const DesignSpan *d, const float *set, int64_t row,
                       int64_t count) {
    int64_t outputs = (int64_t)a->design->members->horizon * a->parts;
    for (int64_t output = 0; output < outputs; output++) {
        int which = output % a->parts == 0 ? SCALE : CENTER;
        const float *weights =
            set + regression_place(a->regression, (int)(output / a->parts), which);
        float sums[TILE];
        memset(sums, 0, sizeof *sums * (size_t)count);
        for (int k = 0; k < a->regression->terms.shared; k++) {
            const float *x = d->shared + k * d->span->count + row - d->span->first;
            float weight = weights[k];
            for (int64_t i = 0; i < count && weight != 0; i++) {
                sums[i] += weight * x[i];
            }
        }
        for (int64_t i = 0; i < count; i++) {
            a->out[(row + i) * outputs + output] = sums[i];
        }
    }
}

static double sum_step(const Applying *a, const DesignSpan *d, const float *set, int h, int which) {
    const Terms *terms = &a->regression->terms;
    int width = terms->count - terms->shared;
    const float *weights = set + regression_place(a->regression, h, which) + terms->shared;
    double sum = weights[width];
    for (int k = 0; k < width; k++) {
        sum += (double)weights[k] * d->by_step[h * width + k];
    }
    return sum;
}

static void finish_row(const Applying *a, const DesignSpan *d, const float *set, int64_t row) {
    int horizon = a->design->members->horizon;
    Guard guard = guard_at(a->regression, d->span, row);
    design_span_move(d, row);
    for (int h = 0; h < horizon; h++) {
        float *out = a->out + (row * horizon + h) * a->parts;
        double log_factor = out[0] + sum_step(a, d, set, h, SCALE);
        if (log_factor < 0) {
            log_factor *= guard.share;
        }
        out[0] = (float)exp(CLAMP(log_factor, guard.least, LOG_SCALE_LIMIT));
        if (a->parts == 2) {
            out[1] = (float)(out[1] + sum_step(a, d, set, h, CENTER) + d->offsets[h]);
        }
    }
}

/* A tile is a run of origins that have the same weights. */
static void apply_span(void *applying, Span *span) {
    const Applying *a = applying;
    const Panel *panel = span->panel;
    const Schedule *schedule = &a->regression->schedule;
    int64_t end = span->first + span->count;
    DesignSpan d = design_span_open(a->design, span);
    for (int64_t row = span->first + span->from; row < end;) {
        if (!origins_may_train(panel, row)) {
            row++;
            continue;
        }
        int index = schedule_find(schedule, panel->times[row]);
        Time next = index + 1 < schedule->count ? schedule->from[index + 1] : TIME_MAX;
        const float *set = schedule_set(schedule, index);
        int64_t stop = row + 1;
        while (stop < MIN(row + TILE, end) && origins_may_train(panel, stop) &&
               panel->times[stop] < next) {
            stop++;
        }
        sum_shared(a, &d, set, row, stop - row);
        for (; row < stop; row++) {
            finish_row(a, &d, set, row);
        }
    }
    design_span_close(&d);
}

/* `r` is a copy, whose schedule and learner are its own. */
static void learn(Regression *r, const Design *design, Time until) {
    const Panel *panel = design->sweep.panel;
    Origins origins = learner_origins(&r->learner, panel, until);
    Sample sample = sample_take(design, &origins, TIME_MAX);
    learner_learn(&r->learner, &r->schedule,
                  &(Lesson){.design = design,
                            .sample = &sample,
                            .period = regression_period(panel->fit),
                            .judged_until = TIME_MIN});
    sample_free(&sample);
    origins_free(&origins);
}

static Regression *copy_of(const MemberFit *self) {
    const Regression *r = self->state;
    int64_t floats = self->all->horizon * learner_step_size(&r->terms);
    Regression *copy = g_memdup2(r, sizeof *r);
    copy->terms.items = g_memdup2(r->terms.items, sizeof(Term) * (size_t)r->terms.count);
    copy->schedule = schedule_copy(&r->schedule);
    copy->learner.steps = g_memdup2(r->learner.steps, sizeof(float) * (size_t)floats);
    return copy;
}

Regression *regression_advanced(const MemberFit *self, const Panel *panel, Time until) {
    Regression *r = copy_of(self);
    if (until >= regression_due(self, panel->fit)) {
        Design design;
        design_open(&design, self->all, &r->terms, panel);
        learn(r, &design, until);
        design_close(&design);
    }
    return r;
}

void regression_apply(const MemberFit *self, Panel *panel) {
    Regression *r = copy_of(self);
    Design design;
    design_open(&design, self->all, &r->terms, panel);
    if (panel->grid[panel->grid_count - 1] >= regression_due(self, panel->fit)) {
        learn(r, &design, TIME_MAX - 1);
    }
    Applying applying = {
        .regression = r, .design = &design, .parts = regression_has_center(panel->fit) ? 2 : 1};
    applying.out = panel_new_column(panel, sizeof(float) * self->all->horizon * applying.parts);
    panel->members[self->index] = applying.out;
    sweep_visit(&design.sweep, apply_span, &applying);
    design_close(&design);
    self->member->free(r);
}
