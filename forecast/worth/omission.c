#include "forecast/worth/omission.h"

#include <glib.h>

#include "data/columns/columns.h"
#include "data/inputs/families.h"
#include "data/inputs/inputs.h"
#include "data/seasons.h"

enum { MOST_PROJECTED_ROWS = 1 << 13 };

static bool is_part_of(const Fit *fit, int feature, int input) {
    if (input == OMIT_NOTHING) {
        return false;
    }
    const char *group = fit->features[input].family->group;
    return feature == input ||
           (group && g_strcmp0(fit->features[feature].family->group, group) == 0);
}

bool omission_is_input(const Fit *fit, int feature) {
    for (int earlier = 0; earlier < feature; earlier++) {
        if (is_part_of(fit, feature, earlier)) {
            return false;
        }
    }
    return !fit->features[feature].family->implicit;
}

FeatureLabel omission_label(const Fit *fit, int feature) {
    FeatureLabel label = feature_label(&fit->features[feature]);
    if (fit->features[feature].family->group) {
        g_strlcpy(label.text, fit->features[feature].family->group, sizeof label.text);
    }
    return label;
}

static size_t size_of_inputs(const Panel *panel) {
    return sizeof(float) * (size_t)(panel->rows * panel->fit->feature_count);
}

static Regression *regression_to_change(const Omission *o) {
    return o->model->members->regression->state;
}

void omission_open(Omission *o, Model *model, Panel *panel, Time from) {
    Origins origins = origins_to_score(panel, from, TIME_MAX);
    origins_thin(&origins, MOST_PROJECTED_ROWS);
    *o = (Omission){.model = model,
                    .panel = panel,
                    .projection = projection_create(model->members, panel, &origins),
                    .whole = *regression_of(model->members),
                    .inputs =
                        panel_new_column(panel, sizeof(float) * (size_t)panel->fit->feature_count),
                    .source = panel->source,
                    .ahead = *panel->source};
    memcpy(o->inputs, panel->inputs, size_of_inputs(panel));
    origins_free(&origins);
    o->ahead.reads_ahead = true;
    panel->source = &o->ahead;
    Regression *r = regression_to_change(o);
    r->schedule = schedule_copy(&o->whole.schedule);
    r->learner.steps = NULL;
}

static void shuffle_in_time(Panel *p, int feature, GRand *random) {
    float *cells = p->inputs + feature;
    int64_t width = p->fit->feature_count;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        for (int64_t i = s->count - 1; i > 0; i--) {
            float *one = cells + (s->first + i) * width;
            float *other = cells + (s->first + g_rand_int_range(random, 0, (int)i + 1)) * width;
            float kept = *one;
            *one = *other;
            *other = kept;
        }
    }
}

/* At each bar, a symbol has the value of one that is drawn from them all. */
static void shuffle_symbols(const Omission *o, int feature, GRand *random) {
    Panel *p = o->panel;
    int64_t width = p->fit->feature_count;
    for (int64_t row = 0; row < p->rows; row++) {
        const PanelSymbol *donor = &p->symbols[g_rand_int_range(random, 0, p->symbol_count)];
        p->inputs[row * width + feature] = o->inputs[donor->first * width + feature];
    }
}

static void blank(const Omission *o, int feature) {
    Panel *p = o->panel;
    const Feature *f = &p->fit->features[feature];
    const Term *returns = &p->fit->recipe.ingredients[INGREDIENT_RETURNS];
    bool is_returns = returns->column == &column_input && returns->input == feature;
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)feature);
    if (f->type == INPUT_REAL && !is_returns) {
        for (int64_t row = 0; row < p->rows; row++) {
            p->inputs[row * p->fit->feature_count + feature] = 0;
        }
    } else if (f->role == ROLE_STATIC) {
        shuffle_symbols(o, feature, random);
    } else {
        shuffle_in_time(p, feature, random);
    }
}

static void blank_stage(const Omission *o, int input, InputStage stage) {
    const Fit *fit = o->panel->fit;
    for (int i = 0; i < fit->feature_count; i++) {
        if (fit->features[i].family->stage == stage && is_part_of(fit, i, input)) {
            blank(o, i);
        }
    }
}

static void derive_without(const Omission *o, int input) {
    memcpy(o->panel->inputs, o->inputs, size_of_inputs(o->panel));
    blank_stage(o, input, STAGE_TABLE);
    seasons_apply(o->panel);
    for (InputStage stage = STAGE_TARGET; stage < STAGE_FORECASTER; stage++) {
        inputs_fill(o->panel, stage, NULL, NULL);
        blank_stage(o, input, stage);
    }
}

/* Those that a new regression would have. */
static Terms terms_without(const Panel *whole, int input) {
    Panel panel = *whole;
    Fit fit = *whole->fit;
    g_autofree Feature *features =
        g_memdup2(fit.features, sizeof *features * (size_t)fit.feature_count);
    for (int i = 0; i < fit.feature_count; i++) {
        if (is_part_of(whole->fit, i, input)) {
            features[i].family = &input_constant;
        }
    }
    fit.features = features;
    panel.fit = &fit;
    if (fit_has_candles(whole->fit) && !fit_has_candles(&fit)) {
        panel.candles = NULL;
    }
    return terms_choose(&panel);
}

static bool has_term(const Terms *terms, const Term *term) {
    for (const Term *t = terms->items; t < terms->items + terms->count; t++) {
        if (t->column == term->column && t->argument == term->argument &&
            t->of_market == term->of_market && t->times_link == term->times_link &&
            (!t->column->reads_input || t->input == term->input)) {
            return true;
        }
    }
    return false;
}

static void weigh_without(const Omission *o, int input) {
    Regression *r = regression_to_change(o);
    Terms with = terms_without(o->panel, OMIT_NOTHING);
    Terms without = terms_without(o->panel, input);
    schedule_free(&r->schedule);
    r->schedule = schedule_copy(&o->whole.schedule);
    bool *is_dropped = g_new(bool, r->terms.count);
    for (int k = 0; k < r->terms.count; k++) {
        const Term *term = &r->terms.items[k];
        is_dropped[k] = has_term(&with, term) && !has_term(&without, term);
    }
    projection_drop(r, &o->projection, is_dropped);
    g_free(is_dropped);
    g_free(with.items);
    g_free(without.items);
}

static void update_members(const Omission *o) {
    for (int i = 0; i < MAX_MEMBERS; i++) {
        panel_free_column(o->panel, g_steal_pointer(&o->panel->members[i]));
    }
    model_update(o->model, o->panel);
}

void omission_omit(Omission *o, int feature) {
    derive_without(o, feature);
    weigh_without(o, feature);
    update_members(o);
}

void omission_close(Omission *o) {
    Regression *r = regression_to_change(o);
    schedule_free(&r->schedule);
    *r = o->whole;
    o->panel->source = o->source;
    derive_without(o, OMIT_NOTHING);
    update_members(o);
    projection_free(&o->projection);
    panel_free_column(o->panel, o->inputs);
}
