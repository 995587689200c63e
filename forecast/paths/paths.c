#include "forecast/paths/paths.h"

#include <glib.h>

#include "base/macros.h"
#include "base/sorted.h"
#include "forecast/paths/margin.h"
#include "forecast/paths/scenarios.h"
#include "forecast/published.h"

enum {
    MOST_VALUES = 1 << 27, /* of one draw: a gigabyte */
    FEWEST_DATES = 10,     /* with fewer, the residuals have no shape to give */
};

/* A forecast, kept. */
typedef struct Outlook {
    const PanelSymbol *symbol;
    int64_t row;
    Bundle bundle;  /* without its values */
    Frame *frames;  /* [horizon]; NULL if it is unavailable */
    double *scores; /* [horizon, quantiles]: its levels, in those frames */
} Outlook;

struct Simulation {
    const Panel *panel;
    int paths;
    GArray *outlooks;
    Scenarios *scenarios;

    /* The deal at the origin in hand. */
    int all_dates, count;
    int dates[SCENARIOS]; /* shuffled: path p has dates[p % count] */
};

typedef struct Ranked {
    double residual;
    int place; /* in the deal */
} Ranked;

static void outlook_clear(void *outlook) {
    Outlook *o = outlook;
    g_free(o->bundle.times);
    g_free(o->bundle.statuses);
    g_free(o->frames);
    g_free(o->scores);
}

/* With a week to spare, as the last origin may come before the last bar. */
static Time history_of(const Model *model, Time last_bar) {
    return MAX(last_bar - WEEK - scenarios_span(model, SCENARIOS_OF_PATHS), TIME_MIN + 1);
}

static Time last_bar_asked_for(const Dataset *d, const StreamRequest *request) {
    const Panel *p = &d->panel;
    Time last = request->symbol_count ? TIME_MIN : d->newest;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int i = 0; i < request->symbol_count; i++) {
            if (strcmp(request->symbols[i], s->name) == 0) {
                last = MAX(last, p->times[panel_last_row(s)]);
            }
        }
    }
    return last;
}

/* The first reading goes by the model's last bar, and is done again if the bars end before that. */
bool simulation_open_stream(Stream *stream, Ops *ops, const Model *model,
                            const StreamRequest *asked, Error *error) {
    StreamRequest request = *asked;
    bool is_latest = asked->from == TIME_MAX;
    Time likely = MIN(asked->as_of, model->about.data_through) - WEEK;
    request.history_from = history_of(model, is_latest ? likely : asked->from);
    if (!stream_open(stream, ops, model, &request, error)) {
        return false;
    }
    Time needed = history_of(model, last_bar_asked_for(&stream->data, asked));
    if (!is_latest || needed >= request.history_from) {
        return true;
    }
    request.history_from = needed;
    stream_close(stream);
    return stream_open(stream, ops, model, &request, error);
}

Simulation *simulation_create(const Model *model, const Panel *panel, int paths) {
    Simulation *s = g_new0(Simulation, 1);
    s->panel = panel;
    s->paths = paths;
    s->outlooks = g_array_new(false, false, sizeof(Outlook));
    g_array_set_clear_func(s->outlooks, outlook_clear);
    s->scenarios = scenarios_create(model, panel, SCENARIOS_OF_PATHS);
    return s;
}

void simulation_destroy(Simulation *s) {
    if (!s) {
        return;
    }
    g_array_unref(s->outlooks);
    scenarios_destroy(s->scenarios);
    g_free(s);
}

bool simulation_take(void *simulation, const Forecast *f, Error *error) {
    (void)error;
    Simulation *s = simulation;
    int horizon = s->panel->job->horizon;
    int quantiles = s->panel->job->quantiles.count;
    Outlook o = {.symbol = f->symbol,
                 .row = f->row,
                 .bundle = {.symbol = f->symbol->name,
                            .origin = s->panel->times[f->row],
                            .times = g_memdup2(f->times, sizeof *f->times * horizon),
                            .statuses = g_new0(Status, horizon)}};
    for (int h = 0; h < horizon; h++) {
        o.bundle.statuses[h] = published_status(f, h + 1);
    }
    if (o.bundle.statuses[0] != STATUS_UNAVAILABLE) {
        o.frames = g_memdup2(f->frames, sizeof *f->frames * horizon);
        for (int h = 0; f->author != BY_NETWORK && h < horizon; h++) {
            o.frames[h] = (Frame){.scale = f->scales[h] > 0 ? f->scales[h] : 1};
        }
        o.scores = g_new(double, (size_t)horizon *quantiles);
        for (int i = 0; i < horizon * quantiles; i++) {
            o.scores[i] = frame_score(o.frames[i / quantiles], f->levels[i]);
        }
    }
    g_array_append_val(s->outlooks, o);
    return true;
}

static void deal(Simulation *s, Time origin) {
    const Panel *p = s->panel;
    double coverage[MOST_DATES] = {0};
    s->all_dates = scenarios_move(s->scenarios, origin);
    for (int i = 0; i < p->symbol_count; i++) {
        scenarios_cover(coverage, s->scenarios, &p->symbols[i], 1);
    }
    s->count = scenarios_choose(s->dates, s->scenarios, coverage);
    guint32 seed[] = {(guint32)p->job->training.seed, (guint32)origin, (guint32)(origin >> 32)};
    GRand *random = g_rand_new_with_seed_array(seed, COUNT_OF(seed));
    for (int i = s->count - 1; i > 0; i--) {
        int other = g_rand_int_range(random, 0, i + 1);
        int date = s->dates[other];
        s->dates[other] = s->dates[i];
        s->dates[i] = date;
    }
    g_rand_free(random);
}

static int compare_ranked(const void *first, const void *second) {
    const Ranked *a = first;
    const Ranked *b = second;
    int order = (a->residual > b->residual) - (a->residual < b->residual);
    return order ? order : a->place - b->place;
}

/* `values` is [paths], and `residuals` [all dates]. */
static void draw_step(double *values, const Simulation *s, const Outlook *o, int h,
                      const float *residuals) {
    const Quantiles *quantiles = &s->panel->job->quantiles;
    Ranked ranked[SCENARIOS];
    double sorted[SCENARIOS];
    for (int i = 0; i < s->count; i++) {
        ranked[i] = (Ranked){.residual = residuals[s->dates[i]], .place = i};
    }
    qsort(ranked, (size_t)s->count, sizeof *ranked, compare_ranked);
    for (int i = 0; i < s->count; i++) {
        sorted[i] = ranked[i].residual;
    }
    Margin margin = {.residuals = sorted,
                     .residual_count = s->count,
                     .chances = quantiles->levels,
                     .quantiles = o->scores + (int64_t)h * quantiles->count,
                     .quantile_count = quantiles->count};
    double least = s->panel->bars[o->row].marks & MARK_FLOORED ? 0 : -INFINITY;
    for (int i = 0, rank = 0; i < s->count; i++) {
        for (int path = ranked[i].place; path < s->paths; path += s->count) {
            double score = margin_quantile(&margin, (rank++ + 0.5) / s->paths);
            values[path] =
                panel_value(s->panel, o->row, fmax(frame_level(o->frames[h], score), least));
        }
    }
}

static Bundle draw_bundle(double *values, Simulation *s, const Outlook *o) {
    int horizon = s->panel->job->horizon;
    Bundle bundle = o->bundle;
    bundle.values = values;
    const Residuals *residuals = NULL;
    Status least = STATUS_UNAVAILABLE;
    if (o->frames) {
        scenarios_warn(s->scenarios, o->symbol);
    }
    if (o->frames && s->count >= FEWEST_DATES) {
        residuals = scenarios_residuals(s->scenarios, o->symbol);
        least = residuals->known < LEAST_SCENARIOS ? STATUS_SHORT_HISTORY : STATUS_OK;
    }
    for (int h = 0; h < horizon; h++, values += s->paths) {
        bundle.statuses[h] = MAX(bundle.statuses[h], least);
        if (residuals) {
            draw_step(values, s, o, h, residuals->values + (int64_t)h * s->all_dates);
            continue;
        }
        for (int path = 0; path < s->paths; path++) {
            values[path] = NAN;
        }
    }
    return bundle;
}

static bool draw(Simulation *s, const Outlook *outlooks, int count, DrawSink *sink, void *context,
                 Error *error) {
    int horizon = s->panel->job->horizon;
    int64_t each = (int64_t)horizon * s->paths;
    if (each * count > MOST_VALUES) {
        return error_input(error,
                           "%d paths of %d symbols and %d steps are more than %d values; lower "
                           "--paths, or ask for fewer symbols at a time",
                           s->paths, count, horizon, MOST_VALUES);
    }
    Time origin = TIME_MIN;
    for (int i = 0; i < count; i++) {
        origin = MAX(origin, outlooks[i].bundle.origin);
    }
    deal(s, origin);
    g_autofree double *values = g_new(double, each *count);
    g_autofree Bundle *bundles = g_new(Bundle, count);
    for (int i = 0; i < count; i++) {
        bundles[i] = draw_bundle(values + i * each, s, &outlooks[i]);
    }
    Draw drawn = {.fit = s->panel->fit,
                  .paths = s->paths,
                  .horizon = horizon,
                  .count = count,
                  .bundles = bundles};
    return sink(context, &drawn, error);
}

static int compare_origins(const void *first, const void *second) {
    Time a = ((const Outlook *)first)->bundle.origin;
    Time b = ((const Outlook *)second)->bundle.origin;
    return (a > b) - (a < b);
}

bool simulation_run(Simulation *s, bool together, DrawSink *sink, void *context, Error *error) {
    if (!together) {
        g_array_sort(s->outlooks, compare_origins); /* which is stable */
    }
    const Outlook *outlooks = (const Outlook *)s->outlooks->data;
    for (guint first = 0, end = 0; first < s->outlooks->len; first = end) {
        while (end < s->outlooks->len &&
               (together || outlooks[end].bundle.origin == outlooks[first].bundle.origin)) {
            end++;
        }
        if (!draw(s, outlooks + first, (int)(end - first), sink, context, error)) {
            return false;
        }
    }
    return true;
}
