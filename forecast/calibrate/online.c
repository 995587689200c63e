/* There are two passes. The pool's goes through its symbols together, in order of time, and notes
 * its offsets at each time. The second goes through the wanted symbols one by one. */
#include "forecast/calibrate/online.h"

#include <glib.h>

#include "base/sorted.h"
#include "data/spread.h"
#include "forecast/calibrate/step.h"

#define POOL_RATE 0.01
#define OWN_RATE 0.003

/* A set of offsets on its way through time. */
typedef struct Offsets {
    float *values;
    float *stored; /* its place in the state; NULL for a symbol that was not trained on */
    float *next;   /* its place in the next state, until it has been put there; or NULL */
    bool has_crossed;
} Offsets;

typedef struct Online {
    const Model *model;
    const CalibrationState *state;
    const CalibrationState *next; /* or NULL */
    const Panel *panel;
    bool stores;  /* the state is being learned */
    bool replays; /* from the state's `from`, rather than from its `through` */
    Time end;     /* the last origin */

    int stride, pooled; /* a symbol is in the pool if the stride divides its number */
    Pending *pendings;  /* [pooled, and one for the symbol at hand] */
    Offsets offsets;    /* the pool's, and then each symbol's in turn */
    GArray *pool_times; /* rising, */
    GArray *pool_sets;  /* and the pool's offsets from each of those on */

    const PanelSymbol *symbol;
    const Origins *wanted;
    int64_t delivered;
    double *levels;
    ForecastSink *sink;
    void *context;
} Online;

Time online_start(const CalibrationState *state, Time origin) {
    if (!state->offsets || origin < state->from) {
        return origin;
    }
    return origin >= state->through ? state->through : state->from;
}

static size_t set_size(const Online *o) {
    return sizeof(float) * (size_t)o->state->width;
}

static void begin(Online *o, float *stored, float *next) {
    memset(o->offsets.values, 0, set_size(o));
    o->offsets.stored = stored;
    o->offsets.next = next;
    o->offsets.has_crossed = false;
}

/* At `through` the offsets go into the state if it is being learned, and otherwise come from it. */
static void cross(Online *o) {
    Offsets *offsets = &o->offsets;
    if (offsets->has_crossed) {
        return;
    }
    offsets->has_crossed = true;
    if (!offsets->stored) {
        memset(offsets->values, 0, set_size(o));
    } else if (o->stores) {
        memcpy(offsets->stored, offsets->values, set_size(o));
    } else {
        memcpy(offsets->values, offsets->stored, set_size(o));
    }
}

/* Before the origins of `time`, once it has crossed. */
static void hand_on(Online *o, Time time) {
    if (o->offsets.next && time > o->next->through) {
        memcpy(o->offsets.next, o->offsets.values, set_size(o));
        o->offsets.next = NULL;
    }
}

static void advance(Online *o, Pending *pending, const Forecast *f, const float *others,
                    double rate) {
    Time time = o->panel->times[f->row];
    if (time < o->state->from) {
        return;
    }
    if (o->replays || time > o->state->through) {
        pending_learn(o->offsets.values, others, rate, pending, f);
    }
    pending_add(pending, f);
}

static void note_pool(Online *o, Time time) {
    guint count = o->pool_times->len;
    if (count == 0 || g_array_index(o->pool_times, Time, count - 1) < time) {
        g_array_append_val(o->pool_times, time);
        g_array_set_size(o->pool_sets, ++count);
    }
    memcpy(o->pool_sets->data + (count - 1) * set_size(o), o->offsets.values, set_size(o));
}

static const float *pool_at(const Online *o, Time time) {
    int64_t count = times_before((Time *)o->pool_times->data, o->pool_times->len, time + 1);
    return (float *)o->pool_sets->data + (count - 1) * o->state->width;
}

static void cross_pool(Online *o) {
    if (!o->offsets.has_crossed) {
        cross(o);
        note_pool(o, o->state->through);
    }
}

static bool add_to_pool(void *online, const Forecast *f, Error *error) {
    (void)error;
    Online *o = online;
    Time time = o->panel->times[f->row];
    if (time > o->state->through) {
        cross_pool(o);
        hand_on(o, time);
    }
    advance(o, &o->pendings[f->symbol->number / o->stride], f, NULL, POOL_RATE / o->pooled);
    note_pool(o, time);
    return true;
}

/* The first row whose outcomes are still to be learned from. */
static int64_t first_row(const Online *o, const PanelSymbol *s) {
    if (o->replays) {
        return panel_row_at(o->panel, s, o->state->from);
    }
    int64_t last = origins_last(o->panel, s, panel_row_at(o->panel, s, o->state->through + 1));
    return MAX(last + 1 - o->model->job.horizon, s->first);
}

static int compare_by_time(const void *first, const void *second, void *times) {
    int32_t a = *(const int32_t *)first;
    int32_t b = *(const int32_t *)second;
    Time difference = ((const Time *)times)[a] - ((const Time *)times)[b];
    return difference ? (difference > 0) - (difference < 0) : a - b;
}

static Origins origins_of_pool(const Online *o) {
    const Panel *p = o->panel;
    Origins origins = {0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->number >= 0 && s->number % o->stride == 0 && !s->is_idle) {
            origins_add(&origins, p, first_row(o, s), panel_row_at(p, s, o->end + 1));
        }
    }
    return origins;
}

static bool run_pool(Online *o, Forecaster *forecaster, const Origins *origins, Error *error) {
    Origins in_time = origins_copy(origins);
    if (in_time.count > 0) {
        qsort_r(in_time.rows, (size_t)in_time.count, sizeof *in_time.rows, compare_by_time,
                o->panel->times);
    }
    begin(o, o->state->offsets, o->next ? o->next->offsets : NULL);
    note_pool(o, TIME_MIN);
    bool ok = forecaster_run(forecaster, &in_time, add_to_pool, o, error);
    cross_pool(o);
    hand_on(o, TIME_MAX);
    origins_free(&in_time);
    return ok;
}

static bool add_to_symbol(void *online, const Forecast *f, Error *error) {
    Online *o = online;
    const CalibrationState *state = o->state;
    Time time = o->panel->times[f->row];
    if (f->symbol != o->symbol) {
        const PanelSymbol *s = f->symbol;
        cross(o);
        hand_on(o, TIME_MAX);
        begin(o, calibration_state_of(state, s->name, s->number),
              o->next ? calibration_state_of(o->next, s->name, s->number) : NULL);
        o->symbol = f->symbol;
    }
    const float *pool = pool_at(o, time);
    if (time > state->through) {
        cross(o);
        hand_on(o, time);
    }
    advance(o, &o->pendings[o->pooled], f, pool, OWN_RATE);
    if (time == state->through) {
        cross(o);
    }
    if (o->delivered == o->wanted->count || f->row != o->wanted->rows[o->delivered]) {
        return true;
    }
    o->delivered++;
    Forecast calibrated =
        time < state->from ? *f : calibration_apply(o->levels, f, o->offsets.values, pool);
    return o->sink(o->context, &calibrated, error);
}

/* The wanted origins, those of the next state, and all that lead up to them. */
static Origins leading_origins(const Online *o) {
    const Origins *wanted = o->wanted;
    const Panel *p = o->panel;
    Origins origins = {0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t first = origins_before(wanted, s->first);
        int64_t end = origins_before(wanted, s->first + s->count);
        if (first < end) {
            origins_add(&origins, p, MIN(first_row(o, s), wanted->rows[first]),
                        wanted->rows[end - 1] + 1);
        } else if (o->next && p->times[panel_last_row(s)] > o->state->through) {
            origins_add(&origins, p, first_row(o, s), panel_row_at(p, s, o->next->through + 1));
        }
    }
    return origins;
}

static void open_online(Online *o) {
    int symbols = o->model->fit.symbols.count;
    int64_t width = o->state->width;
    o->stride = spread_pool_stride(&o->model->job, &o->model->fit);
    o->pooled = CEIL_DIV(symbols, o->stride);
    o->pendings = g_new(Pending, o->pooled + 1);
    for (int i = 0; i <= o->pooled; i++) {
        o->pendings[i] = pending_create(o->model);
    }
    o->offsets.values = g_new0(float, width);
    o->pool_times = g_array_new(false, false, sizeof(Time));
    o->pool_sets = g_array_new(false, false, (guint)set_size(o));
    o->levels = g_new(double, width);
}

static void close_online(Online *o) {
    for (int i = 0; i <= o->pooled; i++) {
        pending_free(&o->pendings[i]);
    }
    g_free(o->pendings);
    g_free(o->offsets.values);
    g_array_free(o->pool_times, true);
    g_array_free(o->pool_sets, true);
    g_free(o->levels);
}

static bool run(Online *o, Forecaster *forecaster, Error *error) {
    open_online(o);
    Origins of_pool = origins_of_pool(o);
    Origins leading = leading_origins(o);
    bool ok = forecaster_remember(forecaster, &of_pool, error);
    ok = ok && run_pool(o, forecaster, &of_pool, error);
    ok = ok && forecaster_run(forecaster, &leading, add_to_symbol, o, error);
    if (ok) {
        cross(o);
        hand_on(o, TIME_MAX);
    }
    forecaster_remember(forecaster, NULL, error);
    origins_free(&of_pool);
    origins_free(&leading);
    close_online(o);
    return ok;
}

static void start_next(CalibrationState *next, const CalibrationState *state, const Panel *p) {
    Names others = {0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (s->number < 0) {
            names_add(&others, s->name);
        }
    }
    calibration_state_copy(next, state, &others);
    names_free(&others);
}

bool online_run(CalibrationState *next, const Model *model, Forecaster *forecaster,
                const Panel *panel, const Origins *origins, ForecastSink *sink, void *context,
                Error *error) {
    const CalibrationState *state = &model->calibration;
    Time earliest = TIME_MAX; /* that is calibrated */
    Time latest = TIME_MIN;
    for (int64_t i = 0; i < origins->count; i++) {
        Time time = panel->times[origins->rows[i]];
        if (time >= state->from) {
            earliest = MIN(earliest, time);
        }
        latest = MAX(latest, time);
    }
    if (!state->offsets || earliest == TIME_MAX) {
        return forecaster_run(forecaster, origins, sink, context, error);
    }
    if (next) {
        start_next(next, state, panel);
    }
    Online o = {.model = model,
                .state = state,
                .next = next,
                .panel = panel,
                .replays = earliest < state->through,
                .end = latest,
                .wanted = origins,
                .sink = sink,
                .context = context};
    return run(&o, forecaster, error);
}

bool online_learn(Model *model, Forecaster *forecaster, const Panel *panel, const Origins *origins,
                  Time from, Time through, ForecastSink *sink, void *context, Error *error) {
    CalibrationState *state = &model->calibration;
    g_free(state->offsets);
    state->offsets = g_new0(float, state->sets * state->width);
    state->from = from;
    state->through = through;
    Online o = {.model = model,
                .state = state,
                .panel = panel,
                .stores = true,
                .replays = true,
                .end = panel->grid[panel->grid_count - 1],
                .wanted = origins,
                .sink = sink,
                .context = context};
    return run(&o, forecaster, error);
}
