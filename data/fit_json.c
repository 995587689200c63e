#include "data/fit_json.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/baseline/baselines.h"
#include "data/inputs/families.h"

enum { MAX_STORED_FEATURES = 1024 };

static int64_t coefficient_count(const Fit *fit) {
    return (int64_t)fit->horizon * fit->baseline->coefficients;
}

static json_t *feature_to_json(const Feature *f) {
    json_t *vocabulary = json_array();
    for (int i = 0; i < f->vocabulary.count; i++) {
        json_push(&vocabulary, json_text(f->vocabulary.items[i]));
    }
    json_t *json =
        json_pack("{so ss ss ss ss so}", "name", json_text(f->name), "role", role_names[f->role],
                  "source", f->family->name, "type", input_type_names[f->type], "transform",
                  transform_names[f->transform], "vocabulary", vocabulary);
    if (*f->symbol) {
        json_put(&json, "shared",
                 json_pack("{so si sI sI}", "symbol", json_text(f->symbol), "lag", f->lag, "delay",
                           (json_int_t)f->delay, "gap_limit", (json_int_t)f->gap_limit));
    }
    return json;
}

static int profile_size(const Fit *fit) {
    return interval_is_intraday(fit->interval) ? SLOT_COUNT : 0;
}

static json_t *symbol_to_json(const Fit *fit, const SymbolFit *s, const char *name) {
    return json_pack("{so sI s[ff] sf so so so so sb}", "symbol", json_text(name), "gap_limit",
                     (json_int_t)s->gap_limit, "level", s->level.mean, s->level.deviation, "change",
                     s->change, "profile", json_figures(s->profile, profile_size(fit)),
                     "regressions", json_figures(s->coefficients, coefficient_count(fit)),
                     "scalers", json_figures((double *)s->scalers, 2 * (int64_t)fit->feature_count),
                     "garch", json_figures((const double *)&s->garch, 4), "never_negative",
                     s->never_negative);
}

static int64_t weight_count(const Fit *fit) {
    return 2 * (int64_t)fit->horizon * (fit->regression.terms + 1);
}

static json_t *regression_to_json(const Fit *fit) {
    const Regression *r = &fit->regression;
    int64_t quantiles = (int64_t)fit->horizon * fit->quantile_count;
    if (!r->weights) {
        return json_null();
    }
    return json_pack("{so sI si si so so so}", "tails",
                     json_figures(r->tails, TAIL_COUNT * quantiles), "windows",
                     (json_int_t)r->windows, "terms", r->terms, "returns", r->returns, "weights",
                     json_figures(r->weights, weight_count(fit)), "quantiles",
                     json_figures(r->quantiles, quantiles), "garch_quantiles",
                     json_figures(r->garch_quantiles, quantiles));
}

static json_t *holidays_to_json(const Fit *fit) {
    json_t *list = json_array();
    for (int64_t i = 0; i < fit->holiday_count; i++) {
        json_push(&list, json_string(time_format(fit->holidays[i], true).text));
    }
    return list;
}

json_t *fit_to_json(const Fit *fit) {
    json_t *features = json_array();
    json_t *symbols = json_array();
    int64_t quantiles = (int64_t)fit->horizon * fit->quantile_count;
    for (int i = 0; i < fit->feature_count; i++) {
        json_push(&features, feature_to_json(&fit->features[i]));
    }
    for (int i = 0; i < fit->symbols.count; i++) {
        json_push(&symbols, symbol_to_json(fit, &fit->by_symbol[i], fit->symbols.items[i]));
    }
    return json_pack("{so ss sf sb s{si si sf} so sI sb so so so so so}", "holidays",
                     holidays_to_json(fit), "baseline", fit->baseline->id, "memory", fit->memory,
                     "screened", fit->screened, "rhythm", "season", fit->rhythm.season,
                     "long_season", fit->rhythm.long_season, "per_year", fit->rhythm.per_year,
                     "regression", regression_to_json(fit), "interval", (json_int_t)fit->interval,
                     "dates_only", fit->dates_only, "features", features, "symbols", symbols,
                     "pooled", symbol_to_json(fit, &fit->pooled, NULL), "baseline_quantiles",
                     json_figures(fit->baseline_quantiles, quantiles), "naive_quantiles",
                     json_figures(fit->naive_quantiles, quantiles));
}

static bool feature_from_json(Feature *f, const json_t *json, Role least, Error *error) {
    int role = settings_choose(role_names, json_text_at(json, "role", NULL));
    const InputFamily *family = input_family_named(json_text_at(json, "source", ""));
    int type = settings_choose(input_type_names, json_text_at(json, "type", NULL));
    int transform = settings_choose(transform_names, json_text_at(json, "transform", NULL));
    bool ok = role >= (int)least && family && type > INPUT_AUTO && transform >= 0;
    *f = (Feature){.role = role, .family = family, .type = type, .transform = transform};
    snprintf(f->name, sizeof f->name, "%s", json_text_at(json, "name", ""));
    snprintf(f->symbol, sizeof f->symbol, "%s", json_text_at(json, "shared.symbol", ""));
    f->lag = (int)CLAMP(json_integer_at(json, "shared.lag"), 0, MAX_LAG);
    f->delay = CLAMP(json_integer_at(json, "shared.delay"), 0, TIME_MAX);
    f->gap_limit = CLAMP(json_integer_at(json, "shared.gap_limit"), 0, TIME_MAX);
    const json_t *vocabulary = json_at(json, "vocabulary");
    for (size_t i = 0; ok && i < json_array_size(vocabulary); i++) {
        const char *text = json_string_value(json_array_get(vocabulary, i));
        ok = text && names_add(&f->vocabulary, text, error) == (int)i;
    }
    return ok;
}

static bool symbol_from_json(SymbolFit *s, const Fit *fit, const json_t *json) {
    s->gap_limit = json_integer_at(json, "gap_limit");
    s->change = json_figure_at(json, "change");
    s->never_negative = json_is_true(json_at(json, "never_negative"));
    return s->gap_limit > 0 && json_figures_read((double *)&s->garch, 4, json_at(json, "garch")) &&
           s->gap_limit < TIME_MAX && s->change > 0 &&
           json_figures_read((double *)&s->level, 2, json_at(json, "level")) &&
           json_figures_read(s->profile, profile_size(fit), json_at(json, "profile")) &&
           json_figures_read(s->coefficients, coefficient_count(fit),
                             json_at(json, "regressions")) &&
           json_figures_read((double *)s->scalers, 2 * (int64_t)fit->feature_count,
                             json_at(json, "scalers"));
}

static bool read_features(Fit *fit, const json_t *features, Error *error) {
    for (size_t i = 0; i < json_array_size(features); i++) {
        Feature *f = i < MAX_STORED_FEATURES ? fit_add_feature(fit, error) : NULL;
        if (!f || !feature_from_json(f, json_array_get(features, i), i ? f[-1].role : 0, error)) {
            return false;
        }
    }
    return true;
}

static bool read_symbols(Fit *fit, const json_t *symbols, Error *error) {
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const json_t *symbol = json_array_get(symbols, i);
        SymbolFit *own = fit_add_symbol(fit, json_text_at(symbol, "symbol", ""), error);
        if (!own || fit->symbols.count != (int)i + 1 || !symbol_from_json(own, fit, symbol)) {
            return false;
        }
    }
    return true;
}

static bool read_regression(Fit *fit, const json_t *json, Error *error) {
    Regression *r = &fit->regression;
    int64_t quantiles = (int64_t)fit->horizon * fit->quantile_count;
    if (json_is_null(json)) {
        return true;
    }
    r->windows = json_integer_at(json, "windows");
    r->terms = (int)CLAMP(json_integer_at(json, "terms"), 0, MAX_STORED_FEATURES);
    r->returns = (int)CLAMP(json_integer_at(json, "returns"), -1, fit->feature_count - 1);
    if (!MEMORY_NEW(r->weights, weight_count(fit), error) ||
        !MEMORY_NEW(r->quantiles, quantiles, error) ||
        !MEMORY_NEW(r->tails, TAIL_COUNT * quantiles, error) ||
        !MEMORY_NEW(r->garch_quantiles, quantiles, error)) {
        return false;
    }
    return json_figures_read(r->tails, TAIL_COUNT * quantiles, json_at(json, "tails")) &&
           json_figures_read(r->weights, weight_count(fit), json_at(json, "weights")) &&
           json_figures_read(r->quantiles, quantiles, json_at(json, "quantiles")) &&
           json_figures_read(r->garch_quantiles, quantiles, json_at(json, "garch_quantiles"));
}

static bool read_holidays(Fit *fit, const json_t *list, Error *error) {
    bool ok = MEMORY_NEW(fit->holidays, (int64_t)json_array_size(list), error);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        ok = text && time_parse(&fit->holidays[fit->holiday_count++], NULL, text);
    }
    return ok;
}

static bool read_parts(Fit *fit, const json_t *json, const Job *job, Error *error) {
    int64_t quantiles = (int64_t)job->horizon * job->quantiles.count;
    fit->baseline = baseline_with_id(json_text_at(json, "baseline", ""));
    fit->interval = json_integer_at(json, "interval");
    fit->dates_only = json_is_true(json_at(json, "dates_only"));
    fit->memory = json_number_value(json_at(json, "memory"));
    fit->screened = json_is_true(json_at(json, "screened"));
    fit->rhythm = (Rhythm){
        .season = (int)CLAMP(json_integer_at(json, "rhythm.season"), 0, INT32_MAX),
        .long_season = (int)CLAMP(json_integer_at(json, "rhythm.long_season"), 0, INT32_MAX),
        .per_year = json_figure_at(json, "rhythm.per_year")};
    if (!fit->baseline || isnan(fit->rhythm.per_year) || fit->interval <= 0 ||
        fit->interval >= TIME_MAX / MAX_HORIZON) {
        return false;
    }
    if (!read_holidays(fit, json_at(json, "holidays"), error) ||
        !read_features(fit, json_at(json, "features"), error) ||
        !fit_allocate(fit, job->horizon, job->quantiles.count, error) ||
        !read_regression(fit, json_at(json, "regression"), error) ||
        !read_symbols(fit, json_at(json, "symbols"), error)) {
        return false;
    }
    return symbol_from_json(&fit->pooled, fit, json_at(json, "pooled")) &&
           json_figures_read(fit->baseline_quantiles, quantiles,
                             json_at(json, "baseline_quantiles")) &&
           json_figures_read(fit->naive_quantiles, quantiles, json_at(json, "naive_quantiles"));
}

bool fit_from_json(Fit *fit, const json_t *json, const Job *job, Error *error) {
    *fit = (Fit){0};
    error_input(error, "its scalers and baseline do not match its job"); /* unless memory fails */
    return read_parts(fit, json, job, error);
}
