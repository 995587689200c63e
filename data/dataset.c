#include "data/dataset.h"

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/anchor/anchor.h"
#include "data/anchor/anchor_fit.h"
#include "data/baseline/fitting.h"
#include "data/holidays.h"
#include "data/inputs/inputs.h"
#include "data/lay_out.h"
#include "data/read/baskets.h"
#include "data/read/query.h"
#include "data/read/read.h"
#include "data/read/resample.h"
#include "data/read/unfinished.h"
#include "data/resolve.h"
#include "data/target/derive.h"
#include "data/target/kinds.h"

#define PATTERN_SPAN ((PATTERN_WEEKS * WEEK) + 2 * DAY)

static bool finish_reading(Dataset *d, const Job *job, const Fit *fit, Time as_of, Error *error) {
    if (job->data.resample == 0) {
        unfinished_set_aside(&d->bars, fit->interval,
                             as_of == AS_OF_NOW ? (Time)clock_now() : TIME_MAX);
    }
    d->newest = bars_newest(&d->bars);
    if (d->newest != TIME_MIN) {
        return true;
    }
    error_input(error, "%s has no bar with a value of %s%s%s%s; import some, or check the job",
                job->data.database, d->bars.columns[0].name,
                job->data.symbols   ? " for a symbol that data.symbols names, in the same case"
                : job->data.exclude ? " for a symbol that data.exclude leaves"
                                    : "",
                as_of == AS_OF_NOW ? "" : " by ", as_of == AS_OF_NOW ? "" : time_brief(as_of).text);
    error->passing = d->bars.row_count == 0; /* a loader may be refilling the table */
    return false;
}

bool dataset_check_span(double span, const char *name, const Fit *fit, Error *error) {
    return span >= (double)fit->interval ||
           error_input(error,
                       "%s is %s, less than one bar; m means minutes, so give months in days, "
                       "such as 180d",
                       name, span_format(span).text);
}

static bool keep_history(Dataset *d, const Job *job, const Fit *fit, Error *error) {
    if (job->data.history == 0) {
        return true;
    }
    bars_trim(&d->bars, d->newest - (Time)job->data.history + 1);
    return dataset_check_span(job->data.history, "data.history", fit, error);
}

static bool check_cut(Cut cut, const char *name, const Fit *fit, Error *error) {
    return cut.kind != CUT_SPAN || dataset_check_span(cut.value, name, fit, error);
}

/* A model could not store such a name as it is, and would take it for another. */
static bool check_utf8(const Names *names, const char *what, Error *error) {
    for (int i = 0; i < names->count; i++) {
        if (!text_is_utf8(names->items[i], strlen(names->items[i]))) {
            return error_input(error,
                               "the %s \"%.40s\" is not UTF-8; correct it, or bring the rows in "
                               "with `tft import`",
                               what, names->items[i]);
        }
    }
    return true;
}

static bool check_names(const Dataset *d, Error *error) {
    const Fit *fit = &d->draft;
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        int column = bars_find(&d->bars, f->name, f->role == ROLE_KNOWN);
        if (f->type == INPUT_CATEGORY && column >= 0 &&
            !check_utf8(&d->bars.columns[column].texts, "category", error)) {
            return false;
        }
    }
    return check_utf8(&d->bars.symbols, "symbol", error);
}

static bool open_table(SourceTable *table, Dataset *d, const Job *job, Time as_of, Error *error) {
    bool ok = table_open(table, job, error) &&
              (!job->data.query || query_confine(table, job, as_of, error));
    d->aggregates = table->aggregates;
    return ok;
}

/* A write in the meantime is the likelier cause of any other failure. */
static bool close_table(SourceTable *table, bool ok, Error *error) {
    ok = table_check_unchanged(table, error) && ok;
    table_close(table);
    return ok;
}

static bool is_built(const Job *job) {
    return job->data.resample > 0 || job->data.baskets;
}

/* The bars that the job makes of those that were read. */
static bool build_bars(Dataset *d, Time as_of, Error *error) {
    Time now = as_of == AS_OF_NOW ? (Time)clock_now() : as_of;
    for (int i = -1; d->job.data.resample > 0 && i < d->bars.shared_count; i++) {
        if (!resample(i < 0 ? &d->bars : d->bars.shared[i].bars, &d->job, now, i >= 0, error)) {
            return false;
        }
    }
    return !json_object_size(d->job.data.baskets) || baskets_add(&d->bars, &d->job, error);
}

static bool read_table(Dataset *d, const SourceTable *table, Time as_of, Error *error) {
    if (!resolve_columns(&d->job, &d->draft, table, error) ||
        !resolve_reading(&d->bars, &d->draft, &d->job, table, error)) {
        return false;
    }
    return read_all(&d->bars, table, &d->job, as_of,
                    is_built(&d->job) ? 0 : (Time)d->job.data.history, error) &&
           read_shared(&d->bars, table, &d->job, as_of, error);
}

static void warn_of_idle_patterns(const Dataset *d) {
    for (size_t i = 0; i < json_array_size(d->job.data.symbols); i++) {
        const char *pattern = json_string_value(json_array_get(d->job.data.symbols, i));
        bool matched = names_find(&d->bars.symbols, pattern) >= 0;
        for (int s = 0; !matched && s < d->bars.symbols.count; s++) {
            matched = sqlite3_strglob(pattern, d->bars.symbols.items[s]) == 0;
        }
        if (!matched) {
            log_warning("data.symbols has %s, which chooses no symbol", pattern);
        }
    }
}

static bool read_and_resolve(Dataset *d, const Job *given, Time as_of, Error *error) {
    SourceTable table;
    d->job = job_copy(given);
    bool ok = open_table(&table, d, given, as_of, error) && read_table(d, &table, as_of, error);
    ok = close_table(&table, ok, error);
    if (!ok || !build_bars(d, as_of, error) ||
        !rhythm_interval(&d->draft.interval, &d->draft.dates_only, &d->bars, error)) {
        return false;
    }
    if (!finish_reading(d, &d->job, &d->draft, as_of, error) ||
        !keep_history(d, &d->job, &d->draft, error)) {
        return false;
    }
    if (!resolve_features(&d->job, &d->draft, &d->bars, error) || !check_names(d, error)) {
        return false;
    }
    warn_of_idle_patterns(d);
    return fit_allocate(&d->draft, d->job.horizon, d->job.quantiles.count, error);
}

static bool lay_out(Dataset *d, const Fit *fit, Error *error) {
    if (d->job.data.resample > 0 && !zone_load(&d->zone, d->job.data.timezone, error)) {
        return false;
    }
    d->fingerprint = bars_fingerprint(&d->bars);
    d->panel =
        (Panel){.job = &d->job, .kind = target_kind_of(&d->job), .fit = fit, .threads = d->threads};
    return lay_out_panel(&d->panel, &d->bars, error);
}

bool dataset_load(Dataset *d, const Job *job, Time as_of, Error *error) {
    if (!read_and_resolve(d, job, as_of, error)) {
        return false;
    }
    if (!check_cut(job->split.validation, "split.validation", &d->draft, error) ||
        !check_cut(job->split.test, "split.test", &d->draft, error)) {
        return false;
    }
    return lay_out(d, &d->draft, error) && split_choose(&d->split, &d->panel, error);
}

static void take_fit(Panel *panel, const Fit *fit) {
    panel->fit = fit;
    for (int i = 0; i < panel->symbol_count; i++) {
        panel->symbols[i].number = names_find(&fit->symbols, panel->symbols[i].name);
    }
}

bool dataset_apply(Dataset *d, const Fit *fit, Error *error) {
    take_fit(&d->panel, fit);
    if (!calendar_add_holidays(&d->panel.calendar, fit->holidays, fit->holiday_count, error) ||
        !target_derive(&d->panel, error) || !inputs_fill(&d->panel, &d->bars, NULL, 0, error)) {
        return false;
    }
    if (!fit->regression.weights) {
        return true;
    }
    return anchor_apply(&d->panel, error) &&
           inputs_fill_anchored(&d->panel, &d->bars, NULL, 0, error);
}

static bool refuse_history(const Dataset *d, const Fit *fit, Error *error) {
    const Panel *p = &d->panel;
    int64_t bars = 0;
    Notes all = {0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        bars += s->count;
        all.flat += s->notes.flat;
        all.no_logarithm += s->notes.no_logarithm;
    }
    if (2 * all.flat > bars) {
        return error_input(
            error, "the target hardly ever changes, so there is nothing to learn; check the feed");
    }
    if (2 * all.no_logarithm > bars) {
        return error_input(
            error, p->kind->own_unit
                       ? "most of the target's values are beyond 1e30; rescale them with data.query"
                       : "most of the target's values are zero or less, and have no logarithm; "
                         "make target.kind value");
    }
    return error_input(error,
                       "there is too little history: no symbol has %d usable bars in a "
                       "row before %s, where validation starts; add history, or lower lookback",
                       MAX(p->job->lookback, WARM_UP_BARS) + MAX(fit->horizon, 10),
                       time_brief(d->split.validation).text);
}

bool dataset_fit(Dataset *d, Fit *fit, Error *error) {
    Panel *panel = &d->panel;
    take_fit(panel, fit);
    fit->rhythm = rhythm_of(panel, fit->interval, d->split.validation);
    if (!holidays_learn(fit, panel, error) ||
        !calendar_add_holidays(&panel->calendar, fit->holidays, fit->holiday_count, error) ||
        !baseline_fit(fit, panel, d->split.validation, error)) {
        return false;
    }
    if (isnan(fit->baseline_quantiles[fit->horizon * fit->quantile_count - 1])) {
        return refuse_history(d, fit, error);
    }
    if (!inputs_fill(panel, &d->bars, fit, d->split.validation, error) ||
        !anchor_fit(fit, panel, d->split.validation, error)) {
        return false;
    }
    return inputs_fill_anchored(panel, &d->bars, fit, d->split.validation, error);
}

static Time active_span(const Fit *fit) {
    return MAX(30 * DAY, 5 * fit->interval);
}

bool dataset_is_active(const Dataset *d, const PanelSymbol *symbol) {
    return d->panel.times[panel_last_row(symbol)] >= d->newest - active_span(d->panel.fit);
}

bool dataset_load_recent(Dataset *d, const Job *job, Time as_of, Error *error) {
    if (!read_and_resolve(d, job, as_of, error)) {
        return false;
    }
    uint64_t of_all = bars_fingerprint(&d->bars);
    bars_trim(&d->bars, d->newest - active_span(&d->draft) - PATTERN_SPAN);
    bool ok = lay_out(d, &d->draft, error);
    d->fingerprint = of_all;
    return ok;
}

static int history_of(const Fit *fit) {
    int bars = fit->screened ? SCREENED_HISTORY_BARS : 0;
    for (int i = 0; i < fit->feature_count; i++) {
        bars = MAX(bars, fit->features[i].family->history);
    }
    return bars;
}

bool dataset_recall(Dataset *d, const Job *job, const Fit *fit, Time as_of, Time from,
                    Error *error) {
    const Reach reach = {.as_of = as_of,
                         .from = from,
                         .window =
                             job->lookback + 1 + (fit->screened ? job->horizon + ANCHOR_REACH : 0),
                         .depth = history_of(fit),
                         .pattern = PATTERN_SPAN,
                         .active = active_span(fit),
                         .together = fit_is_across(fit) || fit->screened};
    SourceTable table;
    d->job = job_copy(job);
    bool ok = open_table(&table, d, job, as_of, error) &&
              resolve_reading(&d->bars, fit, job, &table, error) &&
              (is_built(job) ? read_all(&d->bars, &table, job, as_of, 0, error)
                             : read_recent(&d->bars, &table, job, &reach, error)) &&
              read_shared(&d->bars, &table, job, as_of, error);
    ok = close_table(&table, ok, error);
    if (!ok || !build_bars(d, as_of, error) || !finish_reading(d, job, fit, as_of, error)) {
        return false;
    }
    return lay_out(d, fit, error) && dataset_apply(d, fit, error);
}

static bool check_rows_ahead(const Bars *bars, Error *error) {
    for (int c = 0; c < bars->column_count; c++) {
        bool found = !bars->columns[c].known;
        for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
            for (int64_t i = s->count; !found && i < s->count + s->ahead; i++) {
                found |= !cell_is_empty(bars_cell(bars, s, i, c));
            }
        }
        if (!found) {
            return error_input(error,
                               "the known input %s has no value after the last bar; add "
                               "future rows that hold it and a NULL target, or move it to observed",
                               bars->columns[c].name);
        }
    }
    return true;
}

/* A column that is only filled afterwards looks known from any time in the past, so the test is
 * always at the table's end. */
bool dataset_check_future(const Dataset *d, Time as_of, Error *error) {
    bool any_known = false;
    for (int c = 0; c < d->bars.column_count; c++) {
        any_known |= d->bars.columns[c].known;
    }
    if (as_of == AS_OF_NOW || !any_known) {
        return check_rows_ahead(&d->bars, error);
    }
    Dataset now = {0};
    bool ok =
        read_and_resolve(&now, &d->job, AS_OF_NOW, error) && check_rows_ahead(&now.bars, error);
    dataset_free(&now);
    return ok;
}

Time dataset_as_of(const Dataset *d, Time stamp) {
    return resample_end(&d->job, &d->zone, stamp);
}

void dataset_free(Dataset *dataset) {
    zone_free(&dataset->zone);
    panel_free(&dataset->panel);
    bars_free(&dataset->bars);
    fit_free(&dataset->draft);
    job_free(&dataset->job);
}
