#include "data/read/bars.h"

#include <assert.h>
#include <xxhash.h>

#include "base/macros.h"
#include "data/read/events.h"

int bars_find(const Bars *bars, const char *name, bool known) {
    for (int i = 0; i < bars->column_count; i++) {
        if (strcasecmp(bars->columns[i].name, name) == 0 && bars->columns[i].known == known) {
            return i;
        }
    }
    return -1;
}

int bars_want(Bars *bars, const char *name, bool known) {
    int i = bars_find(bars, name, known);
    if (i < 0) {
        assert(bars->column_count < MAX_COLUMNS);
        i = bars->column_count++;
        bars->columns[i] = (BarColumn){.known = known};
        snprintf(bars->columns[i].name, sizeof bars->columns[i].name, "%s", name);
    }
    return i;
}

const Bars *bars_find_shared(const Bars *bars, const char *symbol, const char *column) {
    for (const SharedSeries *s = bars->shared; s < bars->shared + bars->shared_count; s++) {
        if (strcmp(s->symbol, symbol) == 0 && bars_find(s->bars, column, false) == 0) {
            return s->bars;
        }
    }
    return NULL;
}

bool bars_want_shared(Bars *bars, const char *symbol, const char *column, Error *error) {
    if (bars_find_shared(bars, symbol, column)) {
        return true;
    }
    if (bars->shared_count == MAX_INPUTS) {
        return error_input(error, "there are more than %d shared series", MAX_INPUTS);
    }
    SharedSeries *s = &bars->shared[bars->shared_count];
    s->bars = g_new0(Bars, 1);
    bars->shared_count++;
    snprintf(s->symbol, sizeof s->symbol, "%s", symbol);
    bars_want(s->bars, column, false);
    return true;
}

const Events *bars_find_events(const Bars *bars, const char *table, const char *column) {
    for (int i = 0; i < bars->events_count; i++) {
        const Events *events = bars->events[i];
        if (strcasecmp(events->table, table) == 0 && strcasecmp(events->column, column) == 0) {
            return events;
        }
    }
    return NULL;
}

bool bars_want_events(Bars *bars, const char *table, const char *column) {
    if (bars_find_events(bars, table, column)) {
        return true;
    }
    if (bars->events_count == COUNT_OF(bars->events)) {
        return false;
    }
    Events *events = bars->events[bars->events_count++] = g_new0(Events, 1);
    g_strlcpy(events->table, table, sizeof events->table);
    g_strlcpy(events->column, column, sizeof events->column);
    return true;
}

Series *bars_series(Bars *bars, const char *symbol, Error *error) {
    int count = bars->symbols.count;
    int index = names_find(&bars->symbols, symbol);
    if (index >= 0) {
        return &bars->series[index];
    }
    if (count == MAX_SYMBOLS) {
        error_input(error,
                    "there are more than %d symbols; check data.symbol, or choose some "
                    "with data.query",
                    MAX_SYMBOLS);
        return NULL;
    }
    names_add(&bars->symbols, symbol);
    if (count == bars->series_capacity) {
        bars->series_capacity = 2 * bars->series_capacity + 1;
        bars->series = g_renew(Series, bars->series, bars->series_capacity);
    }
    bars->series[count] = (Series){.symbol = bars->symbols.items[count]};
    return &bars->series[count];
}

void bars_reserve(const Bars *bars, Series *s, int64_t rows) {
    int64_t needed = rows * (bars->column_count + 1);
    if (needed > s->capacity) {
        s->capacity = MAX(needed, s->capacity + s->capacity / 2);
        s->rows = g_renew(double, s->rows, s->capacity);
    }
}

static int compare_rows(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int compare_series(const void *a, const void *b) {
    return strcmp(((const Series *)a)->symbol, ((const Series *)b)->symbol);
}

/* The first row that is not later than the one before it, or 0. */
static int64_t first_disorder(const Bars *bars, const Series *s) {
    for (int64_t i = 1; i < s->count; i++) {
        if (bars_time(bars, s, i) <= bars_time(bars, s, i - 1)) {
            return i;
        }
    }
    return 0;
}

static void reverse(const Bars *bars, Series *s) {
    for (int64_t i = 0; i < s->count / 2; i++) {
        double *early = bars_row(bars, s, i);
        double *late = bars_row(bars, s, s->count - 1 - i);
        for (int c = 0; c <= bars->column_count; c++) {
            double cell = early[c];
            early[c] = late[c];
            late[c] = cell;
        }
    }
}

static bool sort_series(const Bars *bars, Series *s, Error *error) {
    if (first_disorder(bars, s) == 1) {
        reverse(bars, s);
    }
    if (first_disorder(bars, s) == 0) {
        return true;
    }
    qsort(s->rows, (size_t)s->count, sizeof(double) * (size_t)(bars->column_count + 1),
          compare_rows);
    int64_t twin = first_disorder(bars, s);
    return twin == 0 ||
           error_input(error, "loading %s: two rows at %s; remove one, or choose with data.query",
                       s->symbol, time_brief(bars_time(bars, s, twin)).text);
}

void bars_sort_series(Bars *bars) {
    qsort(bars->series, (size_t)bars->symbols.count, sizeof *bars->series, compare_series);
    names_sort(&bars->symbols);
}

bool bars_settle(Bars *bars, int64_t ahead, Error *error) {
    if (!bars->series) {
        return true;
    }
    bars_sort_series(bars);
    for (int i = 0; i < bars->symbols.count; i++) {
        Series *s = &bars->series[i];
        int64_t rows = s->count;
        if (!sort_series(bars, s, error)) {
            return false;
        }
        while (s->count > 0 && cell_is_empty(bars_cell(bars, s, s->count - 1, 0))) {
            s->count--;
        }
        s->ahead = MIN(rows - s->count, ahead);
    }
    return true;
}

int64_t bars_before(const Bars *bars, const Series *s, Time time) {
    int64_t low = 0;
    int64_t high = s->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (bars_time(bars, s, middle) < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void bars_trim(Bars *bars, Time time) {
    for (int i = 0; i < bars->symbols.count; i++) {
        Series *s = &bars->series[i];
        int64_t old = bars_before(bars, s, time);
        if (old > 0) {
            double *kept = bars_row(bars, s, old);
            size_t cells = (size_t)(bars_row(bars, s, s->count + s->ahead) - kept);
            memmove(s->rows, kept, cells * sizeof *kept);
            s->count -= old;
        }
        if (s->changes) {
            memmove(s->changes, s->changes + old, (size_t)s->count * sizeof *s->changes);
        }
        if (s->marks) {
            memmove(s->marks, s->marks + old, (size_t)s->count * sizeof *s->marks);
        }
    }
}

Time bars_oldest(const Bars *bars) {
    Time oldest = TIME_MAX;
    for (int i = 0; i < bars->symbols.count; i++) {
        if (bars->series[i].count > 0) {
            oldest = MIN(oldest, bars_time(bars, &bars->series[i], 0));
        }
    }
    return oldest;
}

Time bars_newest(const Bars *bars) {
    Time newest = TIME_MIN;
    for (int i = 0; i < bars->symbols.count; i++) {
        const Series *s = &bars->series[i];
        if (s->count > 0) {
            newest = MAX(newest, bars_time(bars, s, s->count - 1));
        }
    }
    return newest;
}

static uint64_t hash_series(const Bars *bars, const Series *s, uint64_t hash) {
    bool has_text = false;
    for (int c = 0; c < bars->column_count; c++) {
        has_text |= bars->columns[c].texts.count > 0;
    }
    size_t cells = (size_t)s->count * (size_t)(bars->column_count + 1);
    hash = XXH3_64bits_withSeed(s->symbol, strlen(s->symbol), hash);
    if (!has_text) {
        return XXH3_64bits_withSeed(s->rows, cells * sizeof(double), hash);
    }
    for (size_t i = 0; i < cells; i++) { /* a text's number depends on the order of reading */
        int text = cell_text(s->rows[i]);
        if (text >= 0) {
            const BarColumn *column = &bars->columns[i % (size_t)(bars->column_count + 1) - 1];
            const char *label = column->texts.items[text];
            hash = XXH3_64bits_withSeed(label, strlen(label), hash);
        } else {
            hash = XXH3_64bits_withSeed(&s->rows[i], sizeof(double), hash);
        }
    }
    return hash;
}

uint64_t bars_fingerprint(const Bars *bars) {
    uint64_t hash = 0;
    for (int i = 0; i < bars->symbols.count; i++) {
        if (bars->series[i].count > 0) {
            hash = hash_series(bars, &bars->series[i], hash);
        }
    }
    for (int i = 0; i < bars->shared_count; i++) {
        hash = hash_series(bars->shared[i].bars, bars->shared[i].bars->series, hash);
    }
    for (int i = 0; i < bars->events_count; i++) {
        uint64_t own = events_fingerprint(bars->events[i], bars_newest(bars));
        hash = XXH3_64bits_withSeed(&own, sizeof own, hash);
    }
    return hash;
}

void bars_free(Bars *bars) {
    for (int i = 0; i < bars->symbols.count; i++) {
        g_free(bars->series[i].rows);
        g_free(bars->series[i].changes);
        g_free(bars->series[i].marks);
    }
    for (int i = 0; i < bars->column_count; i++) {
        names_free(&bars->columns[i].texts);
    }
    for (int i = 0; i < bars->shared_count; i++) {
        bars_free(bars->shared[i].bars);
        g_free(bars->shared[i].bars);
    }
    for (int i = 0; i < bars->events_count; i++) {
        events_free(bars->events[i]);
        g_free(bars->events[i]);
    }
    g_free(bars->series);
    names_free(&bars->symbols);
    *bars = (Bars){0};
}
