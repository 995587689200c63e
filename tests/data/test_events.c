/* Tables of events, and future rows. */
#include <unistd.h>

#include "data/read/events.h"
#include "data/read/read.h"
#include "tests/unit.h"

typedef struct Desk {
    Job job;
    SourceTable table;
    Events events;
    Error error;
} Desk;

/* The database has an empty table of bars, and whatever `script` makes. */
static Desk *desk_open(const char *script) {
    char path[] = "/tmp/tftd-test-XXXXXX";
    sqlite3 *db = NULL;
    Desk *d = g_new0(Desk, 1);
    close(mkstemp(path));
    json_t *job = json_pack("{s{ss ss ss} s{ss}}", "data", "database", path, "symbol", "symbol",
                            "timezone", "America/New_York", "target", "column", "close");
    assert_true(sql_open(&db, path, true, &d->error));
    assert_true(sql_run(db, &d->error, "CREATE TABLE bars(symbol, time, close); %s", script));
    sqlite3_close(db);
    assert_true(job_parse(&d->job, job, &d->error));
    assert_true(table_open(&d->table, &d->job, &d->error));
    unlink(path);
    return d;
}

static void desk_close(Desk *d) {
    events_free(&d->events);
    table_close(&d->table);
    job_free(&d->job);
    g_free(d);
}

static bool read_column(Desk *d, const char *table, const char *column) {
    events_free(&d->events);
    return events_read(&d->events, &d->table, &d->job, table, column, TIME_MAX, &d->error);
}

static Time time_of(const char *text) {
    Time time = 0;
    assert_true(time_parse(&time, NULL, text));
    return time;
}

/* No row gives 0. A bar's local date is taken to be that of its stamp. */
static double at(const Desk *d, const char *symbol, const char *time, Time interval) {
    double cell =
        events_at(&d->events, symbol, time_of(time), interval, time_midnight(time_of(time)));
    return cell_is_empty(cell) ? 0 : cell;
}

#define MEETINGS                                                                                   \
    "CREATE TABLE events(symbol, date, size); INSERT INTO events VALUES (NULL, '2024-01-31', 1), " \
    "('A', '2024-01-31', 2), ('A', '2024-03-20 18:05:00', 3), ('B', '2024-05-02 01:00:00', 4), "   \
    "('B', '2024-04-29', -5), ('B', '2024-06-03', NULL)"

TEST(a_date_covers_its_day_and_a_time_its_bar) {
    Desk *d = desk_open(MEETINGS);
    assert_true(read_column(d, "events", "size"));
    assert_near(at(d, "C", "2024-01-31 20:00:00", HOUR), 1, 0);
    assert_near(at(d, "C", "2024-02-01 14:00:00", HOUR), 0, 0);
    assert_near(at(d, "A", "2024-01-31 14:00:00", HOUR), 2, 0);
    assert_near(at(d, "A", "2024-03-20 17:00:00", HOUR), 0, 0);
    assert_near(at(d, "A", "2024-03-20 18:00:00", HOUR), 3, 0);
    assert_near(at(d, "A", "2024-03-20 19:00:00", HOUR), 0, 0);
    assert_near(at(d, "B", "2024-03-20 18:00:00", HOUR), 0, 0);
    desk_close(d);
}

TEST(a_long_bar_holds_the_events_of_its_local_dates) {
    Desk *d = desk_open(MEETINGS);
    assert_true(read_column(d, "events", "size"));
    assert_near(at(d, "B", "2024-05-01", DAY), 4, 0);
    assert_near(at(d, "B", "2024-05-02", DAY), 0, 0);
    assert_near(at(d, "B", "2024-04-29", WEEK), -5, 0);
    assert_near(at(d, "B", "2024-05-03", WEEK), -5, 0);
    assert_near(at(d, "B", "2024-04-26", WEEK), 0, 0);
    assert_near(at(d, "A", "2024-03-01", 31 * DAY), 3, 0);
    assert_near(at(d, "A", "2024-03-31", 30 * DAY), 3, 0);
    assert_near(at(d, "A", "2024-02-29", 31 * DAY), 0, 0);
    desk_close(d);
}

TEST(midnights_are_dates_and_texts_are_categories) {
    Desk *d =
        desk_open("CREATE TABLE events AS SELECT '2024-01-31 00:00:00' AS time, 'cpi' AS kind");
    assert_true(read_column(d, "events", "kind"));
    int text = cell_text(at(d, "A", "2024-01-31 15:00:00", HOUR));
    assert_int_equal(text, 0);
    assert_string_equal(d->events.texts.items[text], "cpi");
    desk_close(d);
}

TEST(only_rows_up_to_a_time_are_in_its_fingerprint) {
    Desk *d =
        desk_open(MEETINGS "; CREATE VIEW early AS SELECT * FROM events WHERE date < '2024-04' "
                           "ORDER BY date DESC");
    assert_true(read_column(d, "events", "size"));
    uint64_t in_april = events_fingerprint(&d->events, time_of("2024-04-01"));
    assert_int_not_equal(events_fingerprint(&d->events, TIME_MAX), in_april);
    assert_true(read_column(d, "early", "size"));
    assert_int_equal(events_fingerprint(&d->events, TIME_MAX), in_april);
    desk_close(d);
}

TEST(a_faulty_table_of_events_is_named) {
    Desk *d = desk_open(MEETINGS "; CREATE TABLE odd AS SELECT '1/31/2024' AS time, 1 AS size");
    assert_false(read_column(d, "event", "size"));
    assert_says(d->error, "one of bars, events, odd");
    assert_false(read_column(d, "events", "sise"));
    assert_says(d->error, "the table events has no column \"sise\"");
    assert_false(read_column(d, "odd", "size"));
    assert_says(d->error, "the time \"1/31/2024\"");
    desk_close(d);
}

TEST(a_future_row_is_a_last_one_with_no_target) {
    for (int form = 0; form < 4; form++) {
        bool expected = form & 1;
        bool has = !expected;
        g_autofree char *script = g_strdup_printf(
            "INSERT INTO bars VALUES ('A', '2024-01-02', NULL), ('A', '2024-01-03', 1), "
            "('B', '2024-01-03', %s), ('B', '2024-01-02', 1); %s",
            expected ? "NULL" : "1", form & 2 ? "CREATE INDEX i ON bars(symbol, time)" : "");
        Desk *d = desk_open(script);
        assert_true(read_has_future_rows(&has, &d->table, &d->job, &d->error));
        assert_int_equal(has, expected);
        desk_close(d);
    }
}

RUN_TESTS(CASE(a_date_covers_its_day_and_a_time_its_bar),
          CASE(a_long_bar_holds_the_events_of_its_local_dates),
          CASE(midnights_are_dates_and_texts_are_categories),
          CASE(only_rows_up_to_a_time_are_in_its_fingerprint),
          CASE(a_faulty_table_of_events_is_named), CASE(a_future_row_is_a_last_one_with_no_target))
