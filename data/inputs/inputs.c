#include "data/inputs/inputs.h"

#include "data/columns/gather.h"

#define SCORE_LIMIT 10 /* the reach of the network's tables */
enum { LEAST_FOR_OWN_SCALER = 20, SMALL_NUMBERS = 64 };

/* One feature on its way into the panel. */
typedef struct Filling {
    Panel *panel;
    const InputFitting *fitting; /* or NULL */
    int index;
    const Feature *feature;
    const double *cells; /* [rows] */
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

static int64_t training_end(const Filling *f, const PanelSymbol *s) {
    return s->number < 0 ? s->first : panel_row_at(f->panel, s, f->fitting->until);
}

/* The regression reads the history of the user's own inputs. Only the network sees the others. */
static int64_t first_row(const Feature *feature, const PanelSymbol *s) {
    return feature->family->is_users ? s->first : panel_first_seen(s);
}

static bool holds_flags(const Filling *f) {
    const Panel *p = f->panel;
    if (f->feature->role != ROLE_KNOWN || !f->feature->family->is_users) {
        return false;
    }
    bool has_values = false;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = s->first, end = training_end(f, s); row < end; row++) {
            double cell = f->cells[row];
            if (!isnan(cell) && cell != 0 && cell != 1) {
                return false;
            }
            has_values |= !isnan(cell);
        }
    }
    return has_values;
}

bool inputs_is_flag(const Fit *fit, int feature) {
    Scaler scaler = fit->pooled.scalers[feature];
    return fit->features[feature].type == INPUT_REAL && scaler.mean == 0 && scaler.deviation == 1;
}

/* Returns whether the training dates hold any value. */
static bool fit_scalers(const Filling *f) {
    const Panel *p = f->panel;
    Fit *fit = f->fitting->fit;
    Scaler *pooled = &fit->pooled.scalers[f->index];
    if (holds_flags(f) && (pooled->deviation == 0 || inputs_is_flag(fit, f->index))) {
        *pooled = (Scaler){.mean = 0, .deviation = 1};
        return true;
    }
    bool by_symbol = f->feature->family->by_symbol && f->feature->role != ROLE_STATIC;
    Moments all = {0};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        Moments own = {0};
        for (int64_t row = first_row(f->feature, s), end = training_end(f, s); row < end; row++) {
            if (!isnan(f->cells[row])) {
                add_moment(&all, f->cells[row]);
                add_moment(&own, f->cells[row]);
            }
        }
        if (by_symbol && own.count >= LEAST_FOR_OWN_SCALER) {
            Scaler *scaler = &fit->by_symbol[s->number].scalers[f->index];
            if (scaler->deviation == 0) {
                *scaler = (Scaler){.mean = own.mean, .deviation = deviation_of(own)};
            }
        }
    }
    if (pooled->deviation == 0) {
        double deviation = deviation_of(all);
        *pooled = (Scaler){.mean = all.mean, .deviation = deviation > 0 ? deviation : 1};
    }
    return all.count > 0;
}

static float score(const Panel *panel, const PanelSymbol *symbol, int feature, double x) {
    Scaler scaler = panel_fit(panel, symbol)->scalers[feature];
    if (!(scaler.deviation > 0)) {
        scaler = panel->fit->pooled.scalers[feature];
    }
    double z = (x - scaler.mean) / scaler.deviation;
    return isnan(z) ? 0 : (float)CLAMP(z, -SCORE_LIMIT, SCORE_LIMIT);
}

static const Names *texts_of(const Panel *panel, const Feature *feature) {
    static const Names none;
    return feature->family->contents ? feature->family->contents(panel->source, feature).texts
                                     : &none;
}

static const char *label_of(char number[32], double cell, const Names *texts) {
    if (cell_text(cell) >= 0 && cell_text(cell) < texts->count) {
        return texts->items[cell_text(cell)];
    }
    if (cell >= 0 && cell < 10 && cell == floor(cell) && !signbit(cell)) { /* often, and quickly */
        number[0] = (char)('0' + (int)cell);
        number[1] = '\0';
    } else {
        snprintf(number, 32, "%.15g", cell);
    }
    return number;
}

/* Where the answer for a small whole number or a text is remembered; NULL for any other cell. */
static int *memo_of(int *memos, double cell) {
    if (cell_text(cell) >= 0) {
        return &memos[SMALL_NUMBERS + cell_text(cell)];
    }
    return cell >= 0 && cell < SMALL_NUMBERS && cell == floor(cell) ? &memos[(int)cell] : NULL;
}

static bool extend_vocabulary(const Filling *f, Error *error) {
    const Panel *p = f->panel;
    const Names *texts = texts_of(p, f->feature);
    Names *vocabulary = &f->fitting->fit->features[f->index].vocabulary;
    int *seen = g_new0(int, SMALL_NUMBERS + texts->count);
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = training_end(f, s);
        int64_t row = first_row(f->feature, s);
        for (; row < end && vocabulary->count <= MAX_CATEGORIES; row++) {
            char number[32];
            int *memo = memo_of(seen, f->cells[row]);
            if (!cell_is_empty(f->cells[row]) && !(memo && (*memo)++)) {
                names_add(vocabulary, label_of(number, f->cells[row], texts));
            }
        }
    }
    g_free(seen);
    return vocabulary->count <= MAX_CATEGORIES ||
           error_input(error, "the input %s has more than %d categories; make it a real",
                       f->feature->name, MAX_CATEGORIES);
}

static int category_of(const Feature *feature, const Names *texts, double cell) {
    char number[32];
    return cell_is_empty(cell)
               ? 0
               : names_find(&feature->vocabulary, label_of(number, cell, texts)) + 1;
}

static void write_categories(const Filling *f) {
    const Panel *p = f->panel;
    const Names *texts = texts_of(p, f->feature);
    int *memos = g_new0(int, SMALL_NUMBERS + texts->count); /* each is a category plus one, or 0 */
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_input_end(s, f->feature->role);
        for (int64_t row = first_row(f->feature, s); row < end; row++) {
            int other = 0;
            int *memo = memo_of(memos, f->cells[row]);
            if (!memo) {
                memo = &other;
            }
            if (*memo == 0) {
                *memo = category_of(f->feature, texts, f->cells[row]) + 1;
            }
            p->inputs[row * p->fit->feature_count + f->index] = (float)(*memo - 1);
        }
    }
    g_free(memos);
}

static void write_numbers(const Filling *f) {
    const Panel *p = f->panel;
    bool is_numbered = f->feature->family->of_symbol != NULL;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_input_end(s, f->feature->role);
        for (int64_t row = first_row(f->feature, s); row < end; row++) {
            p->inputs[row * p->fit->feature_count + f->index] =
                is_numbered ? (float)f->cells[row] : score(p, s, f->index, f->cells[row]);
        }
    }
}

float inputs_at(const Panel *panel, const PanelSymbol *symbol, int index, Time time) {
    const Feature *feature = &panel->fit->features[index];
    if (feature->family->of_symbol) {
        return (float)feature->family->of_symbol(symbol);
    }
    double cell = feature->family->at_time(panel, symbol, feature, time);
    if (feature->type == INPUT_REAL) {
        return score(panel, symbol, index, cell);
    }
    return (float)category_of(feature, texts_of(panel, feature), cell);
}

static void find_cells(double *cells, const Panel *p, const Feature *feature) {
    const InputFamily *family = feature->family;
    if (family->term) {
        Term term = family->term(p->fit);
        Market market;
        Sweep sweep = sweep_of_seen(p, &market);
        gather_market(&market, &sweep, &term, 1, false);
        sweep_cells(cells, sweep, &term);
        market_free(&market);
        return;
    }
    if (family->compute) {
        family->compute(cells, p, feature);
        return;
    }
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t row = first_row(feature, s); row < panel_input_end(s, feature->role); row++) {
            cells[row] = family->of_symbol ? family->of_symbol(s)
                                           : family->at_time(p, s, feature, p->times[row]);
        }
    }
}

static bool fill_one(const Filling *f, Error *error) {
    const Feature *feature = f->feature;
    if (feature->type == INPUT_CATEGORY && !feature->family->of_symbol) {
        if (f->fitting && !extend_vocabulary(f, error)) {
            return false;
        }
        write_categories(f);
        return true;
    }
    if (f->fitting && feature->type == INPUT_REAL && !fit_scalers(f) && feature->family->is_users) {
        return error_input(error,
                           "the input %s has no usable value on the training dates; remove it "
                           "from %s",
                           feature_label(feature).text, role_names[feature->role]);
    }
    write_numbers(f);
    return true;
}

bool inputs_fill(Panel *panel, InputStage stage, const InputFitting *fitting, Error *error) {
    double *cells = panel_new_column(panel, sizeof(double));
    if (!panel->inputs) {
        panel->inputs = panel_new_column(panel, sizeof(float) * panel->fit->feature_count);
    }
    bool ok = true;
    for (int i = 0; ok && i < panel->fit->feature_count; i++) {
        const Feature *feature = &panel->fit->features[i];
        if (feature->family->stage != stage) {
            continue;
        }
        Filling f = {
            .panel = panel, .fitting = fitting, .index = i, .feature = feature, .cells = cells};
        find_cells(cells, panel, feature);
        ok = fill_one(&f, error);
        if (ok && feature->family->inspect) {
            feature->family->inspect(panel, feature);
        }
    }
    panel_free_column(panel, cells);
    return ok;
}

void inputs_supply(Panel *panel, int feature, const double *cells, const InputFitting *fitting) {
    Filling f = {.panel = panel,
                 .fitting = fitting,
                 .index = feature,
                 .feature = &panel->fit->features[feature],
                 .cells = cells};
    if (fitting) {
        fit_scalers(&f);
    }
    write_numbers(&f);
}
