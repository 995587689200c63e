#include "data/read/baskets.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "data/read/choice.h"

#define FIRST_VALUE 100

typedef struct Member {
    const char *symbol;
    double weight;
    int series;
    int64_t row, previous; /* at this bar of the basket, and at its last */
} Member;

typedef struct Basket {
    const char *name;
    Member *members;
    int count;
    int adjusted; /* the column, or -1 */
} Basket;

static int compare_members(const void *a, const void *b) {
    return strcmp(((const Member *)a)->symbol, ((const Member *)b)->symbol);
}

static bool find_members(Basket *b, const Bars *bars, json_t *weights, Error *error) {
    const char *symbol = NULL;
    json_t *weight = NULL;
    if (!MEMORY_NEW(b->members, (int64_t)json_object_size(weights), error)) {
        return false;
    }
    json_object_foreach(weights, symbol, weight) {
        int series = names_find(&bars->symbols, symbol);
        if (series < 0 || bars->series[series].count == 0) {
            return error_input(error,
                               "the basket %s has %s, of which there are no bars; import them, or "
                               "correct data.baskets",
                               b->name, symbol);
        }
        b->members[b->count++] = (Member){.symbol = symbol,
                                          .weight = json_number_value(weight),
                                          .series = series,
                                          .previous = -1};
    }
    qsort(b->members, (size_t)b->count, sizeof *b->members, compare_members);
    return true;
}

/* Moves every member to the first time, from `*time` on, at which all have a price. Otherwise
 * returns the one that has run out. */
static const Member *meet(Time *time, int64_t *skipped, const Basket *b, const Bars *bars) {
    for (int agreed = 0, i = 0; agreed < b->count; i = (i + 1) % b->count) {
        Member *m = &b->members[i];
        const Series *s = &bars->series[m->series];
        for (; m->row < s->count &&
               (bars_time(bars, s, m->row) < *time || !(bars_cell(bars, s, m->row, 0) > 0));
             m->row++) {
            *skipped += m->previous >= 0 && m->row > m->previous;
        }
        if (m->row == s->count) {
            return m;
        }
        agreed = bars_time(bars, s, m->row) == *time ? agreed + 1 : 1;
        *time = bars_time(bars, s, m->row);
    }
    return NULL;
}

static double take_return(const Basket *b, const Bars *bars) {
    double sum = 0;
    for (Member *m = b->members; m < b->members + b->count; m++) {
        const Series *s = &bars->series[m->series];
        int64_t from = m->previous < 0 ? m->row : m->previous;
        double ratio = b->adjusted < 0 ? NAN
                                       : bars_cell(bars, s, m->row, b->adjusted) /
                                             bars_cell(bars, s, from, b->adjusted);
        ratio = ratio > 0 && isfinite(ratio)
                    ? ratio
                    : bars_cell(bars, s, m->row, 0) / bars_cell(bars, s, from, 0);
        sum += m->weight * (ratio - 1);
        m->previous = m->row;
    }
    return sum;
}

static bool add_bar(Series *own, const Basket *b, const Bars *bars, Time time, double value,
                    Error *error) {
    if (!(value > 0)) {
        return error_input(error, "the basket %s loses all of its value at %s; lower its weights",
                           b->name, time_brief(time).text);
    }
    if (!MEMORY_RESERVE(own->rows, own->capacity, (own->count + 1) * (bars->column_count + 1),
                        error)) {
        return false;
    }
    double *row = bars_row(bars, own, own->count++);
    row[0] = (double)time;
    for (int c = 0; c < bars->column_count; c++) {
        row[c + 1] = c == 0 || c == b->adjusted ? value : NAN;
    }
    return true;
}

static bool fill(const Basket *b, Bars *bars, Error *error) {
    if (names_find(&bars->symbols, b->name) >= 0) {
        return error_input(error, "the basket %s has the name of a symbol; rename it", b->name);
    }
    Time newest = bars_newest(bars);
    Series *own = bars_series(bars, b->name, error);
    const Member *ended = NULL;
    int64_t skipped = 0;
    double value = FIRST_VALUE;
    for (Time time = TIME_MIN; own && !(ended = meet(&time, &skipped, b, bars)); time++) {
        value *= 1 + take_return(b, bars);
        if (!add_bar(own, b, bars, time, value, error)) {
            return false;
        }
    }
    if (own && own->count == 0) {
        return error_input(error, "the members of the basket %s have no time in common", b->name);
    }
    if (own && bars_time(bars, own, own->count - 1) < newest) {
        log_warning("the basket %s ends at %s, as %s does", b->name,
                    time_brief(bars_time(bars, own, own->count - 1)).text, ended->symbol);
    } else if (own && skipped > 0) {
        log_warning("the basket %s has no bar where a member has none, which passes over %" PRId64
                    " of the others'",
                    b->name, skipped);
    }
    return own != NULL;
}

bool baskets_add(Bars *bars, const Job *job, Error *error) {
    const char *name = NULL;
    json_t *weights = NULL;
    int symbols = bars->symbols.count;
    json_object_foreach((json_t *)job->data.baskets, name, weights) {
        Basket basket = {
            .name = name,
            .adjusted = job->target.adjusted ? bars_find(bars, job->target.adjusted, false) : -1};
        bool ok = find_members(&basket, bars, weights, error) && fill(&basket, bars, error);
        free(basket.members);
        if (!ok) {
            return false;
        }
    }
    for (int i = 0; i < bars->symbols.count; i++) {
        Series *s = &bars->series[i];
        bool is_taken = i < symbols ? choice_takes(job, s->symbol)
                                    : !choice_matches(job->data.exclude, s->symbol);
        s->count = is_taken ? s->count : 0;
        s->ahead = is_taken ? s->ahead : 0;
    }
    bars_sort_series(bars);
    return true;
}
