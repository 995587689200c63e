#include "data/baskets.h"

#include <glib.h>
#include <inttypes.h>
#include <xxhash.h>

#include "base/log.h"
#include "base/macros.h"
#include "data/read/choice.h"
#include "data/screen/screen.h"

#define FIRST_VALUE 100
#define MAIN_SHARE 0.1 /* of the gross weight: a member that the basket freezes with */

#define INHERITED (MARK_HELD_BACK | MARK_REVERTS | MARK_JUMP | MARK_COUNTED)
#define OF_MAIN_MEMBER (MARK_FROZEN | MARK_RESTART | MARK_CRASH)

typedef struct Holding {
    const char *symbol;
    double weight;
    bool is_main;
    int series;
    int64_t row, previous; /* at this bar of the basket, and at its last; or -1 */
    int64_t base;          /* the last of those at which its price was above zero */
    float *changes;        /* screened, for each of its own bars */
    BarMarks *marks;
} Holding;

typedef struct Basket {
    const char *name;
    const Bars *bars;
    int adjusted; /* the column, or -1 */
    Holding *holdings;
    int count;
    double *weights, *returns; /* [count] */
} Basket;

uint64_t baskets_fingerprint(const Job *job, const char *name) {
    const char *symbol = NULL;
    json_t *weight = NULL;
    uint64_t sum = 0;
    json_object_foreach(json_object_get(job->data.baskets, name), symbol, weight) {
        float number =
            (float)json_number_value(weight); /* however many digits it was written with */
        sum += XXH3_64bits_withSeed(&number, sizeof number, XXH3_64bits(symbol, strlen(symbol)));
    }
    return sum;
}

static double price_at(const Basket *b, const Holding *h, int64_t row) {
    return bars_cell(b->bars, &b->bars->series[h->series], row, 0);
}

/* Of the price at `row` to that at `base`, with dividends if both have them. */
static double ratio_of(const Basket *b, const Holding *h, int64_t row, int64_t base) {
    const Series *s = &b->bars->series[h->series];
    double adjusted = b->adjusted < 0 ? NAN
                                      : bars_cell(b->bars, s, row, b->adjusted) /
                                            bars_cell(b->bars, s, base, b->adjusted);
    return adjusted > 0 && isfinite(adjusted) ? adjusted
                                              : price_at(b, h, row) / price_at(b, h, base);
}

static void screen_holding(Holding *h, const Basket *b, const Job *job, const Zone *zone) {
    const Series *s = &b->bars->series[h->series];
    Time *times = g_new(Time, s->count);
    int64_t last = -1;
    h->changes = g_new(float, s->count);
    h->marks = g_new0(BarMarks, s->count);
    for (int64_t i = 0; i < s->count; i++) {
        bool has_price = price_at(b, h, i) > 0;
        times[i] = bars_time(b->bars, s, i);
        h->changes[i] = has_price && last >= 0 ? (float)log(ratio_of(b, h, i, last)) : NAN;
        if (has_price) {
            last = i;
        }
    }
    screen_vouch(h->marks, times, s->count, job, h->symbol, zone);
    screen_changes(h->changes, h->marks, s->count, (ScreenRules){.split_sized = SPLIT_SIZED});
    g_free(times);
}

static int compare_holdings(const void *a, const void *b) {
    return strcmp(((const Holding *)a)->symbol, ((const Holding *)b)->symbol);
}

/* Returns a member that has no bars, or NULL. */
static const char *open_basket(Basket *b, json_t *weights, const Job *job, const Zone *zone) {
    const char *symbol = NULL;
    json_t *weight = NULL;
    double gross = 0;
    b->holdings = g_new0(Holding, json_object_size(weights));
    b->weights = g_new(double, json_object_size(weights));
    b->returns = g_new(double, json_object_size(weights));
    json_object_foreach(weights, symbol, weight) {
        int series = names_find(&b->bars->symbols, symbol);
        if (series < 0 || b->bars->series[series].count == 0) {
            return symbol;
        }
        b->holdings[b->count++] = (Holding){.symbol = symbol,
                                            .weight = json_number_value(weight),
                                            .series = series,
                                            .previous = -1,
                                            .base = -1};
        gross += fabs(json_number_value(weight));
    }
    qsort(b->holdings, (size_t)b->count, sizeof *b->holdings, compare_holdings);
    for (int i = 0; i < b->count; i++) {
        b->weights[i] = b->holdings[i].weight;
        b->holdings[i].is_main = fabs(b->weights[i]) >= MAIN_SHARE * gross;
        screen_holding(&b->holdings[i], b, job, zone);
    }
    return NULL;
}

static void close_basket(Basket *b) {
    for (int i = 0; i < b->count; i++) {
        g_free(b->holdings[i].changes);
        g_free(b->holdings[i].marks);
    }
    g_free(b->holdings);
    g_free(b->weights);
    g_free(b->returns);
}

/* A price of zero is taken for a missing one. One below zero counts, but cannot be the first. */
static bool has_price(const Basket *b, const Holding *h) {
    double price = price_at(b, h, h->row);
    return price > 0 || (price < 0 && h->base >= 0);
}

/* Moves every member to the first time, from `*time` on, at which all have a price. Otherwise
 * returns the one that has run out. */
static const Holding *meet(Time *time, int64_t *skipped, const Basket *b) {
    for (int agreed = 0, i = 0; agreed < b->count; i = (i + 1) % b->count) {
        Holding *h = &b->holdings[i];
        const Series *s = &b->bars->series[h->series];
        while (h->row < s->count && (bars_time(b->bars, s, h->row) < *time || !has_price(b, h))) {
            *skipped += h->previous >= 0 && h->row > h->previous;
            h->row++;
        }
        if (h->row == s->count) {
            return h;
        }
        agreed = bars_time(b->bars, s, h->row) == *time ? agreed + 1 : 1;
        *time = bars_time(b->bars, s, h->row);
    }
    return NULL;
}

/* A holding whose price is below zero keeps the quantity that it had before. */
static double real_return(const Basket *b) {
    for (int i = 0; i < b->count; i++) {
        const Holding *h = &b->holdings[i];
        b->returns[i] =
            h->base < 0 ? 0
                        : ratio_of(b, h, h->row, h->base) - ratio_of(b, h, h->previous, h->base);
    }
    return portfolio_return(b->weights, b->returns, b->count);
}

static float screened_change(BarMarks *marks, const Basket *b) {
    for (int i = 0; i < b->count; i++) {
        const Holding *h = &b->holdings[i];
        double change = 0;
        for (int64_t row = h->previous + 1; h->previous >= 0 && row <= h->row; row++) {
            change += isnan(h->changes[row]) ? 0 : h->changes[row];
            *marks |= h->marks[row] & (INHERITED | (h->is_main ? OF_MAIN_MEMBER : 0));
            if (h->marks[row] & MARK_FROZEN) {
                *marks |= MARK_STARVED;
            }
        }
        if (price_at(b, h, h->row) < 0) {
            *marks |= MARK_JUMP;
        }
        b->returns[i] = expm1(change);
    }
    double gain = portfolio_return(b->weights, b->returns, b->count);
    return *marks & MARK_FROZEN ? NAN : (float)log1p(gain);
}

static void move_on(const Basket *b) {
    for (Holding *h = b->holdings; h < b->holdings + b->count; h++) {
        h->previous = h->row;
        if (price_at(b, h, h->row) > 0) {
            h->base = h->row;
        }
    }
}

static void add_bar(Series *own, const Basket *b, Time time, double value, float change,
                    BarMarks marks) {
    int64_t at = own->count++;
    double *row = bars_row(b->bars, own, at);
    row[0] = (double)time;
    for (int c = 0; c < b->bars->column_count; c++) {
        row[c + 1] = c == 0 || c == b->adjusted ? value : NAN;
    }
    own->changes[at] = change;
    own->marks[at] = marks;
}

static void warn_of_holes(const Series *own, const Basket *b, const Holding *ended, int64_t skipped,
                          Time newest) {
    Time last = bars_time(b->bars, own, own->count - 1);
    if (last < newest) {
        log_warning("the basket %s ends at %s, as %s does", b->name, time_brief(last).text,
                    ended->symbol);
    } else if (skipped > 0) {
        log_warning("the basket %s has no bar where a member has none, which passes over %" PRId64
                    " of the others'",
                    b->name, skipped);
    }
}

static bool fill(Series *own, const Basket *b, Time newest, Error *error) {
    int64_t most = b->bars->series[b->holdings->series].count;
    own->capacity = most * (b->bars->column_count + 1);
    own->rows = g_new(double, own->capacity);
    own->changes = g_new(float, most);
    own->marks = g_new0(BarMarks, most);
    const Holding *ended = NULL;
    int64_t skipped = 0;
    double value = FIRST_VALUE;
    for (Time time = TIME_MIN; !(ended = meet(&time, &skipped, b)); time++) {
        BarMarks marks = 0;
        float change = screened_change(&marks, b);
        int64_t count = own->count;
        /* After a bad tick, the basket goes on from where it stood before that. */
        if (marks & MARK_REVERTS && count >= 2 && !isnan(own->changes[count - 1] + change)) {
            value = bars_cell(b->bars, own, count - 2, 0) *
                    exp((double)own->changes[count - 1] + change);
        } else {
            value *= 1 + real_return(b);
        }
        if (!(value > 0)) {
            return error_input(error,
                               "the basket %s loses all of its value at %s; lower its weights, or "
                               "correct that bar",
                               b->name, time_brief(time).text);
        }
        add_bar(own, b, time, value, change, marks);
        move_on(b);
    }
    if (own->count == 0) {
        return error_input(error, "the members of the basket %s have no time in common", b->name);
    }
    warn_of_holes(own, b, ended, skipped, newest);
    return true;
}

static bool add_basket(Bars *bars, Basket *b, const char *absent, bool in_the_past, Error *error) {
    if (absent) {
        return in_the_past ||
               error_input(error,
                           "the basket %s has %s, of which there are no bars; import them, or "
                           "correct data.baskets",
                           b->name, absent);
    }
    if (names_find(&bars->symbols, b->name) >= 0) {
        return error_input(error, "the basket %s has the name of a symbol; rename it", b->name);
    }
    Time newest = bars_newest(bars);
    Series *own = bars_series(bars, b->name, error);
    return own && fill(own, b, newest, error);
}

bool baskets_add(Bars *bars, const Job *job, bool in_the_past, Error *error) {
    const char *name = NULL;
    json_t *weights = NULL;
    int symbols = bars->symbols.count;
    Time interval = 0;
    bool dates_only = false;
    Zone zone = {0};
    rhythm_interval(&interval, &dates_only, bars);
    bool ok = dates_only || zone_load(&zone, job->data.timezone, error);
    json_object_foreach((json_t *)job->data.baskets, name, weights) {
        Basket basket = {
            .name = name,
            .bars = bars,
            .adjusted = job->target.adjusted ? bars_find(bars, job->target.adjusted, false) : -1};
        const char *absent = open_basket(&basket, weights, job, &zone);
        ok = ok && add_basket(bars, &basket, absent, in_the_past, error);
        close_basket(&basket);
    }
    zone_free(&zone);
    for (int i = 0; ok && i < bars->symbols.count; i++) {
        Series *s = &bars->series[i];
        bool is_taken = i < symbols ? choice_takes(job, s->symbol)
                                    : !choice_matches(job->data.exclude, s->symbol);
        if (!is_taken) {
            s->count = s->ahead = 0;
        }
    }
    if (ok && bars->symbols.count > 0) {
        bars_sort_series(bars);
    }
    return ok;
}
