#include "data/dataset.h"

#include <glib.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/macros.h"
#include "data/derive.h"
#include "data/loading.h"
#include "data/origins.h"
#include "data/read/read.h"
#include "data/read/resample.h"
#include "data/resolve.h"
#include "data/spread.h"

#define NEGATIVE_SHARE 0.002
enum { OFTEN_NEGATIVE = 5 };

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

static bool is_built(const Job *job) {
    return job->data.resample > 0 || job->data.baskets;
}

static bool read_table(Dataset *d, const SourceTable *table, Time as_of, Error *error) {
    if (!resolve_columns(&d->job, &d->draft, table, error) ||
        !loading_plan(d, &d->draft, table, error)) {
        return false;
    }
    return read_all(&d->bars, table, &d->job, as_of,
                    is_built(&d->job) ? 0 : (Time)d->job.data.history, error) &&
           read_shared(&d->bars, table, &d->job, as_of, 0, error);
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
    bool ok = loading_open(d, &table, given, as_of, error) && read_table(d, &table, as_of, error);
    ok = loading_close(&table, ok, error);
    if (!ok || !loading_build(d, as_of, error)) {
        return false;
    }
    rhythm_interval(&d->draft.interval, &d->draft.dates_only, &d->bars);
    if (!loading_finish(d, &d->draft, as_of, error) ||
        !keep_history(d, &d->job, &d->draft, error)) {
        return false;
    }
    if (!resolve_features(&d->job, &d->draft, &d->bars, error) || !check_names(d, error)) {
        return false;
    }
    warn_of_idle_patterns(d);
    fit_allocate(&d->draft);
    return true;
}

bool dataset_load(Dataset *d, const Job *job, Time as_of, Error *error) {
    if (!read_and_resolve(d, job, as_of, error)) {
        return false;
    }
    if (!check_cut(job->split.validation, "split.validation", &d->draft, error) ||
        !check_cut(job->split.test, "split.test", &d->draft, error)) {
        return false;
    }
    int stride = spread_stride(&d->job, &d->draft, &d->bars);
    return loading_lay_out(d, &d->draft, stride, error) &&
           split_choose(&d->split, &d->panel, error);
}

bool dataset_refuse_history(const Dataset *d, Error *error) {
    const Panel *p = &d->panel;
    int64_t bars = 0;
    Notes all = {0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        bars += s->count;
        all.frozen += s->notes.frozen;
        all.no_logarithm += s->notes.no_logarithm;
    }
    if (2 * all.frozen > bars) {
        return error_input(
            error, "the target hardly ever changes, so there is nothing to learn; check the feed");
    }
    if (2 * all.no_logarithm > bars) {
        return error_input(
            error, !isnan(p->kind->encode(-1, 1))
                       ? "most of the target's values are beyond 1e30; rescale them with data.query"
                       : "most of the target's values are zero or less, and have no logarithm; "
                         "make target.kind value");
    }
    return error_input(error,
                       "there is too little history: no symbol has %d usable bars in a "
                       "row before %s, where validation starts; add history, or lower lookback",
                       MAX(p->job->lookback, WARM_UP_BARS) + MAX(p->job->horizon, 10),
                       time_brief(d->split.validation).text);
}

/* One close below zero is a disaster, and many are something other than prices. */
static bool check_signs(const Panel *p, Error *error) {
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t negative = s->notes.negative;
        if (p->job->target.column && negative >= OFTEN_NEGATIVE &&
            (double)negative > NEGATIVE_SHARE * (double)s->count) {
            return error_input(error,
                               "%s is below zero at %" PRId64 " of its %" PRId64
                               " bars, so it is no "
                               "%s; for returns, spreads or power, make target.kind value",
                               s->name, negative, s->count, target_kind_names[p->job->target.kind]);
        }
    }
    return true;
}

bool dataset_fit(Dataset *d, Fit *fit, Error *error) {
    if (!check_signs(&d->panel, error) || !derive_fit(fit, &d->panel, d->split.validation, error)) {
        return false;
    }
    return fit->symbols.count > 0 || dataset_refuse_history(d, error);
}

Time dataset_active_span(const Fit *fit) {
    return MAX(30 * DAY, 5 * fit->interval);
}

bool dataset_is_active(const Dataset *d, const PanelSymbol *symbol) {
    return d->panel.times[panel_last_row(symbol)] >= d->newest - dataset_active_span(d->panel.fit);
}

Time dataset_complete_through(const Dataset *d) {
    const Panel *p = &d->panel;
    Time through = d->newest;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t last = origins_last(p, s, s->first + s->count);
        if (last >= 0 && dataset_is_active(d, s)) {
            through = MIN(through, p->times[last]);
        }
    }
    return MAX(through, d->split.validation);
}

bool dataset_load_recent(Dataset *d, const Job *job, Time as_of, Error *error) {
    if (!read_and_resolve(d, job, as_of, error)) {
        return false;
    }
    uint64_t of_all = bars_fingerprint(&d->bars);
    bars_trim(&d->bars, d->newest - dataset_active_span(&d->draft) - PATTERN_SPAN);
    bool ok = loading_lay_out(d, &d->draft, 1, error);
    d->fingerprint = of_all;
    return ok;
}

/* Whether a column is next to the same as the target's move into its own bar. */
static bool follows_the_move(const Bars *bars, int column) {
    double sums[2] = {0};
    double squares[2] = {0};
    double products = 0;
    double count = 0;
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        for (int64_t i = 1; i < s->count; i++) {
            double x = bars_cell(bars, s, i, column);
            double move = bars_cell(bars, s, i, 0) / bars_cell(bars, s, i - 1, 0) - 1;
            if (isfinite(x) && isfinite(move)) {
                sums[0] += x;
                sums[1] += move;
                squares[0] += x * x;
                squares[1] += move * move;
                products += x * move;
                count++;
            }
        }
    }
    double covariance = products - sums[0] * sums[1] / count;
    double variances =
        (squares[0] - sums[0] * sums[0] / count) * (squares[1] - sums[1] * sums[1] / count);
    return count >= WARM_UP_BARS && variances > 0 && covariance * covariance > 0.9 * variances;
}

static bool is_known_field(const Bars *bars, int column) {
    if (!bars->columns[column].known) {
        return false;
    }
    for (const char *const *name = candle_columns; *name; name++) {
        if (strcasecmp(*name, bars->columns[column].name) == 0) {
            return true;
        }
    }
    return follows_the_move(bars, column);
}

static bool check_rows_ahead(const Bars *bars, Error *error) {
    for (int c = 0; c < bars->column_count; c++) {
        bool found = !is_known_field(bars, c);
        for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
            for (int64_t i = s->count; !found && i < s->count + s->ahead; i++) {
                found |= !cell_is_empty(bars_cell(bars, s, i, c));
            }
        }
        if (!found) {
            return error_input(error,
                               "the known input %s comes from the bar itself, and has no value "
                               "after the last bar; move it to observed",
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
        any_known |= is_known_field(&d->bars, c);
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
    return resample_end(&d->job, &d->zone, stamp) + d->bars.overrun;
}

void dataset_free(Dataset *dataset) {
    zone_free(&dataset->zone);
    panel_free(&dataset->panel);
    bars_free(&dataset->bars);
    fit_free(&dataset->draft);
    job_free(&dataset->job);
}

void dataset_clear(Dataset *dataset) {
    int threads = dataset->threads;
    dataset_free(dataset);
    *dataset = (Dataset){.threads = threads};
}
