#include "forecast/book/desk.h"

#include "base/log.h"
#include "base/sorted.h"
#include "data/baskets.h"
#include "data/lateness.h"
#include "forecast/book/aggregate.h"
#include "forecast/book/quotes.h"
#include "forecast/book/timing.h"
#include "forecast/paths/past.h"
#include "forecast/paths/scenarios.h"

/* A symbol that some book holds. */
typedef struct Listing {
    const char *name;
    const PanelSymbol *symbol; /* NULL if there are no bars of it */
    GArray *quotes;
    Asset asset;
    bool has_asset, has_warned;
} Listing;

struct Desk {
    const Panel *panel;
    const Positions *positions;
    Listing *listings;   /* as the positions' symbols */
    Listing **by_symbol; /* as the panel's; NULL for those that no book holds */

    Scenarios *scenarios;
    Time origin;
    int dates;        /* that the scenarios have */
    int recent_count; /* times of the grid, up to the origin */
};

/* The holdings of a book that are not zero, and have a forecast. */
typedef struct Live {
    int count;
    int *lines;
    double *values, *returns;
    Listing **listings;
} Live;

Desk *desk_create(const Model *model, const Panel *panel, const Positions *positions) {
    Desk *d = g_new(Desk, 1);
    *d = (Desk){.panel = panel,
                .positions = positions,
                .listings = g_new0(Listing, positions->symbols->len),
                .by_symbol = g_new0(Listing *, panel->symbol_count),
                .scenarios = scenarios_create(model, panel, SCENARIOS_OF_ONE_STEP),
                .origin = TIME_MIN};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < positions->symbols->len; i++) {
        Listing *l = &d->listings[i];
        l->name = positions->symbols->pdata[i];
        l->quotes = quotes_create();
        g_hash_table_insert(by_name, positions->symbols->pdata[i], l);
    }
    for (int i = 0; i < panel->symbol_count; i++) {
        d->by_symbol[i] = g_hash_table_lookup(by_name, panel->symbols[i].name);
        if (d->by_symbol[i]) {
            d->by_symbol[i]->symbol = &panel->symbols[i];
        }
    }
    return d;
}

void desk_destroy(Desk *d) {
    if (!d) {
        return;
    }
    for (guint i = 0; i < d->positions->symbols->len; i++) {
        g_array_unref(d->listings[i].quotes);
    }
    scenarios_destroy(d->scenarios);
    g_free(d->listings);
    g_free(d->by_symbol);
    g_free(d);
}

Time desk_history(const Model *model, const Positions *positions, Time from) {
    Time start = from - scenarios_span(model, SCENARIOS_OF_ONE_STEP);
    for (guint i = 0; positions && i < positions->books->len; i++) {
        const Book *book = positions->books->pdata[i];
        Time first = g_array_index(book->snapshots, Snapshot, 0).time;
        if (first != UNDATED) {
            start = MIN(start, first);
        }
    }
    return MAX(start - timing_most_behind(&model->fit), TIME_MIN + 1);
}

void desk_take(Desk *d, const Forecast *f) {
    Listing *l = d->by_symbol[f->symbol - d->panel->symbols];
    if (l) {
        quotes_add(l->quotes, f);
    }
}

static const Quote *quote_at(const Desk *d, const Listing *l, Time origin) {
    const Quote *q = quotes_at(l->quotes, origin);
    return q && q->origin >= origin - timing_most_behind(d->panel->fit) ? q : NULL;
}

static void move_to(Desk *d, Time origin) {
    if (origin == d->origin) {
        return;
    }
    d->origin = origin;
    d->dates = scenarios_move(d->scenarios, origin);
    d->recent_count = MIN(d->dates, RECENT_DATES);
    for (guint i = 0; i < d->positions->symbols->len; i++) {
        d->listings[i].has_asset = false;
    }
}

static void find_recent(double *recent, const Desk *d, const PanelSymbol *symbol) {
    const Panel *p = d->panel;
    const Time *time = p->grid + times_before(p->grid, p->grid_count, d->origin);
    int64_t row = panel_row_at(p, symbol, d->origin + 1) - 1;
    for (int i = 0; i < RECENT_DATES; i++) {
        bool has_bar = i < d->recent_count && row >= symbol->first && p->times[row] == time[-i];
        recent[i] = has_bar ? past_return(p, row--) : 0;
    }
}

static const Asset *asset_of(Desk *d, Listing *l) {
    if (l->has_asset) {
        return &l->asset;
    }
    const Quote *q = quote_at(d, l, d->origin);
    double coverage[MOST_DATES] = {0};
    int dates[SCENARIOS];
    scenarios_cover(coverage, d->scenarios, l->symbol, 1);
    Sample sample = {.dates = dates,
                     .count = scenarios_choose(dates, d->scenarios, coverage),
                     .all_dates = d->dates};
    l->asset.scale = q->scale;
    l->asset.moves = q->moves;
    l->asset.residuals = scenarios_residuals(d->scenarios, l->symbol)->values;
    find_recent(l->asset.recent, d, l->symbol);
    aggregate_prepare(&l->asset, d->panel->job, sample);
    l->has_asset = true;
    return &l->asset;
}

static bool refuse(BookLine *line, const Desk *d, Listing *l, const char *book, const char *why) {
    line->status = STATUS_UNAVAILABLE;
    line->origin = TIME_MIN;
    if (!l->has_warned) {
        log_warning("%s: unavailable at %s, as it holds %s, %s", book, time_brief(d->origin).text,
                    l->name, why);
    }
    l->has_warned = true;
    return false;
}

/* Fills in a line that has its value as of `since`. False if it has no forecast. */
static bool price_line(BookLine *line, Desk *d, Listing *l, const char *book, Time since) {
    if (!l->symbol) {
        return refuse(line, d, l, book, "which is not among the job's symbols");
    }
    const Quote *q = quote_at(d, l, d->origin);
    if (!q || !q->moves) {
        return refuse(line, d, l, book, q ? "which has no forecast" : "which has no recent bar");
    }
    bool is_doubted = false;
    double growth = 1;
    if (since != UNDATED) {
        growth =
            past_growth(&is_doubted, d->panel, l->symbol, timing_last_bar(d->panel, since), q->row);
    }
    if (isnan(growth)) {
        return refuse(line, d, l, book, "which had no price at the time of the position");
    }
    const Residuals *residuals = scenarios_residuals(d->scenarios, l->symbol);
    if (residuals->own == 0) {
        return refuse(line, d, l, book, "which has no past to show how it moves");
    }
    scenarios_warn(d->scenarios, l->symbol);
    line->value *= growth;
    line->origin = q->origin;
    line->statuses = q->statuses;
    if (residuals->known < LEAST_SCENARIOS) {
        line->status = MAX(line->status, STATUS_SHORT_HISTORY);
    }
    int64_t last_row = panel_row_at(d->panel, l->symbol, d->origin + 1) - 1;
    if (q->origin < d->origin &&
        lateness_due_at(d->panel, l->symbol, last_row, d->origin) <= d->origin) {
        line->status = MAX(line->status, STATUS_STALE);
    }
    if (is_doubted) {
        line->status = MAX(line->status, STATUS_SUSPECT);
    }
    return true;
}

static void add_live(Live *live, BookFigures *f, const Desk *d, Listing *l, int line) {
    const Quote *q = quote_at(d, l, d->origin);
    for (int s = 0; s < f->job->risk.steps.count; s++) {
        f->times[s] = MAX(f->times[s], q->times[s]);
        f->statuses[s] = MAX(f->statuses[s], q->statuses[s]);
    }
    live->lines[live->count] = line;
    live->values[live->count] = f->lines[line].value;
    live->listings[live->count++] = l;
}

static void fill_lines(BookFigures *f, Live *live, Desk *d, const Snapshot *snapshot) {
    Status worst = STATUS_OK;
    for (int i = 0; i < f->count; i++) {
        Holding holding = g_array_index(snapshot->holdings, Holding, i);
        Listing *l = &d->listings[holding.symbol];
        BookLine *line = &f->lines[i];
        *line = (BookLine){
            .symbol = l->name, .value = holding.value, .origin = TIME_MIN, .status = STATUS_OK};
        if (holding.value != 0 && price_line(line, d, l, f->name, snapshot->time)) {
            add_live(live, f, d, l, i);
        }
        worst = MAX(worst, line->status);
        f->net += line->value;
        f->gross += fabs(line->value);
    }
    for (int s = 0; s < f->job->risk.steps.count; s++) {
        f->statuses[s] = MAX(f->statuses[s], worst);
    }
}

static void find_losses(BookFigures *f, const Live *live, const Desk *d) {
    for (int s = 0; s < f->job->risk.steps.count; s++) {
        for (int i = 0; i < live->count; i++) {
            const Listing *l = live->listings[i];
            live->returns[i] =
                panel_return(d->panel, quote_at(d, l, d->origin)->row, f->job->risk.steps.items[s],
                             panel_last_row(l->symbol) + 1);
        }
        f->losses[s] = -portfolio_return(live->values, live->returns, live->count);
    }
}

static void find_risk(BookFigures *f, const Live *live, Desk *d) {
    int cells = f->job->risk.steps.count * f->job->risk.levels.count;
    g_autofree const Asset **assets = g_new(const Asset *, live->count);
    g_autofree Risk *parts = g_new(Risk, (size_t)cells * live->count);
    double coverage[MOST_DATES] = {0};
    int dates[SCENARIOS];
    for (int i = 0; i < live->count; i++) {
        assets[i] = asset_of(d, live->listings[i]);
        scenarios_cover(coverage, d->scenarios, live->listings[i]->symbol,
                        fabs(live->values[i]) * assets[i]->scale);
    }
    f->recent_count = d->recent_count;
    for (int date = 0; date < f->recent_count; date++) {
        for (int i = 0; i < live->count; i++) {
            live->returns[i] = assets[i]->recent[date];
        }
        f->recent[date] = portfolio_return(live->values, live->returns, live->count);
    }
    Portfolio portfolio = {
        .count = live->count, .values = live->values, .assets = assets, .recent = f->recent};
    Sample sample = {.dates = dates,
                     .count = scenarios_choose(dates, d->scenarios, coverage),
                     .all_dates = d->dates};
    aggregate(f->totals, parts, &portfolio, f->job, sample);
    for (int64_t cell = 0; cell < cells; cell++) {
        for (int i = 0; i < live->count; i++) {
            f->parts[cell * f->count + live->lines[i]] = parts[cell * live->count + i];
        }
    }
}

static void leave_unknown(BookFigures *f) {
    int cells = f->job->risk.steps.count * f->job->risk.levels.count;
    const Risk unknown = {.var = NAN, .es = NAN};
    for (int64_t i = 0; i < (int64_t)cells * f->count; i++) {
        f->parts[i] = unknown;
    }
    for (int i = 0; i < cells; i++) {
        f->totals[i] = unknown;
        f->losses[i / f->job->risk.levels.count] = NAN;
    }
}

static BookFigures figures_create(const Desk *d, const Book *book, int count) {
    const Job *job = d->panel->job;
    int steps = job->risk.steps.count;
    size_t cells = (size_t)steps * job->risk.levels.count;
    BookFigures f = {.job = job,
                     .fit = d->panel->fit,
                     .name = book->name,
                     .origin = d->origin,
                     .count = count,
                     .lines = g_new(BookLine, count),
                     .times = g_new(Time, steps),
                     .statuses = g_new0(Status, steps),
                     .totals = g_new0(Risk, cells),
                     .parts = g_new0(Risk, cells * count),
                     .losses = g_new(double, steps),
                     .recent = g_new0(double, RECENT_DATES)};
    for (int s = 0; s < steps; s++) {
        f.times[s] = TIME_MIN;
        f.statuses[s] = STATUS_OK;
    }
    return f;
}

static bool report(Desk *d, const Book *book, Time origin, BookSink *sink, void *context,
                   Error *error) {
    const Snapshot *snapshot = positions_at(book, timing_last_position(d->panel, origin));
    int count = (int)snapshot->holdings->len;
    move_to(d, origin);
    BookFigures f = figures_create(d, book, count);
    Live live = {.lines = g_new(int, count),
                 .values = g_new(double, count),
                 .returns = g_new(double, count),
                 .listings = g_new(Listing *, count)};
    fill_lines(&f, &live, d, snapshot);
    if (f.statuses[0] == STATUS_UNAVAILABLE) {
        leave_unknown(&f);
    } else {
        find_losses(&f, &live, d);
    }
    if (f.statuses[0] != STATUS_UNAVAILABLE && live.count > 0) {
        find_risk(&f, &live, d);
    }
    bool ok = sink(context, &f, error);
    void *owned[] = {f.lines,  f.times,    f.statuses,  f.totals,     f.parts,      f.losses,
                     f.recent, live.lines, live.values, live.returns, live.listings};
    for (int i = 0; i < COUNT_OF(owned); i++) {
        g_free(owned[i]);
    }
    return ok;
}

/* `at` is a place in the grid. A book that has no forecast at all has every origin, to say so. */
static bool has_origin(const Desk *d, const Book *book, int64_t at) {
    const Panel *p = d->panel;
    Time time = p->grid[at];
    const Snapshot *snapshot = positions_at(book, timing_last_position(p, time));
    if (!snapshot || !calendar_is_origin(&p->calendar, p->job, time)) {
        return false;
    }
    if (at == 0 || snapshot->time > timing_last_position(p, p->grid[at - 1])) {
        return true;
    }
    bool has_forecast = false;
    for (guint i = 0; i < snapshot->holdings->len; i++) {
        const Listing *l = &d->listings[g_array_index(snapshot->holdings, Holding, i).symbol];
        const Quote *q = quote_at(d, l, time);
        if (q && q->origin == time) {
            return true;
        }
        has_forecast |= q != NULL;
    }
    return !has_forecast;
}

bool desk_range(Desk *d, Time from, Time to, BookSink *sink, void *context, Error *error) {
    const Panel *p = d->panel;
    const GPtrArray *books = d->positions->books;
    for (int64_t at = times_before(p->grid, p->grid_count, from);
         at < p->grid_count && p->grid[at] <= to; at++) {
        for (guint b = 0; b < books->len; b++) {
            if (has_origin(d, books->pdata[b], at) &&
                !report(d, books->pdata[b], p->grid[at], sink, context, error)) {
                return false;
            }
        }
    }
    return true;
}

bool desk_latest(Desk *d, BookSink *sink, void *context, Error *error) {
    const Panel *p = d->panel;
    const GPtrArray *books = d->positions->books;
    for (guint b = 0; b < books->len; b++) {
        int64_t at = p->grid_count - 1;
        while (at >= 0 && !has_origin(d, books->pdata[b], at)) {
            at--;
        }
        if (at >= 0 && !report(d, books->pdata[b], p->grid[at], sink, context, error)) {
            return false;
        }
    }
    return true;
}
