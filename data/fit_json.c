#include "data/fit_json.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "base/macros.h"
#include "data/columns/columns.h"
#include "data/columns/term.h"
#include "data/inputs/families.h"

enum { MAX_STORED_FEATURES = 1024 };

#define INGREDIENT_KEY(name, key) key,
static const char *const ingredient_keys[] = {INGREDIENTS(INGREDIENT_KEY)};
static const char *const lag_names[] = {"untested", "same_bar", "lagged", NULL};

static json_t *holidays_to_json(Holidays holidays) {
    json_t *list = json_array();
    for (int64_t i = 0; i < holidays.count; i++) {
        json_push(&list, json_string(time_format(holidays.days[i], true).text));
    }
    return list;
}

static bool holidays_from_json(Holidays *holidays, const json_t *list) {
    holidays->days = g_new(Time, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (!text || !time_parse(&holidays->days[holidays->count++], NULL, text)) {
            return false;
        }
    }
    return true;
}

static json_t *feature_to_json(const Feature *f) {
    json_t *json =
        json_pack("{so ss ss ss ss so}", "name", json_text(f->name), "role", role_names[f->role],
                  "source", f->family->name, "type", input_type_names[f->type], "transform",
                  transform_names[f->transform], "vocabulary", names_to_json(&f->vocabulary));
    if (*f->table) {
        json_put(&json, "table", json_text(f->table));
    }
    if (*f->symbol) {
        json_put(&json, "shared",
                 json_pack("{so si sI sI}", "symbol", json_text(f->symbol), "lag", f->lag, "delay",
                           (json_int_t)f->delay, "gap_limit", (json_int_t)f->gap_limit));
    }
    return json;
}

static bool feature_from_json(Feature *f, const json_t *json, Role least) {
    int role = settings_choose(role_names, json_text_at(json, "role", NULL));
    const InputFamily *family = input_family_named(json_text_at(json, "source", ""));
    int type = settings_choose(input_type_names, json_text_at(json, "type", NULL));
    int transform = settings_choose(transform_names, json_text_at(json, "transform", NULL));
    if (role < (int)least || !family || type <= INPUT_AUTO || transform < 0) {
        return false;
    }
    *f = (Feature){.role = role, .family = family, .type = type, .transform = transform};
    g_strlcpy(f->name, json_text_at(json, "name", ""), sizeof f->name);
    g_strlcpy(f->table, json_text_at(json, "table", ""), sizeof f->table);
    g_strlcpy(f->symbol, json_text_at(json, "shared.symbol", ""), sizeof f->symbol);
    f->lag = (int)CLAMP(json_integer_at(json, "shared.lag"), 0, MAX_LAG);
    f->delay = CLAMP(json_integer_at(json, "shared.delay"), 0, TIME_MAX);
    f->gap_limit = CLAMP(json_integer_at(json, "shared.gap_limit"), 0, TIME_MAX);
    return names_from_json(&f->vocabulary, json_at(json, "vocabulary"));
}

static int slot_count(const Fit *fit) {
    return interval_is_intraday(fit->interval) ? SLOT_COUNT : 0;
}

static json_t *symbol_to_json(const Fit *fit, const SymbolFit *s, const char *name) {
    json_t *json = json_pack("{so}", "symbol", json_text(name));
    json_put(&json, "first_bar", json_integer(s->first_bar));
    json_put(&json, "gap_limit", json_integer(s->gap_limit));
    json_put(&json, "rhythm",
             json_pack("{si si sf}", "season", s->rhythm.season, "long_season",
                       s->rhythm.long_season, "per_year", s->rhythm.per_year));
    json_put(&json, "keeps_utc", json_boolean(s->keeps_utc));
    json_put(&json, "holidays", holidays_to_json(s->holidays));
    json_put(&json, "market", json_string(lag_names[s->market_lag]));
    json_put(&json, "basket", json_sprintf("%" PRIx64, s->basket));
    json_put(&json, "level", json_pack("[ff]", s->level.mean, s->level.deviation));
    json_put(&json, "change", json_real(s->change));
    json_put(&json, "window", json_real(s->window));
    json_put(&json, "never_negative", json_boolean(s->never_negative));
    json_put(&json, "profile", json_figures(s->profile, slot_count(fit)));
    json_put(&json, "scalers", json_figures((double *)s->scalers, 2 * (int64_t)fit->feature_count));
    return json;
}

static bool symbol_from_json(SymbolFit *s, const Fit *fit, const json_t *json) {
    int lag = settings_choose(lag_names, json_text_at(json, "market", NULL));
    s->first_bar = json_integer_at(json, "first_bar");
    s->gap_limit = json_integer_at(json, "gap_limit");
    s->rhythm = (Rhythm){.season = (int)CLAMP(json_integer_at(json, "rhythm.season"), 0, INT32_MAX),
                         .long_season =
                             (int)CLAMP(json_integer_at(json, "rhythm.long_season"), 0, INT32_MAX),
                         .per_year = json_figure_at(json, "rhythm.per_year")};
    s->keeps_utc = json_is_true(json_at(json, "keeps_utc"));
    s->market_lag = MAX(lag, MARKET_UNTESTED);
    s->basket = g_ascii_strtoull(json_text_at(json, "basket", ""), NULL, 16);
    s->change = json_figure_at(json, "change");
    s->window = json_number_value(json_at(json, "window"));
    s->never_negative = json_is_true(json_at(json, "never_negative"));
    if (s->gap_limit <= 0 || s->gap_limit >= TIME_MAX || !(s->change > 0) ||
        isnan(s->rhythm.per_year)) {
        return false;
    }
    return holidays_from_json(&s->holidays, json_at(json, "holidays")) &&
           json_figures_read((double *)&s->level, 2, json_at(json, "level")) &&
           json_figures_read(s->profile, slot_count(fit), json_at(json, "profile")) &&
           json_figures_read((double *)s->scalers, 2 * (int64_t)fit->feature_count,
                             json_at(json, "scalers"));
}

static json_t *recipe_to_json(const Fit *fit) {
    json_t *json = json_pack("{sb}", "season_scales", fit->recipe.season_scales);
    for (Ingredient i = 0; i < INGREDIENT_COUNT; i++) {
        if (recipe_has(&fit->recipe, i)) {
            json_put(&json, ingredient_keys[i],
                     json_text(term_name(&fit->recipe.ingredients[i], fit).text));
        }
    }
    return json;
}

static bool recipe_from_json(Fit *fit, const json_t *json) {
    fit->recipe.season_scales = json_is_true(json_at(json, "season_scales"));
    for (Ingredient i = 0; i < INGREDIENT_COUNT; i++) {
        const char *name = json_text_at(json, ingredient_keys[i], NULL);
        Term *term = &fit->recipe.ingredients[i];
        if (name && (!term_parse(term, name, all_columns, fit) ||
                     (term->column->reads_input && term->input < 0))) {
            return false;
        }
    }
    return recipe_has(&fit->recipe, INGREDIENT_UNIT) &&
           recipe_has(&fit->recipe, INGREDIENT_MIDDLE) ==
               recipe_has(&fit->recipe, INGREDIENT_WIDTH);
}

static json_t *events_to_json(const Fit *fit) {
    json_t *list = json_array();
    for (const Event *e = fit->events; e < fit->events + fit->event_count; e++) {
        json_push(&list, json_pack("{si sf so}", "feature", e->input, "value", e->value, "effects",
                                   json_figures(e->effects, MAX(slot_count(fit), 1))));
    }
    return list;
}

static bool events_from_json(Fit *fit, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list) && i < MAX_EVENTS; i++) {
        const json_t *json = json_array_get(list, i);
        Event *e = &fit->events[fit->event_count++];
        int64_t input = json_integer_at(json, "feature");
        if (input < 0 || input >= fit->feature_count || fit->features[input].role != ROLE_KNOWN ||
            !json_figures_read(e->effects, MAX(slot_count(fit), 1), json_at(json, "effects"))) {
            return false;
        }
        e->input = (int)input;
        e->value = (float)json_figure_at(json, "value");
    }
    return true;
}

json_t *fit_to_json(const Fit *fit) {
    json_t *features = json_array();
    json_t *symbols = json_array();
    for (int i = 0; i < fit->feature_count; i++) {
        json_push(&features, feature_to_json(&fit->features[i]));
    }
    for (int i = 0; i < fit->symbols.count; i++) {
        json_push(&symbols, symbol_to_json(fit, &fit->by_symbol[i], fit->symbols.items[i]));
    }
    json_t *json = json_pack("{so}", "recipe", recipe_to_json(fit));
    json_put(&json, "interval", json_integer(fit->interval));
    json_put(&json, "dates_only", json_boolean(fit->dates_only));
    json_put(&json, "trains_on_every_bar", json_boolean(fit->trains_on_every_bar));
    json_put(&json, "unchanged_share", json_figure(fit->unchanged_share));
    json_put(&json, "holidays", holidays_to_json(fit->holidays));
    json_put(&json, "features", features);
    json_put(&json, "events", events_to_json(fit));
    json_put(&json, "symbols", symbols);
    json_put(&json, "pooled", symbol_to_json(fit, &fit->pooled, NULL));
    json_put(&json, "vetted", names_to_json(&fit->vetted));
    return json;
}

static bool features_from_json(Fit *fit, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        Role least = i > 0 ? fit->features[i - 1].role : ROLE_STATIC;
        if (i == MAX_STORED_FEATURES ||
            !feature_from_json(fit_add_feature(fit), json_array_get(list, i), least)) {
            return false;
        }
    }
    fit_allocate(fit);
    return true;
}

static bool symbols_from_json(Fit *fit, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *symbol = json_array_get(list, i);
        SymbolFit *own = fit_add_symbol(fit, json_text_at(symbol, "symbol", ""));
        if (fit->symbols.count != (int)i + 1 || !symbol_from_json(own, fit, symbol)) {
            return false;
        }
    }
    return true;
}

bool fit_from_json(Fit *fit, const json_t *json) {
    *fit = (Fit){.interval = json_integer_at(json, "interval"),
                 .dates_only = json_is_true(json_at(json, "dates_only")),
                 .trains_on_every_bar = json_is_true(json_at(json, "trains_on_every_bar")),
                 .unchanged_share = json_figure_at(json, "unchanged_share")};
    if (fit->interval <= 0 || fit->interval >= TIME_MAX / MAX_HORIZON) {
        return false;
    }
    return holidays_from_json(&fit->holidays, json_at(json, "holidays")) &&
           features_from_json(fit, json_at(json, "features")) &&
           recipe_from_json(fit, json_at(json, "recipe")) &&
           events_from_json(fit, json_at(json, "events")) &&
           symbols_from_json(fit, json_at(json, "symbols")) &&
           symbol_from_json(&fit->pooled, fit, json_at(json, "pooled")) &&
           names_from_json(&fit->vetted, json_at(json, "vetted"));
}
