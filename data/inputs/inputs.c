#include "data/inputs/inputs.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/averages.h"
#include "data/inputs/market.h"
#include "data/target/derive.h"

#define SCORE_LIMIT 10 /* the reach of the network's tables */
#define LEAST_FOR_OWN_SCALER 20

enum { SMALL_NUMBERS = 64, UNSEEN = -1 };

/* One feature on its way into the panel. */
typedef struct Filling {
    Panel *panel;
    const Bars *bars;
    Fit *fit; /* NULL unless fitting */
    Time until;
    int index;
    const Feature *feature;
    double *cells;   /* [rows] */
    double *scratch; /* [2, longest] */
} Filling;

static double calendar_cell(const Panel *panel, FeatureSource source, Time time) {
    Time local = zone_to_local(&panel->calendar.zone, time);
    switch (source) {
    case SOURCE_DAY_OF_WEEK:
        return time_weekday(local);
    case SOURCE_DAY_OF_MONTH:
        return date_of(local).day;
    case SOURCE_WEEK_OF_YEAR:
        return time_iso_week(local);
    case SOURCE_MONTH:
        return date_of(local).month;
    case SOURCE_HOUR:
        return (int)(time_of_day(local) / HOUR);
    case SOURCE_MINUTE:
        return (int)(time_of_day(local) % HOUR / MINUTE);
    default:
        return (double)time;
    }
}

static void transform(double *x, int64_t count, Transform how, double *scratch) {
    bool logs = how == TRANSFORM_LOG || how == TRANSFORM_LOG_DIFF || how == TRANSFORM_RETURN;
    for (int64_t i = 0; logs && i < count; i++) {
        x[i] = x[i] > 0 ? log(x[i]) : NAN;
    }
    averages_carry(x, logs ? count : 0, 1);
    bool differences =
        how == TRANSFORM_DIFF || how == TRANSFORM_LOG_DIFF || how == TRANSFORM_RETURN;
    for (int64_t i = count - 1; differences && i >= 0; i--) {
        x[i] = i ? x[i] - x[i - 1] : NAN;
    }
    if (how == TRANSFORM_SHOCK || how == TRANSFORM_RETURN) {
        for (int64_t i = 0; i < count; i++) {
            scratch[i] = x[i] * x[i];
        }
        averages_decay(scratch, count, FAST_DECAY, scratch + count);
        for (int64_t i = 0; i < count; i++) {
            double shock = i > 4 ? x[i] / sqrt(scratch[i - 1]) : NAN;
            x[i] = isnan(shock) ? NAN : CLAMP(shock, -2 * SCORE_LIMIT, 2 * SCORE_LIMIT);
        }
    }
}

/* Rows ahead of the last bar have only the known inputs. */
static int64_t end_of(const Filling *f, const PanelSymbol *s) {
    return s->first + s->count + (f->feature->role == ROLE_KNOWN ? s->ahead : 0);
}

static void read_column(const Filling *f, PanelSymbol *s) {
    int64_t end = end_of(f, s);
    bool any_value = false;
    for (int64_t row = s->first; row < end; row++) {
        f->cells[row] = bars_cell(f->bars, s->series, row - s->first, f->feature->column);
        if (f->feature->type == INPUT_REAL && cell_text(f->cells[row]) >= 0) {
            f->cells[row] = NAN;
            s->notes.unreadable++;
        }
        any_value |= !cell_is_empty(f->cells[row]);
        f->panel->bars[row].unfilled |=
            row > panel_last_row(s) && any_value && cell_is_empty(f->cells[row]);
    }
    for (int64_t row = s->first, count = 0; row < end; row += count) {
        count = target_run_end(f->panel, row, end) - row;
        s->notes.carried += averages_carry(f->cells + row, count, CARRY_BARS);
        transform(f->cells + row, count, f->feature->transform, f->scratch);
    }
}

static void read_cells(const Filling *f, PanelSymbol *s) {
    FeatureSource source = f->feature->source;
    if (source == SOURCE_COLUMN) {
        read_column(f, s);
        return;
    }
    for (int64_t row = s->first; row < end_of(f, s); row++) {
        f->cells[row] = source <= SOURCE_TARGET_TREND
                            ? f->panel->bars[row].inputs[source - SOURCE_TARGET]
                            : calendar_cell(f->panel, source, f->panel->times[row]);
    }
}

typedef struct Moments {
    double count, mean, squares;
} Moments;

static void add_moment(Moments *m, double x) {
    double off = x - m->mean;
    m->mean += off / ++m->count;
    m->squares += off * (x - m->mean);
}

static double deviation_of(Moments m) {
    double deviation = sqrt(m.squares / m.count);
    return deviation > 1e-12 * fabs(m.mean) && isfinite(deviation) ? deviation : 0;
}

/* A column is scaled by symbol, as one symbol's volume says nothing of another's. */
static bool is_scaled_by_symbol(const Feature *feature) {
    return feature->source == SOURCE_COLUMN && feature->role != ROLE_STATIC;
}

static bool fit_scalers(const Filling *f, Error *error) {
    const Panel *p = f->panel;
    Moments all = {0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        Moments own = {0};
        int64_t end = s->number < 0 ? s->first : panel_row_at(p, s, f->until);
        for (int64_t row = s->first; row < end; row++) {
            if (!isnan(f->cells[row])) {
                add_moment(&all, f->cells[row]);
                add_moment(&own, f->cells[row]);
            }
        }
        if (own.count >= LEAST_FOR_OWN_SCALER && is_scaled_by_symbol(f->feature) &&
            f->fit->by_symbol[s->number].scalers[f->index].deviation == 0) {
            f->fit->by_symbol[s->number].scalers[f->index] = (Scaler){own.mean, deviation_of(own)};
        }
    }
    Scaler *pooled = &f->fit->pooled.scalers[f->index];
    if (pooled->deviation == 0) {
        *pooled = (Scaler){all.mean, deviation_of(all) > 0 ? deviation_of(all) : 1};
    }
    return all.count > 0 || f->feature->source != SOURCE_COLUMN ||
           error_input(error,
                       "the input %s has no usable value on the training dates; remove it "
                       "from %s",
                       feature_label(f->feature).text, role_names[f->feature->role]);
}

static float score(const Panel *panel, const PanelSymbol *symbol, int feature, double x) {
    Scaler scaler = panel_fit(panel, symbol)->scalers[feature];
    scaler = scaler.deviation > 0 ? scaler : panel->fit->pooled.scalers[feature];
    double z = (x - scaler.mean) / scaler.deviation;
    return isnan(z) ? 0 : (float)CLAMP(z, -SCORE_LIMIT, SCORE_LIMIT);
}

static const char *label_of(char number[32], double cell, const Column *column) {
    snprintf(number, 32, "%.15g", cell);
    return cell_text(cell) >= 0 ? column->texts.items[cell_text(cell)] : number;
}

/* The cell's category, or UNSEEN if it is to be 0 for now. With `adding`, UNSEEN is failure. */
static int find_category(const Filling *f, double cell, bool adding, Error *error) {
    char number[32];
    const char *label = label_of(number, cell, &f->bars->columns[f->feature->column]);
    int found = adding ? names_add(&f->fit->features[f->index].vocabulary, label, error)
                       : names_find(&f->feature->vocabulary, label);
    if (found >= MAX_CATEGORIES) {
        error_input(error, "the input %s has more than %d categories; make it a real",
                    f->feature->name, MAX_CATEGORIES);
        return UNSEEN;
    }
    return found < 0 ? UNSEEN : found + 1;
}

/* With `adding` it only extends the vocabulary; without, it only writes the values. */
static bool encode(const Filling *f, bool adding, Error *error) {
    const Panel *p = f->panel;
    int *seen = NULL; /* the categories of small whole numbers and then of texts, or 0 */
    bool ok =
        MEMORY_NEW(seen, SMALL_NUMBERS + f->bars->columns[f->feature->column].texts.count, error);
    for (const PanelSymbol *s = p->symbols; ok && s < p->symbols + p->symbol_count; s++) {
        int64_t end = !adding ? end_of(f, s) : s->number < 0 ? 0 : panel_row_at(p, s, f->until);
        for (int64_t row = s->first; ok && row < end; row++) {
            double cell = f->cells[row];
            bool small = cell >= 0 && cell < SMALL_NUMBERS && cell == floor(cell);
            int other = cell_is_empty(cell) ? UNSEEN : 0;
            int *category = cell_text(cell) >= 0 ? &seen[SMALL_NUMBERS + cell_text(cell)]
                            : small              ? &seen[(int)cell]
                                                 : &other;
            if (*category == 0) {
                *category = find_category(f, cell, adding, error);
                ok = !adding || *category != UNSEEN;
            }
            p->values[row * p->fit->feature_count + f->index] = (float)MAX(*category, 0);
        }
    }
    free(seen);
    return ok;
}

float inputs_at(const Panel *panel, const PanelSymbol *symbol, int index, Time time) {
    const Feature *feature = &panel->fit->features[index];
    if (feature->source == SOURCE_CONSTANT || feature->source == SOURCE_SYMBOL) {
        return feature->source == SOURCE_SYMBOL ? (float)(symbol->number + 1) : 0;
    }
    char number[32];
    double cell = calendar_cell(panel, feature->source, time);
    return feature->type == INPUT_REAL
               ? score(panel, symbol, index, cell)
               : (float)(names_find(&feature->vocabulary, label_of(number, cell, NULL)) + 1);
}

static bool fill_one(const Filling *f, Error *error) {
    Panel *p = f->panel;
    FeatureSource source = f->feature->source;
    bool is_fixed = source == SOURCE_CONSTANT || source == SOURCE_SYMBOL;
    for (int i = 0; i < p->symbol_count && !is_fixed && source != SOURCE_MARKET; i++) {
        read_cells(f, &p->symbols[i]);
    }
    if (source == SOURCE_MARKET && !market_fill(f->cells, p, error)) {
        return false;
    }
    if (f->feature->type == INPUT_CATEGORY && !is_fixed) {
        return (!f->fit || encode(f, true, error)) && encode(f, false, error);
    }
    if (f->fit && !is_fixed && !fit_scalers(f, error)) {
        return false;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first, end = end_of(f, s); row < end; row++) {
            p->values[row * p->fit->feature_count + f->index] =
                is_fixed ? inputs_at(p, s, f->index, 0) : score(p, s, f->index, f->cells[row]);
        }
    }
    return true;
}

bool inputs_fill(Panel *panel, const Bars *bars, Fit *fit, Time until, Error *error) {
    Filling f = {panel, bars, fit, until};
    bool ok =
        MEMORY_NEW(f.cells, panel->rows, error) && MEMORY_NEW(f.scratch, 2 * panel->longest, error);
    for (; ok && f.index < panel->fit->feature_count; f.index++) {
        f.feature = &panel->fit->features[f.index];
        ok = fill_one(&f, error);
    }
    free(f.cells);
    free(f.scratch);
    return ok;
}
