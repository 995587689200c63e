#include "data/recall.h"

#include "data/columns/term.h"
#include "data/derive.h"
#include "data/loading.h"
#include "data/origins.h"
#include "data/read/read.h"

/* Of resampled bars, the first that is read may be partial and the last unfinished. */
enum { SPARE_RESAMPLED = 2 };

int64_t recall_window(const Job *job, const Fit *fit) {
    int64_t window = job->lookback + 1 + job->horizon;
    return job->origins.count > 0 ? window + 2 * DAY / fit->interval : window;
}

/* A symbol's link to the market depends on the others' bars over its own last SEASON_REACH. Those
 * count towards its own history too, though not towards that of what the market is made of. */
static Reach reach_of(const Job *job, const Fit *fit, Recall recall) {
    int link = fit_has_market(fit) ? SEASON_REACH : 0;
    int history = MAX(recall.history - link, SLOW_HISTORY);
    for (Ingredient i = 0; i < INGREDIENT_COUNT; i++) {
        if (recipe_has(&fit->recipe, i)) {
            history = MAX(history, term_history(&fit->recipe.ingredients[i], fit));
        }
    }
    return (Reach){.as_of = recall.as_of,
                   .from = recall.from,
                   .window = recall_window(job, fit) + link,
                   .depth = history + SCREEN_HISTORY,
                   .pattern = recall.timetable ? 0 : PATTERN_SPAN,
                   .active = recall.lets_rest ? 0 : dataset_active_span(fit),
                   .earliest = TIME_MAX};
}

int64_t recall_reach(const Job *job, const Fit *fit, int history) {
    Reach reach = reach_of(job, fit, (Recall){.history = history});
    return reach.window + reach.depth;
}

/* Sessions are found from a series' first year, so resampling to days needs all of it. */
static bool read_rows(Dataset *d, const SourceTable *table, Reach *reach, RowMemory *memory,
                      Error *error) {
    if (d->job.data.resample >= DAY) {
        reach->earliest = TIME_MIN;
        return read_all(&d->bars, table, &d->job, reach->as_of, 0, error);
    }
    if (!read_recent(&d->bars, table, &d->job, reach, memory, error)) {
        return false;
    }
    if (memory) {
        row_memory_keep(memory, &d->bars);
    }
    return true;
}

static bool read_once(Dataset *d, const Job *job, const Fit *fit, Reach *reach, RowMemory *memory,
                      Error *error) {
    int64_t shared_depth = job->data.resample > 0 ? 0 : reach->window + reach->depth;
    SourceTable table;
    bool ok = loading_open(d, &table, job, reach->as_of, error);
    ok = ok && loading_plan(d, fit, &table, error);
    ok = ok && read_rows(d, &table, reach, memory, error);
    ok = ok && read_shared(&d->bars, &table, job, reach->as_of, shared_depth, error);
    ok = loading_close(&table, ok, error);
    return ok && loading_build(d, reach->as_of, error) &&
           loading_finish(d, fit, reach->as_of, error);
}

/* A basket has no bar where a member has none, so its window may begin before any of theirs. */
static Time earliest_basket_window(const Dataset *d, const Reach *reach) {
    const Bars *bars = &d->bars;
    Time earliest = TIME_MAX;
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        if (s->changes && s->count > 0) {
            int64_t end = bars_before(bars, s, MIN(reach->from, d->newest) + 1);
            earliest = MIN(earliest, bars_time(bars, s, MAX(end - reach->window, 0)));
        }
    }
    return earliest;
}

bool recall_bars(Dataset *d, const Job *job, const Fit *fit, Recall recall, Error *error) {
    Reach reach = reach_of(job, fit, recall);
    if (job->data.resample > 0) {
        reach.window += SPARE_RESAMPLED;
        reach.pattern = PATTERN_SPAN; /* of the fine bars, which tells when a bar is finished */
        reach.zone = &d->zone;
    }
    if (!read_once(d, job, fit, &reach, recall.memory, error)) {
        return false;
    }
    Time needed = earliest_basket_window(d, &reach);
    if (needed >= reach.earliest) {
        return true;
    }
    reach.earliest = needed;
    dataset_clear(d);
    return read_once(d, job, fit, &reach, recall.memory, error);
}

/* A window is seen from the origin before the first, whose outcomes are still to come. */
static void mark_unseen(Dataset *d, Recall recall) {
    Panel *p = &d->panel;
    Time from = d->newest < recall.learns_at ? recall.seen_from : recall.from;
    Time idle_before = MIN(from, d->newest) - (recall.lets_rest ? 0 : dataset_active_span(p->fit));
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t origin = origins_last(p, s, panel_row_at(p, s, from));
        s->unseen = MAX(origin - recall_window(p->job, p->fit) - s->first, 0);
        s->is_idle = p->times[panel_last_row(s)] < idle_before;
    }
}

bool recall_panel(Dataset *d, const Job *job, const Fit *fit, Recall recall, Error *error) {
    if (!recall_bars(d, job, fit, recall, error)) {
        return false;
    }
    d->bars.keeps_rows = recall.keeps_rows;
    if (!loading_lay_out(d, fit, 1, error)) {
        return false;
    }
    mark_unseen(d, recall);
    if (recall.timetable) {
        timetable_lend(recall.timetable, &d->panel);
    }
    derive_apply(&d->panel, fit);
    return true;
}
