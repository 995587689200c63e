#include "data/resolve.h"

#include "base/log.h"
#include "base/macros.h"
#include "data/columns/columns.h"
#include "data/columns/term.h"
#include "data/inputs/families.h"
#include "data/target/kinds.h"
#include <glib.h>

static bool set_default(Job *job, const char *key, const char *value, Error *error) {
    return !value || json_is_string(json_at(job->document, key)) ||
           job_replace_key(job, key, json_string(value), error);
}

static bool resolve_target(Job *job, const SourceTable *table, Error *error) {
    const TargetKind *kind = target_kind_of(job);
    if (!set_default(job, "data.symbol", table_column(table, "symbol"), error) ||
        !set_default(job, "target.column", kind->default_column, error)) {
        return false;
    }
    bool is_close = job->target.column && strcasecmp(job->target.column, "close") == 0;
    if (is_close && !kind->default_column) {
        log_warning("close is taken to be a volatility; for the price's, remove target.column");
    }
    const char *adjusted = NULL;
    if (is_close && kind->prices && !table_filled_column(&adjusted, table, "adj_close", error)) {
        return false;
    }
    return set_default(job, "target.adjusted", adjusted, error);
}

static Feature feature_of(Role role, const InputFamily *family, Input input) {
    Feature f = {.role = role,
                 .family = family,
                 .type = input.type ? input.type : family->type,
                 .transform = input.transform,
                 .transform_is_open = !input.has_transform,
                 .lag = input.lag};
    g_strlcpy(f.symbol, input.symbol ? input.symbol : "", sizeof f.symbol);
    g_strlcpy(f.table, input.table ? input.table : "", sizeof f.table);
    g_strlcpy(f.name, input.column ? input.column : family->name, sizeof f.name);
    return f;
}

static void add(Fit *fit, Role role, const InputFamily *family, Input input) {
    *fit_add_feature(fit) = feature_of(role, family, input);
}

static bool add_if_offered(Fit *fit, Role role, const InputFamily *family, const Job *job,
                           const SourceTable *table, Error *error) {
    bool offered = true;
    if (family->offered && !family->offered(&offered, job, table, error)) {
        return false;
    }
    if (offered) {
        add(fit, role, family, (Input){0});
    }
    return true;
}

/* The rest of a bar says nothing of a series in a unit of its own, and may come after an open. */
static bool bar_suits(const Job *job) {
    const TargetKind *kind = target_kind_of(job);
    return !kind->own_unit && (!kind->prices || strcasecmp(job->target.column, "close") == 0 ||
                               strcasecmp(job->target.column, "adj_close") == 0);
}

static bool add_defaults(Fit *fit, Role role, const Job *job, const SourceTable *table,
                         Error *error) {
    for (const InputFamily *const *family = input_families; *family; family++) {
        bool wanted =
            (*family)->defaults & BIT(role) &&
            (!(*family)->group || (bar_suits(job) && !table_column(table, (*family)->group)));
        if (wanted && !add_if_offered(fit, role, *family, job, table, error)) {
            return false;
        }
    }
    return true;
}

static bool is_of_group(const InputFamily *family, const char *name) {
    return family->group && strcasecmp(family->group, name) == 0;
}

static bool add_group(Fit *fit, Role role, const char *name, const Job *job,
                      const SourceTable *table, Error *error) {
    int before = fit->feature_count;
    for (const InputFamily *const *family = input_families; *family; family++) {
        if (is_of_group(*family, name) && !add_if_offered(fit, role, *family, job, table, error)) {
            return false;
        }
    }
    return fit->feature_count > before ||
           error_input(error,
                       "%s needs a close with an open, a high and a low, or a volume, and %s "
                       "has none; remove it from observed",
                       name, text_string(&table->name));
}

static const InputFamily *family_of(const Input *input, const Job *job, const SourceTable *table) {
    const char *name = input->column;
    if (input->table) {
        return &input_event;
    }
    if (input->symbol) {
        return &input_shared;
    }
    if (job->data.symbol && strcasecmp(name, job->data.symbol) == 0) {
        return &input_symbol;
    }
    for (const InputFamily *const *row = input_families; *row && !table_column(table, name);
         row++) {
        if (is_of_group(*row, name) || ((*row)->built_in && strcasecmp((*row)->name, name) == 0)) {
            return *row;
        }
    }
    return &input_column;
}

static bool check_input(const Input *input, Role role, const InputFamily *family, Error *error) {
    const char *name = input->column;
    if (strlen(name) >= sizeof(((Feature *)NULL)->name)) {
        return error_input(error, "the name %.40s... is too long; rename it in data.query", name);
    }
    if (family->observed_only && role != ROLE_OBSERVED) {
        return error_input(error, "%s is only known up to the origin; move it to observed",
                           input->symbol ? input->symbol : name);
    }
    bool mistyped = family->fixed_type && input->type && input->type != family->type;
    return !(family->built_in || family->group) ||
           (input->transform == TRANSFORM_NONE && !mistyped) ||
           error_input(error, "%s is built in and takes no such type or transform; name it alone",
                       name);
}

/* A target in the known inputs would hand the network its own answer. */
static bool check_known(const Input *input, const Job *job, Error *error) {
    const char *parts[] = {job->target.column ? job->target.column : "high",
                           job->target.column ? job->target.adjusted : "low"};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i] && strcasecmp(parts[i], input->column) == 0) {
            return error_input(error, "%s is the target, so it cannot be known; remove it there",
                               input->column);
        }
    }
    return true;
}

static bool check_shared(const Input *input, const Job *job, Error *error) {
    if (strlen(input->symbol) >= sizeof(((Feature *)NULL)->symbol) ||
        input->type == INPUT_CATEGORY) {
        return error_input(error,
                           "the shared series %.40s must be a real, with a shorter name than "
                           "128 bytes",
                           input->symbol);
    }
    return job->data.symbol || error_input(error, "the input %s needs data.symbol", input->symbol);
}

static bool add_listed(Fit *fit, Role role, const Job *job, const SourceTable *table,
                       Error *error) {
    const Inputs *inputs = &job->inputs[role];
    for (const Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        const InputFamily *family = family_of(input, job, table);
        if (!check_input(input, role, family, error) ||
            (role == ROLE_KNOWN && !input->table && !check_known(input, job, error)) ||
            (input->symbol && !check_shared(input, job, error))) {
            return false;
        }
        if (!family->group) {
            add(fit, role, family, *input);
        } else if (!add_group(fit, role, family->group, job, table, error)) {
            return false;
        }
    }
    return true;
}

/* Without an anchor the network sees only the target; with `origins`, past bars have no anchor. */
static void add_target(Fit *fit, const Job *job) {
    g_auto(GStrv) names =
        g_strsplit(job->target.anchor ? target_kind_of(job)->inputs : "target", " ", 0);
    for (char **name = names; *name; name++) {
        const InputFamily *family = input_family_named(*name);
        if (family->stage != STAGE_FORECASTER || job->origins.count == 0) {
            add(fit, ROLE_OBSERVED, family, (Input){0});
        }
    }
}

bool resolve_columns(Job *job, Fit *fit, const SourceTable *table, Error *error) {
    if (!resolve_target(job, table, error)) {
        return false;
    }
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (role == ROLE_OBSERVED) {
            add_target(fit, job);
        }
        if (!(job->inputs[role].given ? add_listed : add_defaults)(fit, role, job, table, error)) {
            return false;
        }
        if (fit_count_role(fit, role) == 0) {
            add(fit, role, &input_constant, (Input){0});
        }
    }
    return true;
}

static bool want_target(Bars *bars, const Job *job, const SourceTable *table, Error *error) {
    if (!job->target.column && !(table_column(table, "high") && table_column(table, "low"))) {
        return error_input(error, "a volatility needs target.column, since %s has no high and low",
                           text_string(&table->name));
    }
    const char *first = job->target.column ? job->target.column : "high";
    const char *second = job->target.column ? job->target.adjusted : "low";
    bars_want(bars, first, false);
    if (second) {
        bars_want(bars, second, false);
    }
    return table_require(table, first, "target.column", error) &&
           (!second || table_require(table, second, "target.adjusted", error));
}

bool resolve_reading(Bars *bars, const Fit *fit, const Job *job, const SourceTable *table,
                     Error *error) {
    if (!table_require(table, job->data.time, "data.time", error) ||
        (job->data.symbol && !table_require(table, job->data.symbol, "data.symbol", error)) ||
        !want_target(bars, job, table, error)) {
        return false;
    }
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        if (f->family->want && !f->family->want(bars, f, table, error)) {
            return false;
        }
    }
    static const char *const prices[] = {"open", "close", "adj_close"};
    for (int i = 0; job->data.resample > 0 && i < COUNT_OF(prices); i++) {
        if (table_column(table, prices[i])) { /* for the realised variance */
            bars_want(bars, prices[i], false);
        }
    }
    return true;
}

/* A role that is left with no input gets the filler. */
static void drop_idle_defaults(Fit *fit, const Job *job, const Bars *bars) {
    int kept = 0;
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        if (job->inputs[f->role].given || !f->family->suits || f->family->suits(job, bars, fit)) {
            fit->features[kept++] = *f;
        } else if (fit_count_role(fit, f->role) == 1) {
            fit->features[kept++] = feature_of(f->role, &input_constant, (Input){0});
        }
    }
    fit->feature_count = kept;
}

static bool settle_type(Feature *f, const Bars *bars, Error *error) {
    if (f->family->type != INPUT_AUTO) {
        return true;
    }
    Contents column = f->family->contents(bars, f);
    bool is_text = column.text_count > column.number_count ||
                   (column.number_count == 0 && column.texts->count > 0);
    if (is_text && (f->type == INPUT_REAL || f->transform != TRANSFORM_NONE)) {
        return error_input(error,
                           "the column %s holds text such as \"%.40s\", not numbers; make it "
                           "a category, or convert it with data.query",
                           f->name, column.texts->items[0]);
    }
    if (f->type == INPUT_AUTO) {
        f->type = is_text ? INPUT_CATEGORY : INPUT_REAL;
    }
    return true;
}

static json_t *input_of(const Feature *f) {
    if (f->family->group) {
        return json_string(f->family->group);
    }
    json_t *input =
        json_pack("{so ss ss}", "column", json_text(f->name), "type", input_type_names[f->type],
                  "transform", transform_names[f->transform]);
    if (*f->table) {
        json_put(&input, "table", json_text(f->table));
    }
    if (*f->symbol) {
        json_put(&input, "symbol", json_text(f->symbol));
        json_put(&input, "lag", json_integer(f->lag));
    }
    return input;
}

static bool write_inputs(Job *job, const Fit *fit, Role role, Error *error) {
    json_t *list = json_array();
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        bool is_listed =
            f->family->group && f > fit->features && is_of_group(f[-1].family, f->family->group);
        if (f->role == role && !f->family->implicit && !is_listed) {
            json_push(&list, input_of(f));
        }
    }
    return job_replace_key(job, role_names[role], list, error);
}

static void choose_recipe(Fit *fit, const Job *job) {
    const TargetKind *kind = target_kind_of(job);
    fit->recipe.season_scales = kind->season_scales;
    for (Ingredient i = 0; i < INGREDIENT_COUNT; i++) {
        const char *name = kind->ingredients[i];
        if (kind->intraday[i] && interval_is_intraday(fit->interval)) {
            name = kind->intraday[i];
        }
        if (i == INGREDIENT_MOVE && !job->target.anchor) {
            name = kind->unanchored_move;
        }
        if (name) {
            term_parse(&fit->recipe.ingredients[i], name, all_columns, fit);
        }
    }
}

static void add_step_input(Fit *fit, const char *term, const char *label) {
    g_autofree char *name = g_strconcat(term, label, NULL);
    if (strlen(name) < sizeof fit->features->name && fit_count_role(fit, ROLE_KNOWN) < MAX_INPUTS) {
        add(fit, ROLE_KNOWN, &input_step, (Input){.column = name});
    }
}

/* In a window's frame, the decoder sees the main terms of the regression, and its forecast. */
static void add_step_inputs(Fit *fit) {
    enum { MOST_CHANGES = 4 };
    static const char *const terms[] = {"anchor_center", "anchor_spread", "days_before(1)",
                                        "weeks_before(1)"};
    int count = fit->feature_count;
    for (int i = 0; i < COUNT_OF(terms); i++) {
        add_step_input(fit, terms[i], "");
    }
    for (int i = 0, taken = 0; i < count && taken < MOST_CHANGES; i++) {
        const Feature *f = &fit->features[i];
        if (f->role == ROLE_KNOWN && f->type == INPUT_REAL && f->family->needs_rows) {
            FeatureLabel label = feature_label(f);
            add_step_input(fit, "known_over_window@", label.text);
            add_step_input(fit, "known_since_season@", label.text);
            taken++;
        }
    }
}

bool resolve_features(Job *job, Fit *fit, const Bars *bars, Error *error) {
    const BarColumn *target = &bars->columns[0];
    if (target->text_count > target->number_count) {
        return error_input(error,
                           "the target %s holds text such as \"%.40s\", not numbers; choose "
                           "another column, or convert it with data.query",
                           target->name, target->texts.items[0]);
    }
    choose_recipe(fit, job);
    drop_idle_defaults(fit, job, bars);
    for (int i = 0; i < fit->feature_count; i++) {
        Feature *f = &fit->features[i];
        if (!settle_type(f, bars, error)) {
            return false;
        }
        if (f->family->settle) {
            f->family->settle(f, bars, fit);
        }
    }
    if (job->target.anchor && recipe_has(&fit->recipe, INGREDIENT_WIDTH)) {
        add_step_inputs(fit);
    }
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (!write_inputs(job, fit, role, error)) {
            return false;
        }
    }
    return true;
}
