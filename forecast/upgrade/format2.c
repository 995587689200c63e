/* Format 2 kept its recipe in the code, and its regression's weights in an order that had no names.
 * This writes both out, and moves each forecaster's figures from `fit` to `members`. */
#include <glib.h>
#include <inttypes.h>

#include "base/json.h"
#include "data/baskets.h"
#include "forecast/upgrade/steps.h"

enum { MOST_INPUTS = 12, MOST_OUTPUTS = 100000 };
enum { TAILS_OF_REGRESSION, TAILS_OF_BASELINE, TAILS_OF_GARCH };

typedef struct Old {
    json_t *job, *fit, *regression; /* the last is NULL in a model that was of format 1 */
    const char *baseline;
    bool is_price, is_realized, is_value, is_har; /* by the baseline */
    bool has_anchor, has_market, has_candles;
    size_t horizon, outputs;
} Old;

static bool has_source(const Old *old, const char *prefix) {
    size_t i = 0;
    json_t *feature = NULL;
    json_array_foreach(json_at(old->fit, "features"), i, feature) {
        if (g_str_has_prefix(json_text_at(feature, "source", ""), prefix)) {
            return true;
        }
    }
    return false;
}

/* "PREFIX@LABEL" */
static json_t *term_of_input(const char *prefix, const json_t *feature) {
    const char *transform = json_text_at(feature, "transform", "none");
    const char *symbol = json_text_at(feature, "shared.symbol", "");
    int lag = (int)json_integer_at(feature, "shared.lag");
    g_autofree char *back = lag ? g_strdup_printf("[-%d]", lag) : g_strdup("");
    g_autofree char *name =
        g_strconcat(symbol, *symbol ? "." : "", json_text_at(feature, "name", ""), back, NULL);
    return strcmp(transform, "none") == 0 ? json_sprintf("%s@%s", prefix, name)
                                          : json_sprintf("%s@%s(%s)", prefix, transform, name);
}

static json_t *recipe_of_logarithm(const Old *old) {
    json_t *recipe =
        json_pack("{ss ss ss ss ss ss}", "unit", "training_change", "move", "month_in_units",
                  "trend", "slow_trend", "volatility", "adjusted_level", "seasonal",
                  "adjusted_level", "guess", old->regression ? "seasonal_base" : "level");
    const json_t *returns = json_at(old->regression, "returns");
    if (returns && json_integer_value(returns) >= 0) {
        json_t *features = json_at(old->fit, "features");
        json_put(
            &recipe, "returns",
            term_of_input("input", json_array_get(features, (size_t)json_integer_value(returns))));
    } else if (old->has_candles) {
        json_put(&recipe, "returns", json_string("close_return"));
    }
    return recipe;
}

static json_t *recipe_of(const Old *old) {
    json_t *recipe = NULL;
    if (old->is_price || old->is_realized) {
        recipe = json_pack("{sb ss ss ss ss ss ss ss}", "season_scales", true, "unit",
                           "ewma_volatility", "slow_unit", "slow_volatility", "move",
                           "return_in_units", "trend", "unit_trend", "returns", "change",
                           "volatility", "range_volatility", "seasonal", "range_volatility");
        if (old->is_realized) {
            json_put(&recipe, "guess", json_string("annual_base"));
        }
        return recipe;
    }
    recipe = old->is_har
                 ? recipe_of_logarithm(old)
                 : json_pack("{ss ss ss ss ss ss ss ss ss}", "unit", "recent_change", "slow_unit",
                             "slow_change", "step_unit", "blended_change", "move", "month_in_units",
                             "trend", "unit_trend", "returns", "change", "volatility",
                             "return_volatility", "seasonal", "adjusted_level", "guess", "level");
    json_object_update_new(recipe, json_pack("{ss ss ss}", "week", "distance(5)", "month",
                                             "distance(22)", "half_year", "slow_distance"));
    if (!old->has_anchor) {
        json_put(&recipe, "move", json_string("standard_level"));
    }
    if (!old->regression) {
        json_object_del(recipe, "guess"); /* so that the regression's center is the baseline's */
    }
    return recipe;
}

static void add_terms(json_t *terms, const char *names) {
    g_auto(GStrv) list = g_strsplit(names, " ", 0);
    for (char **name = list; *name; name++) {
        json_array_append_new(terms, json_string(*name));
    }
}

static void add_input_terms(json_t *terms, const Old *old) {
    static const char *const half_lives[] = {"0.1", "3", "15", "90"};
    size_t i = 0;
    json_t *feature = NULL;
    int count = 0;
    json_array_foreach(json_at(old->fit, "features"), i, feature) {
        const char *source = json_text_at(feature, "source", "");
        bool is_shared = strcmp(source, "shared") == 0;
        bool is_linked = is_shared && old->has_market;
        if (count >= MOST_INPUTS || !(is_shared || strcmp(source, "column") == 0) ||
            strcmp(json_text_at(feature, "role", ""), "observed") != 0 ||
            strcmp(json_text_at(feature, "type", ""), "real") != 0 ||
            json_integer_at(old->regression, "returns") == (int64_t)i) {
            continue;
        }
        for (size_t k = 0; k < G_N_ELEMENTS(half_lives); k++) {
            for (int linked = 0; linked <= is_linked; linked++) {
                g_autofree char *prefix =
                    g_strdup_printf("input_change(%s)%s", half_lives[k], linked ? "*link" : "");
                json_array_append_new(terms, term_of_input(prefix, feature));
            }
        }
        count += 1 + is_linked;
    }
}

static json_t *terms_of(const Old *old) {
    json_t *terms = json_array();
    add_terms(terms,
              "volatility_excess volatility_excess(1) volatility_excess(3) "
              "volatility_excess(30) volatility_excess(120) shock shock(2) shock(8) shock(30)");
    if (old->has_market) {
        add_terms(terms, "market.volatility_excess market.volatility_excess(1) "
                         "market.volatility_excess(3) market.volatility_excess(30) "
                         "market.volatility_excess(120) market.shock market.shock(2) "
                         "market.shock(8) market.shock(30) shock*link shock(2)*link shock(8)*link "
                         "market.shock*link market.shock(2)*link market.shock(8)*link "
                         "market.volatility_excess*link market.volatility_excess(1)*link "
                         "market_link market_fall");
    }
    add_terms(terms, "fall variance_excess(2) variance_excess(60)");
    if (!old->is_har || !json_is_string(json_at(old->job, "target.column"))) {
        add_terms(terms, old->is_har ? "size_excess" : "size_excess slow_unit_ratio");
    }
    add_terms(terms, "volatility_of_volatility(10) volatility_of_volatility(100)");
    add_terms(terms, old->is_har ? "level_above_training" : "volatility_above_training");
    add_terms(terms, "volatility_rise slow_decline rise_times_slow trend_size trend_times_slow");
    if (old->has_candles) {
        add_terms(terms, "session_excess candle_variance_excess(1) candle_variance_excess(5) "
                         "candle_variance_excess(25) close_place close_extremity volume_excess "
                         "volume_trend");
    }
    if (old->is_value) {
        add_terms(terms, "level_distance(0.5) level_distance(1.5) level_distance(4) "
                         "level_distance(10) level_distance(30) level_distance(120)");
    }
    add_input_terms(terms, old);
    if (has_source(old, "day_of_week")) {
        add_terms(terms, "weekday(1) weekday(2) weekday(3) weekday(4) weekday(5) weekday(6) "
                         "weekday(7)");
    }
    add_terms(terms, old->is_price || old->is_realized ? "baseline_center garch_scale"
                                                       : "baseline_center baseline_scale");
    add_terms(terms, "season_change(1) season_change(3) season_change(20) long_season_change(4) "
                     "season_level(3) season_volatility(20)");
    return terms;
}

static json_t *zeros(size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, json_real(0));
    }
    return list;
}

/* The pooled symbol's list under `key`, and then each symbol's; each with `last` after it, if any.
 */
static json_t *parameters_of(const Old *old, const char *key, json_t *last) {
    json_t *symbols = json_at(old->fit, "symbols");
    json_t *all = json_array();
    for (size_t i = 0; key && i <= json_array_size(symbols); i++) {
        json_t *symbol = i == 0 ? json_at(old->fit, "pooled") : json_array_get(symbols, i - 1);
        json_array_extend(all, json_at(symbol, key));
        if (last) {
            json_array_append(all, last);
        }
    }
    return all;
}

/* Takes over `parameters`. Members that had no tails are never asked for them. */
static json_t *member_of(const Old *old, json_t *parameters, json_t *quantiles, int tails) {
    json_t *stored = json_at(old->regression, "tails");
    json_t *own = json_array();
    for (size_t i = 0; i < old->outputs; i++) {
        size_t at = (size_t)tails * old->outputs + i;
        json_array_append_new(own, json_real(json_number_value(json_array_get(stored, at))));
    }
    return json_pack("{so sO? so}", "parameters", parameters, "quantiles", quantiles, "tails", own);
}

/* Without a regression of its own, the model gets one of no terms, which is its baseline. */
static json_t *regression_of(const Old *old) {
    json_t *quantiles = old->regression ? json_at(old->regression, "quantiles")
                                        : json_at(old->fit, "baseline_quantiles");
    json_t *member = member_of(old, json_array(), quantiles, TAILS_OF_REGRESSION);
    json_t *state = old->regression ? json_pack("{so sO? sO?}", "terms", terms_of(old), "weights",
                                                json_at(old->regression, "weights"), "windows",
                                                json_at(old->regression, "windows"))
                                    : json_pack("{s[] so si}", "terms", "weights",
                                                zeros(2 * old->horizon), "windows", INT32_MAX);
    json_object_set_new(member, "state", state);
    return member;
}

static json_t *members_of(const Old *old) {
    json_t *fits = json_object();
    json_t *memory = old->is_value ? json_at(old->fit, "memory") : NULL;
    json_t *naive = json_at(old->fit, "naive_quantiles");
    json_put(&fits, old->baseline,
             member_of(old, parameters_of(old, old->is_price ? NULL : "regressions", memory),
                       json_at(old->fit, "baseline_quantiles"), TAILS_OF_BASELINE));
    json_put(&fits, "naive", member_of(old, json_array(), naive, TAILS_OF_BASELINE));
    json_put(&fits, "regression", regression_of(old));
    if (old->regression && (old->is_price || old->is_realized)) {
        json_put(&fits, old->is_price ? "garch" : "garch_volatility",
                 member_of(old, parameters_of(old, "garch", NULL),
                           json_at(old->regression, "garch_quantiles"), TAILS_OF_GARCH));
    }
    if (json_is_object(json_at(old->job, "risk"))) {
        json_put(&fits, "historical", json_pack("{s[]}", "parameters"));
    }
    const char *anchor = "regression";
    if (!old->has_anchor && (old->is_price || old->is_realized)) {
        anchor = old->baseline;
    } else if (!old->has_anchor) {
        anchor = "mean";
        json_put(&fits, anchor, member_of(old, json_array(), naive, TAILS_OF_BASELINE));
    }
    return json_pack("{ss ss so}", "baseline", old->baseline, "anchor", anchor, "fits", fits);
}

/* All symbols had one rhythm. Each had bars by the end of the training dates. */
static void upgrade_symbol(json_t *symbol, const Old *old, json_t *trained) {
    Job job = {.data.baskets = json_at(old->job, "data.baskets")};
    uint64_t basket = baskets_fingerprint(&job, json_text_at(symbol, "symbol", ""));
    json_object_set(symbol, "rhythm", json_at(old->fit, "rhythm"));
    json_object_set(symbol, "first_bar", trained);
    json_object_set_new(symbol, "basket", json_sprintf("%" PRIx64, basket));
}

/* "conformal" corrected the quantiles only if that helped; a finished model shows whether it did.
 */
static void upgrade_calibration(json_t *metadata) {
    size_t i = 0;
    json_t *correction = NULL;
    bool is_corrected = false;
    json_array_foreach(json_at(metadata, "correction"), i, correction) {
        is_corrected |= json_number_value(correction) != 0;
    }
    if (g_ascii_strcasecmp(json_text_at(metadata, "job.training.calibrate", ""), "conformal") ==
        0) {
        json_object_set_new(json_at(metadata, "job.training"), "calibrate",
                            json_string(is_corrected ? "always" : "never"));
    }
}

static Old read_old(json_t *metadata) {
    Old old = {.job = json_at(metadata, "job"), .fit = json_at(metadata, "fit")};
    if (json_is_object(json_at(old.fit, "regression"))) {
        old.regression = json_at(old.fit, "regression");
    }
    old.baseline = json_text_at(old.fit, "baseline", "");
    old.is_price = strcmp(old.baseline, "ewma") == 0;
    old.is_realized = strcmp(old.baseline, "har_realized") == 0;
    old.is_value = strcmp(old.baseline, "har_changes") == 0;
    old.is_har = strcmp(old.baseline, "har") == 0;
    old.has_anchor = json_is_true(json_at(old.job, "target.anchor"));
    old.has_market = has_source(&old, "market");
    old.has_candles = has_source(&old, "bar_");
    old.horizon = (size_t)CLAMP(json_integer_at(old.job, "horizon"), 0, MAX_HORIZON);
    old.outputs = MIN(old.horizon * json_array_size(json_at(old.job, "quantiles")), MOST_OUTPUTS);
    return old;
}

void upgrade_format2(json_t *metadata) {
    Old old = read_old(metadata);
    json_t *symbols = json_at(old.fit, "symbols");
    json_t *trained = json_at(metadata, "seen.scored");
    json_object_set_new(metadata, "members", members_of(&old));
    json_object_set_new(metadata, "networks",
                        json_pack("{si sI}", "count", 1, "refit_from", (json_int_t)TIME_MIN));
    json_object_set_new(old.fit, "recipe", recipe_of(&old));
    upgrade_symbol(json_at(old.fit, "pooled"), &old, trained);
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        upgrade_symbol(json_array_get(symbols, i), &old, trained);
    }
    /* Daily prices seldom stand still, so one that mostly does is unlike the others. */
    if (old.is_price && json_is_true(json_at(old.fit, "dates_only")) &&
        json_array_size(symbols) > 1) {
        json_object_set_new(old.fit, "unchanged_share", json_real(0));
    }
    json_object_set_new(json_at(old.job, "model"), "ensemble", json_integer(1));
    upgrade_calibration(metadata);
}
