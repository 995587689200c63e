/* What to forecast, and as which kind. What is said of its signs holds for the whole table. */
#include <inttypes.h>
#include <math.h>

#include "base/log.h"
#include "base/sorted.h"
#include "config/settings.h"
#include "data/init/suggestion.h"

/* The first number that is no key; a volume only if there is nothing else. */
static const SchemaColumn *first_measurement(const Schema *schema) {
    const SchemaColumn *volume = NULL;
    for (const SchemaColumn *c = schema->columns; c < schema->columns + schema->count; c++) {
        if (!schema_is_numeric(schema, c) || schema_is_key(c)) {
            continue;
        }
        if (c->sense.meaning != MEANS_VOLUME && c->sense.meaning != MEANS_TICK_VOLUME) {
            return c;
        }
        if (!volume) {
            volume = c;
        }
    }
    return volume;
}

/* A few zeros stand for missing prices, and a few negative ones in a large table are errors. */
static bool has_signs_of_price(Signs signs) {
    bool are_few = 1000 * (signs.negatives + signs.zeros) <= signs.numbers;
    return are_few && (signs.negatives == 0 || 10 * signs.unsound_symbols <= signs.symbols);
}

/* From bar to bar a price moves by little of its whole spread. Independent draws, such as returns,
 * move by 1.4 times their median distance from the median. */
static bool lacks_memory(const Suggestion *s) {
    double change = suggestion_usual_change(s, 1);
    int64_t count = s->specimen.values->len;
    if (isnan(change)) {
        return false;
    }
    g_autofree double *values = g_memdup2(s->specimen.values->data, count * sizeof(double));
    double median = quantile_of(values, count, 0.5);
    for (int64_t i = 0; i < count; i++) {
        values[i] = fabs(values[i] - median);
    }
    return change > quantile_of(values, count, 0.5);
}

/* A traded price moves further in a day than in half of one. That of power, or a load, does not. */
static bool is_seasonal(const Suggestion *s) {
    const GArray *times = s->specimen.times;
    Time interval = s->specimen.interval;
    if (interval <= 0 || interval > HOUR || DAY % interval != 0 ||
        schema_meaning(&s->schema, MEANS_HIGH)) {
        return false;
    }
    Time span = g_array_index(times, Time, times->len - 1) - g_array_index(times, Time, 0);
    bool never_closes = (double)times->len * (double)interval > 0.9 * (double)span;
    int64_t day = DAY / interval;
    double shorter = MAX(suggestion_usual_change(s, day / 2), suggestion_usual_change(s, day / 3));
    return never_closes && span >= 4 * WEEK && suggestion_usual_change(s, day) < 0.95 * shorter;
}

/* Each returns the kind, and says why. */
static const char *kind_of_close(GString *reason, const Suggestion *s) {
    int64_t unsound = s->signs.negatives + s->signs.zeros;
    if (lacks_memory(s) && !s->is_seasonal) {
        g_string_assign(reason, "it has no memory of its level, like returns and unlike prices");
        return "value";
    }
    if (!has_signs_of_price(s->signs)) {
        g_string_printf(reason, "%" PRId64 " of its %" PRId64 " numbers are zero or less", unsound,
                        s->signs.numbers);
        return "value";
    }
    if (s->is_seasonal) {
        g_string_assign(reason, "it repeats itself from day to day, as no traded price does");
        return "value";
    }
    if (unsound > 0) {
        g_string_printf(reason,
                        "it is a close; its %" PRId64 " numbers of zero or less, among %" PRId64
                        ", are taken for errors",
                        unsound, s->signs.numbers);
    } else {
        g_string_assign(reason, "it is a close that stays above zero");
    }
    return "price";
}

static const char *kind_of_other(GString *reason, const Suggestion *s) {
    Meaning meaning = s->target->sense.meaning;
    if ((meaning == MEANS_VOLUME || meaning == MEANS_TICK_VOLUME) && s->signs.negatives == 0) {
        g_string_assign(reason, "it is a volume, and never negative");
        return "volume";
    }
    g_string_assign(reason, "it is a number, but not a close or a variance that stays above zero");
    return "value";
}

static bool put_target(Suggestion *s, const char *kind, const char *reason, Error *error) {
    log_info("the target is %s, as a %s: %s", s->target->name, kind, reason);
    return suggestion_put(s, "target.column", s->target->name, error) &&
           suggestion_put(s, "target.kind", kind, error);
}

/* A return beside it tells of falls, after which volatility is higher. */
static bool put_variance(Suggestion *s, Error *error) {
    const SchemaColumn *change = schema_named(&s->schema, "*return* ret *_to_close");
    if (!put_target(s, "volatility", "it is a realised variance or volatility", error)) {
        return false;
    }
    if (!change || !schema_is_numeric(&s->schema, change)) {
        return true;
    }
    json_t *observed =
        json_pack("[{so ss} s]", "column", json_text(change->name), "transform", "shock", "market");
    return settings_put(s->job, "observed", observed, error);
}

static bool take(Suggestion *s, const SchemaColumn *column, Error *error) {
    s->target = column;
    if (!suggestion_measure(s, column, error)) {
        return false;
    }
    s->is_seasonal = is_seasonal(s);
    return true;
}

bool suggest_target(Suggestion *s, Error *error) {
    const SchemaColumn *adjusted = schema_meaning(&s->schema, MEANS_ADJ_CLOSE);
    const SchemaColumn *close = schema_meaning(&s->schema, MEANS_CLOSE);
    const SchemaColumn *variance =
        schema_named(&s->schema, "rv rv[0-9_]* *variance* *volatility* reali[sz]ed_*");
    const SchemaColumn *other = first_measurement(&s->schema);
    g_autoptr(GString) reason = g_string_new("");
    if (close || adjusted) {
        if (!take(s, close ? close : adjusted, error)) {
            return false;
        }
        const char *kind = kind_of_close(reason, s);
        bool uses_adjusted = close && adjusted && g_str_equal(kind, "price");
        return put_target(s, kind, reason->str, error) &&
               (!uses_adjusted || suggestion_put(s, "target.adjusted", adjusted->name, error));
    }
    if (variance && schema_is_numeric(&s->schema, variance)) {
        if (!take(s, variance, error)) {
            return false;
        }
        if (s->signs.negatives == 0 && 20 * s->signs.zeros <= s->signs.numbers) {
            return put_variance(s, error);
        }
    }
    if (!other) {
        return error_input(error,
                           "%s has no column of numbers but keys; choose another with --table",
                           s->schema.table);
    }
    if (!take(s, other, error)) {
        return false;
    }
    const char *kind = kind_of_other(reason, s);
    return put_target(s, kind, reason->str, error);
}
