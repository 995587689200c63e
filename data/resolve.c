#include "data/resolve.h"

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"

static bool set_default(Job *job, const char *key, const char *value, Error *error) {
    return !value || json_is_string(json_at(job->document, key)) ||
           job_set(job, key, json_string(value), error);
}

bool resolve_columns(Job *job, const SourceTable *table, Error *error) {
    if (!set_default(job, "data.symbol", table_column(table, "symbol"), error) ||
        !set_default(job, "target.column", job->target.kind == TARGET_VOLATILITY ? NULL : "close",
                     error)) {
        return false;
    }
    if (job->target.kind == TARGET_VOLATILITY && job->target.column &&
        strcasecmp(job->target.column, "close") == 0) {
        log_warning("close is taken to be a volatility; for the price's, remove target.column");
    }
    bool is_close =
        job->target.kind == TARGET_PRICE && strcasecmp(job->target.column, "close") == 0;
    const char *adjusted = NULL;
    return !is_close || (table_filled_column(&adjusted, table, "adj_close", error) &&
                         set_default(job, "target.adjusted", adjusted, error));
}

static FeatureSource source_of(const char *name, const Job *job, const SourceTable *table) {
    if (job->data.symbol && strcasecmp(name, job->data.symbol) == 0) {
        return SOURCE_SYMBOL;
    }
    int builtin = settings_choose(feature_source_names + SOURCE_SYMBOL, name);
    return builtin < 0 || table_column(table, name) ? SOURCE_COLUMN : SOURCE_SYMBOL + builtin;
}

static void add(Fit *fit, Role role, FeatureSource source, Input input) {
    Feature *f = &fit->features[fit->feature_count++];
    *f =
        (Feature){.role = role, .source = source, .type = input.type, .transform = input.transform};
    snprintf(f->name, sizeof f->name, "%s",
             input.column ? input.column : feature_source_names[source]);
}

/* `price` is the column whose returns help to forecast a volatility, or NULL. */
static void add_defaults(Fit *fit, Role role, const char *price) {
    if (role == ROLE_STATIC) {
        add(fit, role, SOURCE_SYMBOL, (Input){0});
    } else if (role == ROLE_KNOWN) {
        add(fit, role, SOURCE_DAY_OF_WEEK, (Input){0});
        add(fit, role, SOURCE_HOUR, (Input){0});
    } else {
        if (price) {
            add(fit, role, SOURCE_COLUMN, (Input){price, INPUT_REAL, TRANSFORM_RETURN});
        }
        add(fit, role, SOURCE_MARKET, (Input){0});
    }
}

static bool check_input(const Input *input, Role role, FeatureSource source, Error *error) {
    const char *name = input->column;
    if (strlen(name) >= sizeof(((Feature *)NULL)->name)) {
        return error_input(error, "the name %.40s... is too long; rename it in data.query", name);
    }
    if (source == SOURCE_MARKET && role != ROLE_OBSERVED) {
        return error_input(error, "market is only known up to the origin; move it to observed");
    }
    bool typed =
        (source == SOURCE_SYMBOL && input->type == INPUT_REAL) ||
        ((source == SOURCE_MARKET || source == SOURCE_TIME_INDEX) && input->type == INPUT_CATEGORY);
    return source == SOURCE_COLUMN || (input->transform == TRANSFORM_NONE && !typed) ||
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

bool resolve_features(Fit *fit, const Job *job, const SourceTable *table, Error *error) {
    const char *price = NULL;
    if (!MEMORY_NEW(fit->features, MAX_FEATURES, error) ||
        (job->target.kind == TARGET_VOLATILITY &&
         !(table_filled_column(&price, table, "adj_close", error) &&
           (price || table_filled_column(&price, table, "close", error))))) {
        return false;
    }
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const Inputs *inputs = &job->inputs[role];
        if (role == ROLE_OBSERVED) {
            add(fit, role, SOURCE_TARGET, (Input){0});
        }
        if (role == ROLE_OBSERVED && job->target.anchor) {
            add(fit, role, SOURCE_TARGET_TREND, (Input){0});
        }
        if (!inputs->given) {
            add_defaults(fit, role, price);
        }
        for (const Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
            FeatureSource source = source_of(input->column, job, table);
            if (!check_input(input, role, source, error) ||
                (role == ROLE_KNOWN && !check_known(input, job, error))) {
                return false;
            }
            add(fit, role, source, *input);
        }
        if (fit_count_role(fit, role) == 0) {
            add(fit, role, SOURCE_CONSTANT, (Input){0});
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

bool resolve_reading(Bars *bars, Fit *fit, const Job *job, const SourceTable *table, Error *error) {
    bool ok = table_require(table, job->data.time, "data.time", error) &&
              (!job->data.symbol || table_require(table, job->data.symbol, "data.symbol", error)) &&
              want_target(bars, job, table, error);
    for (Feature *f = fit->features; ok && f < fit->features + fit->feature_count; f++) {
        if (f->source == SOURCE_COLUMN) {
            f->column = bars_want(bars, f->name, f->role == ROLE_KNOWN);
            ok = table_require(table, f->name, role_names[f->role], error);
        }
    }
    return ok;
}

static bool is_idle_default(const Feature *f, const Job *job, const Fit *fit, const Bars *bars) {
    return !job->inputs[f->role].given &&
           ((f->source == SOURCE_MARKET && bars->symbols.count < 2) ||
            (f->source == SOURCE_HOUR && !interval_is_intraday(fit->interval)));
}

static bool settle_type(Feature *f, const Bars *bars, Error *error) {
    if (f->source != SOURCE_COLUMN) {
        bool counts = f->source == SOURCE_CONSTANT || f->source == SOURCE_SYMBOL ||
                      (f->source >= SOURCE_DAY_OF_WEEK && f->source != SOURCE_TIME_INDEX);
        f->type = f->type ? f->type : counts ? INPUT_CATEGORY : INPUT_REAL;
        return true;
    }
    const Column *column = &bars->columns[f->column];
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
        if (f->role == role && (f->source == SOURCE_COLUMN || f->source >= SOURCE_SYMBOL)) {
            json_push(&list, json_pack("{so ss ss}", "column", json_text(f->name), "type",
                                       input_type_names[f->type], "transform",
                                       transform_names[f->transform]));
        }
    }
    return job_set(job, role_names[role], list, error);
}

bool resolve_settle(Fit *fit, Job *job, const Bars *bars, Error *error) {
    const Column *target = &bars->columns[0];
    if (target->text_count > target->number_count) {
        return error_input(error,
                           "the target %s holds text such as \"%.40s\", not numbers; choose "
                           "another column, or convert it with data.query",
                           target->name, target->texts.items[0]);
    }
    int kept = 0;
    for (int i = 0; i < fit->feature_count; i++) {
        if (!is_idle_default(&fit->features[i], job, fit, bars)) {
            fit->features[kept++] = fit->features[i];
        }
    }
    fit->feature_count = kept;
    bool ok = true;
    for (int i = 0; ok && i < kept; i++) {
        ok = settle_type(&fit->features[i], bars, error);
    }
    for (Role role = 0; ok && role < ROLE_COUNT; role++) {
        ok = write_inputs(job, fit, role, error);
    }
    return ok;
}
