#include "data/resolve.h"

#include "base/log.h"
#include "base/macros.h"
#include "data/inputs/families.h"
#include "data/target/kinds.h"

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
    if (is_close && kind->relative && !table_filled_column(&adjusted, table, "adj_close", error)) {
        return false;
    }
    return set_default(job, "target.adjusted", adjusted, error);
}

static const InputFamily *family_of(const char *name, const Job *job, const SourceTable *table) {
    if (job->data.symbol && strcasecmp(name, job->data.symbol) == 0) {
        return &input_symbol;
    }
    const InputFamily *family = input_family_named(name);
    return family && family->built_in && !table_column(table, name) ? family : &input_column;
}

static bool add(Fit *fit, Role role, const InputFamily *family, Input input, Error *error) {
    Feature *f = fit_add_feature(fit, error);
    if (f) {
        *f = (Feature){.role = role,
                       .family = family,
                       .type = input.type ? input.type : family->type,
                       .transform = input.transform};
        snprintf(f->name, sizeof f->name, "%s", input.column ? input.column : family->name);
    }
    return f != NULL;
}

static bool add_returns(Fit *fit, const SourceTable *table, Error *error) {
    Input price = {.type = INPUT_REAL, .transform = TRANSFORM_RETURN};
    if (!table_filled_column(&price.column, table, "adj_close", error) ||
        (!price.column && !table_filled_column(&price.column, table, "close", error))) {
        return false;
    }
    return !price.column || add(fit, ROLE_OBSERVED, &input_column, price, error);
}

static bool add_defaults(Fit *fit, Role role, const Job *job, const SourceTable *table,
                         Error *error) {
    if (role == ROLE_OBSERVED && target_kind_of(job)->wants_returns &&
        !add_returns(fit, table, error)) {
        return false;
    }
    for (const InputFamily *const *family = input_families; *family; family++) {
        if ((*family)->defaults & BIT(role) && !add(fit, role, *family, (Input){0}, error)) {
            return false;
        }
    }
    return true;
}

static bool check_input(const Input *input, Role role, const InputFamily *family, Error *error) {
    const char *name = input->column;
    if (strlen(name) >= sizeof(((Feature *)NULL)->name)) {
        return error_input(error, "the name %.40s... is too long; rename it in data.query", name);
    }
    if (family->observed_only && role != ROLE_OBSERVED) {
        return error_input(error, "%s is only known up to the origin; move it to observed",
                           family->name);
    }
    bool mistyped = family->fixed_type && input->type && input->type != family->type;
    return !family->built_in || (input->transform == TRANSFORM_NONE && !mistyped) ||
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

static bool add_listed(Fit *fit, Role role, const Job *job, const SourceTable *table,
                       Error *error) {
    const Inputs *inputs = &job->inputs[role];
    for (const Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        const InputFamily *family = family_of(input->column, job, table);
        if (!check_input(input, role, family, error) ||
            (role == ROLE_KNOWN && !check_known(input, job, error)) ||
            !add(fit, role, family, *input, error)) {
            return false;
        }
    }
    return true;
}

static bool add_target(Fit *fit, const Job *job, Error *error) {
    return add(fit, ROLE_OBSERVED, &input_target, (Input){0}, error) &&
           (!job->target.anchor || add(fit, ROLE_OBSERVED, &input_target_trend, (Input){0}, error));
}

bool resolve_columns(Job *job, Fit *fit, const SourceTable *table, Error *error) {
    if (!resolve_target(job, table, error)) {
        return false;
    }
    fit->baseline = target_kind_of(job)->baseline;
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (role == ROLE_OBSERVED && !add_target(fit, job, error)) {
            return false;
        }
        if (!(job->inputs[role].given ? add_listed : add_defaults)(fit, role, job, table, error)) {
            return false;
        }
        if (fit_count_role(fit, role) == 0 && !add(fit, role, &input_constant, (Input){0}, error)) {
            return false;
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
    return true;
}

static void drop_idle_defaults(Fit *fit, const Job *job, const Bars *bars) {
    int kept = 0;
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        if (job->inputs[f->role].given || !f->family->suits || f->family->suits(bars, fit)) {
            fit->features[kept++] = *f;
        }
    }
    fit->feature_count = kept;
}

static bool settle_type(Feature *f, const Bars *bars, Error *error) {
    if (f->family->type != INPUT_AUTO) {
        return true;
    }
    const Column *column = &bars->columns[bars_find(bars, f->name, f->role == ROLE_KNOWN)];
    bool is_text = column->text_count > column->number_count ||
                   (column->number_count == 0 && column->texts.count > 0);
    if (is_text && (f->type == INPUT_REAL || f->transform != TRANSFORM_NONE)) {
        return error_input(error,
                           "the column %s holds text such as \"%.40s\", not numbers; make it "
                           "a category, or convert it with data.query",
                           f->name, column->texts.items[0]);
    }
    f->type = f->type ? f->type : is_text ? INPUT_CATEGORY : INPUT_REAL;
    return true;
}

static bool write_inputs(Job *job, const Fit *fit, Role role, Error *error) {
    json_t *list = json_array();
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        if (f->role == role && !f->family->implicit) {
            json_push(&list, json_pack("{so ss ss}", "column", json_text(f->name), "type",
                                       input_type_names[f->type], "transform",
                                       transform_names[f->transform]));
        }
    }
    return job_replace_key(job, role_names[role], list, error);
}

bool resolve_features(Job *job, Fit *fit, const Bars *bars, Error *error) {
    const Column *target = &bars->columns[0];
    if (target->text_count > target->number_count) {
        return error_input(error,
                           "the target %s holds text such as \"%.40s\", not numbers; choose "
                           "another column, or convert it with data.query",
                           target->name, target->texts.items[0]);
    }
    drop_idle_defaults(fit, job, bars);
    for (int i = 0; i < fit->feature_count; i++) {
        if (!settle_type(&fit->features[i], bars, error)) {
            return false;
        }
    }
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (!write_inputs(job, fit, role, error)) {
            return false;
        }
    }
    return true;
}
