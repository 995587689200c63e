#include "data/read/events.h"

#include <xxhash.h>

#include "base/macros.h"
#include "base/zone.h"
#include "data/calendar.h"
#include "data/import/heading.h"
#include "data/read/cell.h"
#include "data/read/reader.h"

typedef struct Event {
    Time time;
    Time date; /* its local one */
    double cell;
} Event;

/* One symbol's events, in order of time. */
typedef struct Diary {
    GArray *dated, *timed;
} Diary;

static Diary *diary_new(void) {
    Diary *diary = g_new(Diary, 1);
    diary->dated = g_array_new(false, false, sizeof(Event));
    diary->timed = g_array_new(false, false, sizeof(Event));
    return diary;
}

static void diary_free(void *diary) {
    g_array_unref(((Diary *)diary)->dated);
    g_array_unref(((Diary *)diary)->timed);
    g_free(diary);
}

static Diary *diary_of(Events *e, const char *symbol) {
    if (!*symbol) {
        return e->of_all;
    }
    Diary *diary = g_hash_table_lookup(e->by_symbol, symbol);
    if (!diary) {
        diary = diary_new();
        g_hash_table_insert(e->by_symbol, g_strdup(symbol), diary);
    }
    return diary;
}

static int compare_events(const void *a, const void *b) {
    Time first = ((const Event *)a)->time;
    Time second = ((const Event *)b)->time;
    return (first > second) - (first < second);
}

/* A table whose times are all midnights holds dates, however they are written. */
static void settle_diary(Diary *diary, bool all_are_dates, const Zone *zone) {
    if (all_are_dates) {
        g_array_append_vals(diary->dated, diary->timed->data, diary->timed->len);
        g_array_set_size(diary->timed, 0);
    }
    for (guint i = 0; i < diary->timed->len; i++) {
        Event *event = &g_array_index(diary->timed, Event, i);
        event->date = time_midnight(zone_to_local(zone, event->time));
    }
    g_array_sort(diary->dated, compare_events);
    g_array_sort(diary->timed, compare_events);
}

static bool settle(Events *e, const Job *job, bool all_are_dates, Error *error) {
    Zone zone = {0};
    GHashTableIter each;
    void *diary = NULL;
    if (!zone_load(&zone, job->data.timezone, error)) {
        return false;
    }
    settle_diary(e->of_all, all_are_dates, &zone);
    for (g_hash_table_iter_init(&each, e->by_symbol);
         g_hash_table_iter_next(&each, NULL, &diary);) {
        settle_diary(diary, all_are_dates, &zone);
    }
    zone_free(&zone);
    return true;
}

static const char *time_column(const SourceTable *table, const Job *job) {
    const char *best = table_column(table, job->data.time);
    int best_rank = best ? -1 : INT_MAX;
    for (guint i = 0; i < table->columns->len; i++) {
        Sense sense = heading_sense(table->columns->pdata[i]);
        if (sense.meaning == MEANS_TIME && sense.rank < best_rank) {
            best = table->columns->pdata[i];
            best_rank = sense.rank;
        }
    }
    return best;
}

static const char *symbol_column(const SourceTable *table, const Job *job) {
    const char *names[] = {job->data.symbol, "symbol", "ticker"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        if (names[i] && table_column(table, names[i])) {
            return table_column(table, names[i]);
        }
    }
    return NULL;
}

static bool prepare(sqlite3_stmt **rows, const Events *e, const SourceTable *table, const Job *job,
                    Error *error) {
    const char *time = time_column(table, job);
    const char *symbol = symbol_column(table, job);
    if (!table_require(table, e->column, "inputs", error)) {
        return false;
    }
    if (!time) {
        return error_input(error, "the table %s has no column of times; call it time", e->table);
    }
    g_autoptr(GString) whose = g_string_new("");
    sql_append(whose, symbol ? "\"%w\"" : "NULL", symbol);
    return sql_prepare(rows, table->db, error, "SELECT \"%w\", %s, \"%w\" FROM %s", time,
                       whose->str, e->column, table->from);
}

/* An event that is passed over would pass for a quiet day, so a time that cannot be read is an
 * error.
 */
static bool read_time(Time *time, bool *is_date, const Events *e, sqlite3_stmt *row, Error *error) {
    bool has_clock = true;
    if (!time_from_sql(time, sqlite3_column_value(row, TIME_COLUMN))) {
        return error_input(error,
                           "the table %s has the time \"%.40s\"; write it as YYYY-MM-DD, or as "
                           "YYYY-MM-DD HH:MM:SS in UTC",
                           e->table, sql_text(row, TIME_COLUMN));
    }
    *is_date = time_parse(&(Time){0}, &has_clock, sql_text(row, TIME_COLUMN)) && !has_clock;
    return true;
}

static bool read_rows(Events *e, sqlite3_stmt *rows, const Job *job, Time until, Error *error) {
    BarColumn column = {0};
    bool all_are_dates = true;
    bool ok = true;
    g_strlcpy(column.name, e->column, sizeof column.name);
    while (sql_next(rows, &ok, error)) {
        Event event = {.cell = NAN};
        bool is_date = false;
        if (!*sql_text(rows, FIRST_CELL)) {
            continue;
        }
        ok = read_time(&event.time, &is_date, e, rows, error);
        all_are_dates &= time_of_day(event.time) == 0;
        if (ok && event.time <= until) {
            ok = cell_read(&event.cell, &column, false, rows, FIRST_CELL, error);
        }
        if (!cell_is_empty(event.cell)) {
            Diary *diary = diary_of(e, sql_text(rows, SYMBOL_COLUMN));
            event.date = event.time;
            g_array_append_val(is_date ? diary->dated : diary->timed, event);
        }
    }
    e->texts = column.texts;
    e->number_count = column.number_count;
    e->text_count = column.text_count;
    return ok && settle(e, job, all_are_dates, error);
}

bool events_read(Events *e, const SourceTable *source, const Job *job, const char *table,
                 const char *column, Time until, Error *error) {
    SourceTable own;
    sqlite3_stmt *rows = NULL;
    Events named = {.by_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, diary_free),
                    .of_all = diary_new()};
    g_strlcpy(named.table, table, sizeof named.table);
    g_strlcpy(named.column, column, sizeof named.column);
    *e = named;
    bool ok = table_open_beside(&own, source, e->table, error) &&
              prepare(&rows, e, &own, job, error) && read_rows(e, rows, job, until, error);
    sqlite3_finalize(rows);
    table_close(&own);
    return ok;
}

/* From `start` up to `end`, in dates or in times. */
typedef struct Period {
    Time start, end;
    bool in_dates;
} Period;

static Time key_of(const Event *event, Period period) {
    return period.in_dates ? event->date : event->time;
}

static bool outweighs(const Events *e, double cell, double other) {
    if (cell_is_empty(other)) {
        return true;
    }
    if (cell_text(cell) >= 0 && cell_text(other) >= 0) {
        return strcmp(e->texts.items[cell_text(cell)], e->texts.items[cell_text(other)]) < 0;
    }
    return cell_text(other) >= 0 || fabs(cell) > fabs(other) || (cell == -other && cell > 0);
}

static void weigh(double *cell, const Events *e, const GArray *list, Period period) {
    const Event *events = (const Event *)list->data;
    guint low = 0;
    for (guint high = list->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (key_of(&events[middle], period) < period.start) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    for (guint i = low; i < list->len && key_of(&events[i], period) < period.end; i++) {
        if (outweighs(e, events[i].cell, *cell)) {
            *cell = events[i].cell;
        }
    }
}

static Time first_of_month(Date date, int months_later) {
    int month = 12 * date.year + date.month - 1 + months_later;
    return date_to_time((Date){.year = month / 12, .month = month % 12 + 1, .day = 1});
}

/* The dates of a bar. A long one may be stamped with the start of its period, or with its end. */
static Period dates_of(Time midnight, Time interval) {
    int64_t days = MAX((interval + DAY / 2) / DAY, 1);
    Period period = {.start = midnight, .end = midnight + days * DAY, .in_dates = true};
    if (days == 7) {
        period.start -= (time_weekday(midnight) + 1) % 7 * DAY; /* to Sunday */
        period.end = period.start + WEEK;
    } else if (days >= 28) {
        Date date = date_of(midnight);
        int months = (int)lround((double)days / 30.44);
        int first = date.day <= 4 ? 0 : 1 - months;
        period.start = first_of_month(date, first);
        period.end = first_of_month(date, first + months);
    }
    return period;
}

double events_at(const Events *e, const char *symbol, Time time, Time interval,
                 Time local_midnight) {
    const Diary *diaries[] = {g_hash_table_lookup(e->by_symbol, symbol), e->of_all};
    Period dates = dates_of(local_midnight, interval);
    Period times = {.start = time, .end = time + interval};
    double cell = NAN;
    for (int i = 0; i < COUNT_OF(diaries) && cell_is_empty(cell); i++) {
        if (diaries[i]) {
            weigh(&cell, e, diaries[i]->dated, dates);
            weigh(&cell, e, diaries[i]->timed, interval_is_intraday(interval) ? times : dates);
        }
    }
    return cell;
}

bool events_concern(const Events *e, const char *symbol) {
    return e->of_all->dated->len + e->of_all->timed->len > 0 ||
           g_hash_table_contains(e->by_symbol, symbol);
}

static uint64_t hash_list(const Events *e, const char *symbol, const GArray *list, Time until) {
    uint64_t seed = XXH3_64bits(symbol, strlen(symbol));
    uint64_t sum = 0;
    for (guint i = 0; i < list->len && g_array_index(list, Event, i).time <= until; i++) {
        const Event *event = &g_array_index(list, Event, i);
        uint64_t when = XXH3_64bits_withSeed(&event->time, sizeof event->time, seed);
        if (cell_text(event->cell) >= 0) {
            const char *text = e->texts.items[cell_text(event->cell)];
            sum += XXH3_64bits_withSeed(text, strlen(text), when);
        } else {
            sum += XXH3_64bits_withSeed(&event->cell, sizeof event->cell, when);
        }
    }
    return sum;
}

static uint64_t hash_diary(const Events *e, const char *symbol, const Diary *diary, Time until) {
    return hash_list(e, symbol, diary->dated, until) + hash_list(e, symbol, diary->timed, until);
}

uint64_t events_fingerprint(const Events *e, Time until) {
    GHashTableIter each;
    void *symbol = NULL;
    void *diary = NULL;
    uint64_t sum = hash_diary(e, "", e->of_all, until);
    for (g_hash_table_iter_init(&each, e->by_symbol);
         g_hash_table_iter_next(&each, &symbol, &diary);) {
        sum += hash_diary(e, symbol, diary, until);
    }
    return sum;
}

void events_free(Events *events) {
    names_free(&events->texts);
    g_clear_pointer(&events->by_symbol, g_hash_table_unref);
    g_clear_pointer(&events->of_all, diary_free);
}
