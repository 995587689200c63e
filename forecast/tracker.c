#include "forecast/tracker.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "forecast/offsets.h"

#define POOLED_RATE 0.01
#define OWN_RATE 0.003

/* The pool is a spread of the training symbols, so that one forecast of a large market is cheap. */
enum { MOST_POOLED = 48, MOST_PENDING = 1 << 24 };

/* A set of offsets on its way through time. */
typedef struct Offsets {
    float *values;
    float *stored;
    bool has_passed; /* the tracking's `through` */
} Offsets;

typedef struct Tracker {
    const Tracking *tracking;
    bool learning;
    const Panel *panel;
    int64_t width;
    Time start, end; /* of the outcomes that are learned from */

    int stride, members; /* a symbol is in the pool if the stride divides its number */
    Pending *pendings;   /* [members, and one for the symbol at hand] */
    const Time *dates;
    int64_t date_count;
    float *by_date; /* [dates, width]: the pooled offsets; NaN where no member has a bar */

    Offsets offsets; /* the pool's, and then each symbol's in turn */
    const PanelSymbol *symbol;
    const Origins *wanted;
    int64_t delivered;
    double *levels;
    ForecastSink *sink;
    void *context;
} Tracker;

Time tracker_start(const Tracking *tracking, Time origin) {
    if (!tracking->offsets || origin < tracking->from) {
        return origin;
    }
    return origin >= tracking->through ? tracking->through : tracking->from;
}

static bool is_replay(const Tracker *t) {
    return t->start < t->tracking->through || t->learning;
}

/* `stored` is NULL for a symbol that was not trained on. */
static void begin(Tracker *t, float *stored) {
    memset(t->offsets.values, 0, sizeof(float) * (size_t)t->width);
    t->offsets.stored = stored;
    t->offsets.has_passed = false;
}

/* At `through` the offsets are stored when learning, and otherwise become those that were. */
static void pass(Tracker *t) {
    Offsets *o = &t->offsets;
    size_t size = sizeof(float) * (size_t)t->width;
    if (o->has_passed) {
        return;
    }
    if (!o->stored) {
        memset(o->values, 0, size);
    } else if (t->learning) {
        memcpy(o->stored, o->values, size);
    } else {
        memcpy(o->values, o->stored, size);
    }
    o->has_passed = true;
}

static void advance(Tracker *t, Pending *pending, const Forecast *f, const float *others,
                    double rate) {
    Time time = t->panel->times[f->row];
    Time through = t->tracking->through;
    if (time > through) {
        pass(t);
    }
    if (time > through || (is_replay(t) && time >= t->tracking->from)) {
        offsets_learn(t->offsets.values, others, rate, pending, t->panel, f->row);
    }
    if (time >= t->tracking->from) {
        pending_add(pending, f);
    }
}

static float *pooled_at(const Tracker *t, Time time) {
    return t->by_date +
           MIN(times_before(t->dates, t->date_count, time), t->date_count - 1) * t->width;
}

static bool add_to_pool(void *tracker, const Forecast *f, Error *error) {
    (void)error;
    Tracker *t = tracker;
    Time time = t->panel->times[f->row];
    advance(t, &t->pendings[f->symbol->number / t->stride], f, NULL, POOLED_RATE / t->members);
    if (time >= t->start) {
        memcpy(pooled_at(t, time), t->offsets.values, sizeof(float) * (size_t)t->width);
    }
    return true;
}

/* The first origin whose outcomes are learned from. */
static int64_t first_row(const Tracker *t, const PanelSymbol *s) {
    if (is_replay(t)) {
        return panel_row_at(t->panel, s, t->tracking->from);
    }
    return MAX(panel_row_at(t->panel, s, t->start + 1) - t->panel->job->horizon, s->first);
}

static int compare_by_time(const void *first, const void *second, void *times) {
    int32_t a = *(const int32_t *)first;
    int32_t b = *(const int32_t *)second;
    Time difference = ((const Time *)times)[a] - ((const Time *)times)[b];
    return difference ? (difference > 0) - (difference < 0) : a - b;
}

static bool find_members(Origins *origins, const Tracker *t, Error *error) {
    const Panel *p = t->panel;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        bool is_member = s->number >= 0 && s->number % t->stride == 0;
        if (is_member &&
            !origins_add(origins, first_row(t, s), panel_row_at(p, s, t->end + 1), error)) {
            return false;
        }
    }
    return true;
}

static void fill_dates(Tracker *t) {
    size_t size = sizeof(float) * (size_t)t->width;
    Time through = t->tracking->through;
    for (int64_t i = 0; i < t->date_count; i++) {
        float *own = t->by_date + i * t->width;
        bool first_stored = t->dates[i] >= through && (i == 0 || t->dates[i - 1] < through);
        if (t->dates[i] == through || (isnan(*own) && first_stored)) {
            memcpy(own, t->tracking->offsets, size);
        } else if (isnan(*own)) {
            i ? memcpy(own, own - t->width, size) : memset(own, 0, size);
        }
    }
}

static bool track_pool(Tracker *t, Forecaster *forecaster, const Origins *members, Error *error) {
    Origins in_time = {.count = members->count};
    if (!MEMORY_NEW(in_time.rows, members->count, error)) {
        return false;
    }
    for (int64_t i = 0; i < members->count; i++) {
        in_time.rows[i] = members->rows[i];
    }
    qsort_r(in_time.rows, (size_t)in_time.count, sizeof *in_time.rows, compare_by_time,
            t->panel->times);
    for (int64_t i = 0; i < t->date_count; i++) {
        t->by_date[i * t->width] = NAN;
    }
    begin(t, t->tracking->offsets);
    bool ok = forecaster_run(forecaster, &in_time, add_to_pool, t, error);
    pass(t);
    fill_dates(t);
    free(in_time.rows);
    return ok;
}

static bool add_to_symbol(void *tracker, const Forecast *f, Error *error) {
    Tracker *t = tracker;
    Time time = t->panel->times[f->row];
    if (f->symbol != t->symbol) {
        pass(t);
        int number = f->symbol->number;
        begin(t, number < 0 ? NULL : t->tracking->offsets + (1 + number) * t->width);
        t->symbol = f->symbol;
    }
    const float *pooled = pooled_at(t, time);
    advance(t, &t->pendings[t->members], f, pooled, OWN_RATE);
    if (time == t->tracking->through) {
        pass(t);
    }
    if (t->delivered == t->wanted->count || f->row != t->wanted->rows[t->delivered]) {
        return true;
    }
    t->delivered++;
    Forecast tracked =
        time < t->tracking->from ? *f : offsets_apply(t->levels, f, t->offsets.values, pooled);
    return t->sink(t->context, &tracked, error);
}

/* The wanted origins, and for each of their symbols all those that lead up to them. */
static bool find_leading(Origins *origins, const Tracker *t, Error *error) {
    const Origins *wanted = t->wanted;
    for (int64_t i = 0, last = 0; i < wanted->count; i = last + 1) {
        const PanelSymbol *s = panel_symbol_of(t->panel, wanted->rows[i]);
        for (last = i; last + 1 < wanted->count && wanted->rows[last + 1] <= panel_last_row(s);) {
            last++;
        }
        if (!origins_add(origins, MIN(first_row(t, s), wanted->rows[i]), wanted->rows[last] + 1,
                         error)) {
            return false;
        }
    }
    return true;
}

static bool allocate(Tracker *t, Error *error) {
    const Panel *p = t->panel;
    const Fit *fit = p->fit;
    int64_t first = times_before(p->grid, p->grid_count, t->start);
    int64_t most = CLAMP(MOST_PENDING / (fit->horizon * t->width), 1, MOST_POOLED);
    t->stride = (int)MAX(CEIL_DIV(fit->symbols.count, most), 1);
    t->members = CEIL_DIV(fit->symbols.count, t->stride);
    t->dates = p->grid + first;
    t->date_count = times_before(p->grid, p->grid_count, t->end + 1) - first;
    bool ok = MEMORY_NEW(t->pendings, t->members + 1, error) &&
              MEMORY_NEW(t->by_date, t->date_count * t->width, error) &&
              MEMORY_NEW(t->offsets.values, t->width, error) &&
              MEMORY_NEW(t->levels, t->width, error);
    for (int i = 0; ok && i <= t->members; i++) {
        ok = pending_create(&t->pendings[i], fit, error);
    }
    return ok;
}

static bool track(Tracker *t, Forecaster *forecaster, Error *error) {
    Origins members = {0};
    Origins leading = {0};
    t->width = tracking_width(t->panel->fit);
    bool ok =
        allocate(t, error) && find_members(&members, t, error) && find_leading(&leading, t, error);
    ok = ok && forecaster_remember(forecaster, &members, error);
    ok = ok && track_pool(t, forecaster, &members, error);
    ok = ok && forecaster_run(forecaster, &leading, add_to_symbol, t, error);
    if (ok) {
        pass(t);
    }
    forecaster_remember(forecaster, NULL, error);
    for (int i = 0; t->pendings && i <= t->members; i++) {
        pending_free(&t->pendings[i]);
    }
    void *owned[] = {members.rows, leading.rows,      t->pendings,
                     t->by_date,   t->offsets.values, t->levels};
    for (int i = 0; i < COUNT_OF(owned); i++) {
        free(owned[i]);
    }
    return ok;
}

bool tracker_run(const Tracking *tracking, Forecaster *forecaster, const Panel *panel,
                 const Origins *origins, ForecastSink *sink, void *context, Error *error) {
    Time earliest = TIME_MAX;
    Time latest = TIME_MIN;
    for (int64_t i = 0; i < origins->count; i++) {
        Time time = panel->times[origins->rows[i]];
        earliest = time >= tracking->from ? MIN(earliest, time) : earliest;
        latest = MAX(latest, time);
    }
    if (!tracking->offsets || earliest == TIME_MAX) {
        return forecaster_run(forecaster, origins, sink, context, error);
    }
    Tracker t = {.tracking = tracking,
                 .panel = panel,
                 .start = tracker_start(tracking, earliest),
                 .end = latest,
                 .wanted = origins,
                 .sink = sink,
                 .context = context};
    return track(&t, forecaster, error);
}

bool tracker_learn(Tracking *tracking, Forecaster *forecaster, const Panel *panel,
                   ForecastSink *sink, void *context, Error *error) {
    Origins all = {0};
    bool ok = true;
    for (const PanelSymbol *s = panel->symbols; ok && s < panel->symbols + panel->symbol_count;
         s++) {
        ok = origins_add(&all, panel_row_at(panel, s, tracking->from), s->first + s->count, error);
    }
    Tracker t = {.tracking = tracking,
                 .learning = true,
                 .panel = panel,
                 .start = tracking->from,
                 .end = panel->grid[panel->grid_count - 1],
                 .wanted = &all,
                 .sink = sink,
                 .context = context};
    ok = ok && track(&t, forecaster, error);
    free(all.rows);
    return ok;
}
