#include "data/dataset.h"

#include "base/macros.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "data/baseline/baseline.h"
#include "data/inputs/inputs.h"
#include "data/read/read.h"
#include "data/resolve.h"
#include "data/target/derive.h"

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

bool dataset_read(Dataset *d, Job *job, Fit *fit, Time as_of, Error *error) {
    SourceTable table;
    bool ok = table_open(&table, job, error) && resolve_columns(job, &table, error) &&
              resolve_features(fit, job, &table, error) &&
              resolve_reading(&d->bars, fit, job, &table, error) &&
              read_all(&d->bars, &table, job, as_of, error);
    table_close(&table);
    ok = ok && find_interval(fit, &d->bars, error) && finish_reading(d, job, fit, as_of, error) &&
         keep_history(d, job, fit, error) && resolve_settle(fit, job, &d->bars, error) &&
         fit_allocate(fit, job->horizon, job->quantiles.count, error);
    d->fingerprint = ok ? bars_fingerprint(&d->bars) : 0;
    return ok;
}

bool dataset_split(Dataset *d, const Job *job, const Fit *fit, Error *error) {
    return check_cut(job->split.validation, "split.validation", fit, error) &&
           check_cut(job->split.test, "split.test", fit, error) &&
           panel_create(&d->panel, job, fit, &d->bars, error) &&
           split_choose(&d->split, &d->panel, error);
}

static void number_symbols(Panel *panel) {
    for (int i = 0; i < panel->symbol_count; i++) {
        panel->symbols[i].number = names_find(&panel->fit->symbols, panel->symbols[i].name);
    }
}

bool dataset_apply(Dataset *d, Error *error) {
    number_symbols(&d->panel);
    return target_derive(&d->panel, error) && inputs_fill(&d->panel, &d->bars, NULL, 0, error);
}

bool dataset_fit(Dataset *d, Fit *fit, Error *error) {
    Panel *panel = &d->panel;
    number_symbols(panel);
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

bool dataset_keep_recent(Dataset *d, const Job *job, const Fit *fit, Error *error) {
    bars_trim(&d->bars, d->newest - active_span(fit) - PATTERN_SPAN);
    return panel_create(&d->panel, job, fit, &d->bars, error);
}

bool dataset_recall(Dataset *d, const Job *job, Fit *fit, Time as_of, Time from, Error *error) {
    Reach reach = {.as_of = as_of,
                   .from = from,
                   .window = job->lookback + 1,
                   .depth = HISTORY_BARS,
                   .pattern = PATTERN_SPAN,
                   .active = active_span(fit),
                   .together = fit_uses(fit, SOURCE_MARKET)};
    SourceTable table;
    bool ok = table_open(&table, job, error) &&
              resolve_reading(&d->bars, fit, job, &table, error) &&
              read_recent(&d->bars, &table, job, &reach, error);
    table_close(&table);
    return ok && finish_reading(d, job, fit, as_of, error) &&
           panel_create(&d->panel, job, fit, &d->bars, error) && dataset_apply(d, error);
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
    const Job *job = d->panel.job;
    bool any_known = false;
    for (int c = 0; c < d->bars.column_count; c++) {
        any_known |= d->bars.columns[c].known;
    }
    if (as_of == AS_OF_NOW || !any_known) {
        return check_rows_ahead(&d->bars, error);
    }
    Dataset now = {0};
    Job copy = {0};
    Fit fit = {0};
    bool ok = job_parse(&copy, json_deep_copy(job->document), error) &&
              dataset_read(&now, &copy, &fit, AS_OF_NOW, error) &&
              check_rows_ahead(&now.bars, error);
    dataset_free(&now);
    fit_free(&fit);
    job_free(&copy);
    return ok;
}

void dataset_free(Dataset *dataset) {
    panel_free(&dataset->panel);
    bars_free(&dataset->bars);
}
