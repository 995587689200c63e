#include "data/dataset.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/baseline/fitting.h"
#include "data/inputs/inputs.h"
#include "data/read/read.h"
#include "data/resolve.h"
#include "data/target/derive.h"
#include "data/target/kinds.h"

#define PATTERN_SPAN ((PATTERN_WEEKS * WEEK) + 2 * DAY)

enum { INTERVAL_SAMPLES = 1 << 16 };

static bool find_interval(Fit *fit, const Bars *bars, Error *error) {
    double *gaps = NULL;
    int64_t count = 0;
    int64_t each = INTERVAL_SAMPLES / MAX(bars->symbols.count, 1) + 8;
    if (!MEMORY_NEW(gaps, each * bars->symbols.count, error)) {
        return false;
    }
    fit->dates_only = true;
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        for (int64_t i = MAX(s->count - each, 0); i < s->count; i++) {
            fit->dates_only &= time_of_day(bars_time(bars, s, i)) == 0;
            if (i > 0) {
                gaps[count++] = (double)(bars_time(bars, s, i) - bars_time(bars, s, i - 1));
            }
        }
    }
    fit->interval = count ? (Time)quantile_of(gaps, count, 0.5) : DAY;
    free(gaps);
    return true;
}

/* A bar is stamped with its start. An open one becomes a row ahead, whose known columns count. */
static void drop_open_bars(Bars *bars, Time interval) {
    Time now = (Time)clock_now();
    for (Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        Time last = s->count ? bars_time(bars, s, s->count - 1) : TIME_MIN;
        if (interval_is_intraday(interval) && last <= now && now < last + interval) {
            s->count--;
            s->ahead++;
        }
    }
}

static bool finish_reading(Dataset *d, const Job *job, const Fit *fit, Time as_of, Error *error) {
    if (as_of == AS_OF_NOW) {
        drop_open_bars(&d->bars, fit->interval);
    }
    d->newest = bars_newest(&d->bars);
    if (d->newest != TIME_MIN) {
        return true;
    }
    return error_input(error, "%s has no bar with a value of %s%s%s; import some, or check the job",
                       job->data.database, d->bars.columns[0].name,
                       as_of == AS_OF_NOW ? "" : " by ",
                       as_of == AS_OF_NOW ? "" : time_brief(as_of).text);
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

static bool read_table(Dataset *d, const SourceTable *table, Time as_of, Error *error) {
    if (!resolve_columns(&d->job, &d->draft, table, error) ||
        !resolve_reading(&d->bars, &d->draft, &d->job, table, error)) {
        return false;
    }
    return read_all(&d->bars, table, &d->job, as_of, error);
}

static bool read_and_resolve(Dataset *d, const Job *given, Time as_of, Error *error) {
    SourceTable table;
    d->job = job_copy(given);
    bool ok = table_open(&table, given, error) && read_table(d, &table, as_of, error);
    table_close(&table);
    if (!ok || !find_interval(&d->draft, &d->bars, error)) {
        return false;
    }
    if (!finish_reading(d, &d->job, &d->draft, as_of, error) ||
        !keep_history(d, &d->job, &d->draft, error)) {
        return false;
    }
    if (!resolve_features(&d->job, &d->draft, &d->bars, error) || !check_names(d, error)) {
        return false;
    }
    d->fingerprint = bars_fingerprint(&d->bars);
    return fit_allocate(&d->draft, d->job.horizon, d->job.quantiles.count, error);
}

static bool lay_out(Dataset *d, const Fit *fit, Error *error) {
    return panel_create(&d->panel, &d->job, target_kind_of(&d->job), fit, &d->bars, error);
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
    return target_derive(&d->panel, error) && inputs_fill(&d->panel, &d->bars, NULL, 0, error);
}

bool dataset_fit(Dataset *d, Fit *fit, Error *error) {
    Panel *panel = &d->panel;
    take_fit(panel, fit);
    if (!baseline_fit(fit, panel, d->split.validation, error)) {
        return false;
    }
    if (isnan(fit->baseline_quantiles[fit->horizon * fit->quantile_count - 1])) {
        return error_input(error,
                           "there is too little history: no symbol has %d usable bars in a "
                           "row before %s, where validation starts; add history, or lower lookback",
                           MAX(panel->job->lookback, WARM_UP_BARS) + MAX(fit->horizon, 10),
                           time_brief(d->split.validation).text);
    }
    return inputs_fill(panel, &d->bars, fit, d->split.validation, error);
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
    bars_trim(&d->bars, d->newest - active_span(&d->draft) - PATTERN_SPAN);
    return lay_out(d, &d->draft, error);
}

static int history_of(const Fit *fit) {
    int bars = 0;
    for (int i = 0; i < fit->feature_count; i++) {
        bars = MAX(bars, fit->features[i].family->history);
    }
    return bars;
}

bool dataset_recall(Dataset *d, const Job *job, const Fit *fit, Time as_of, Time from,
                    Error *error) {
    const Reach reach = {.as_of = as_of,
                         .from = from,
                         .window = job->lookback + 1,
                         .depth = history_of(fit),
                         .pattern = PATTERN_SPAN,
                         .active = active_span(fit),
                         .together = fit_is_across(fit)};
    SourceTable table;
    d->job = job_copy(job);
    bool ok = table_open(&table, job, error) &&
              resolve_reading(&d->bars, fit, job, &table, error) &&
              read_recent(&d->bars, &table, job, &reach, error);
    table_close(&table);
    if (!ok || !finish_reading(d, job, fit, as_of, error)) {
        return false;
    }
    return lay_out(d, fit, error) && dataset_apply(d, fit, error);
}

static bool check_rows_ahead(const Bars *bars, Error *error) {
    for (int c = 0; c < bars->column_count; c++) {
        bool found = !bars->columns[c].known;
        for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
            for (int64_t i = s->count; i < s->count + s->ahead; i++) {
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

void dataset_free(Dataset *dataset) {
    panel_free(&dataset->panel);
    bars_free(&dataset->bars);
    fit_free(&dataset->draft);
    job_free(&dataset->job);
}
