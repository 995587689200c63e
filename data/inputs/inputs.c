#include "data/inputs/inputs.h"

#include "base/macros.h"
#include "base/memory.h"

#define SCORE_LIMIT 10 /* the reach of the network's tables */
#define LEAST_FOR_OWN_SCALER 20

enum { SMALL_NUMBERS = 64, UNSEEN = -1 };

static const Names no_texts;

/* One feature on its way into the panel. */
typedef struct Filling {
    Panel *panel;
    Fit *fit; /* NULL unless fitting */
    Time until;
    int index;
    const Feature *feature;
    const Names *texts; /* of its column */
    double *cells;      /* [rows] */
} Filling;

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

static bool is_scaled_by_symbol(const Feature *feature) {
    return feature->family->by_symbol && feature->role != ROLE_STATIC;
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
    return all.count > 0 || !f->feature->family->want || f->feature->family->group ||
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

static const char *label_of(char number[32], double cell, const Names *texts) {
    if (cell >= 0 && cell < 10 && cell == floor(cell) && !signbit(cell)) { /* often, and quickly */
        return memcpy(number, (char[]){(char)('0' + (int)cell), '\0'}, 2);
    }
    snprintf(number, 32, "%.15g", cell);
    return texts->count > 0 && cell_text(cell) >= 0 ? texts->items[cell_text(cell)] : number;
}

/* The cell's category, or UNSEEN if it is to be 0 for now. With `adding`, UNSEEN is failure. */
static int find_category(const Filling *f, double cell, bool adding, Error *error) {
    char number[32];
    const char *label = label_of(number, cell, f->texts);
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
    bool ok = MEMORY_NEW(seen, SMALL_NUMBERS + f->texts->count, error);
    for (const PanelSymbol *s = p->symbols; ok && s < p->symbols + p->symbol_count; s++) {
        int64_t end = !adding         ? panel_input_end(s, f->feature->role)
                      : s->number < 0 ? 0
                                      : panel_row_at(p, s, f->until);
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
    if (feature->family->of_symbol) {
        return (float)feature->family->of_symbol(symbol);
    }
    char number[32];
    double cell = feature->family->at_time(panel, time);
    return feature->type == INPUT_REAL
               ? score(panel, symbol, index, cell)
               : (float)(names_find(&feature->vocabulary, label_of(number, cell, &no_texts)) + 1);
}

static bool find_cells(const Filling *f, const Bars *bars, Error *error) {
    const InputFamily *family = f->feature->family;
    Panel *p = f->panel;
    if (family->compute) {
        return family->compute(f->cells, p, bars, f->feature, error);
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first; row < panel_input_end(s, f->feature->role); row++) {
            f->cells[row] =
                family->of_symbol ? family->of_symbol(s) : family->at_time(p, p->times[row]);
        }
    }
    return true;
}

static bool fill_one(const Filling *f, const Bars *bars, Error *error) {
    Panel *p = f->panel;
    bool is_numbered = f->feature->family->of_symbol != NULL;
    if (!find_cells(f, bars, error)) {
        return false;
    }
    if (f->feature->type == INPUT_CATEGORY && !is_numbered) {
        return (!f->fit || encode(f, true, error)) && encode(f, false, error);
    }
    if (f->fit && !is_numbered && !fit_scalers(f, error)) {
        return false;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first; row < panel_input_end(s, f->feature->role); row++) {
            p->values[row * p->fit->feature_count + f->index] =
                is_numbered ? (float)f->cells[row] : score(p, s, f->index, f->cells[row]);
        }
    }
    return true;
}

static bool fill(Panel *panel, const Bars *bars, Fit *fit, Time until, bool anchored,
                 Error *error) {
    Filling f = {.panel = panel, .fit = fit, .until = until};
    bool ok = MEMORY_NEW(f.cells, panel->rows, error);
    for (; ok && f.index < panel->fit->feature_count; f.index++) {
        f.feature = &panel->fit->features[f.index];
        int column = bars_find(bars, f.feature->name, f.feature->role == ROLE_KNOWN);
        f.texts = column < 0 ? &no_texts : &bars->columns[column].texts;
        ok = f.feature->family->anchored != anchored || fill_one(&f, bars, error);
    }
    free(f.cells);
    return ok;
}

bool inputs_fill(Panel *panel, const Bars *bars, Fit *fit, Time until, Error *error) {
    bool ok = fill(panel, bars, fit, until, false, error);
    free(panel->own_inputs);
    panel->own_inputs = NULL;
    return ok;
}

bool inputs_fill_anchored(Panel *panel, const Bars *bars, Fit *fit, Time until, Error *error) {
    return fill(panel, bars, fit, until, true, error);
}
