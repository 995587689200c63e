#include "forecast/book/positions.h"

#include <math.h>

#include "base/macros.h"
#include "base/sql.h"
#include "data/read/times.h"
#include "data/table_file.h"

#define ONLY_BOOK "book" /* the name of one that has none */
#define MOST_MONEY 1e18

enum { BOOK_COLUMN, TIME_COLUMN, SYMBOL_COLUMN, VALUE_COLUMN };

typedef struct Collector {
    Positions *positions;
    PositionsWanted wanted;
    GHashTable *books;   /* from a name to its Book */
    GHashTable *symbols; /* from a name to its place, plus one */
} Collector;

static void snapshot_clear(void *snapshot) {
    g_array_unref(((Snapshot *)snapshot)->holdings);
}

static void book_free(void *book) {
    Book *b = book;
    g_array_unref(b->snapshots);
    g_free(b->name);
    g_free(b);
}

static Collector collector_open(Positions *p, PositionsWanted wanted) {
    *p = (Positions){.books = g_ptr_array_new_with_free_func(book_free),
                     .symbols = g_ptr_array_new_with_free_func(g_free),
                     .first = TIME_MAX,
                     .last = TIME_MIN};
    return (Collector){.positions = p,
                       .wanted = wanted,
                       .books = g_hash_table_new(g_str_hash, g_str_equal),
                       .symbols = g_hash_table_new(g_str_hash, g_str_equal)};
}

static Book *book_named(Collector *c, const char *name) {
    Book *book = g_hash_table_lookup(c->books, name);
    if (!book) {
        book = g_new(Book, 1);
        book->name = g_strdup(name);
        book->snapshots = g_array_new(false, false, sizeof(Snapshot));
        g_array_set_clear_func(book->snapshots, snapshot_clear);
        g_ptr_array_add(c->positions->books, book);
        g_hash_table_insert(c->books, book->name, book);
    }
    return book;
}

static int symbol_named(Collector *c, const char *name) {
    GPtrArray *symbols = c->positions->symbols;
    int place = GPOINTER_TO_INT(g_hash_table_lookup(c->symbols, name));
    if (place == 0) {
        g_ptr_array_add(symbols, g_strdup(name));
        place = (int)symbols->len;
        g_hash_table_insert(c->symbols, symbols->pdata[place - 1], GINT_TO_POINTER(place));
    }
    return place - 1;
}

static Snapshot *snapshot_of(const Book *book, guint index) {
    return &g_array_index(book->snapshots, Snapshot, index);
}

static guint snapshots_through(const Book *book, Time time) {
    guint low = 0;
    for (guint high = book->snapshots->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (snapshot_of(book, middle)->time <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const Snapshot *positions_at(const Book *book, Time time) {
    guint count = snapshots_through(book, time);
    return count ? snapshot_of(book, count - 1) : NULL;
}

/* NULL if later rows have replaced it by the first time that is wanted. */
static Snapshot *snapshot_to_fill(Book *book, Time time, Time from) {
    guint at = snapshots_through(book, time);
    if (at > 0 && snapshot_of(book, at - 1)->time == time) {
        return snapshot_of(book, at - 1);
    }
    if (at < book->snapshots->len && snapshot_of(book, at)->time <= from) {
        return NULL;
    }
    if (time <= from) {
        g_array_remove_range(book->snapshots, 0, at);
        at = 0;
    }
    Snapshot snapshot = {.time = time, .holdings = g_array_new(false, false, sizeof(Holding))};
    g_array_insert_val(book->snapshots, at, snapshot);
    return snapshot_of(book, at);
}

/* An unreadable value is NaN, and an error only if its row is still there at the end. */
static void collect(Collector *c, const char *book, Time time, const char *symbol, double value) {
    c->positions->first = MIN(c->positions->first, time);
    c->positions->last = MAX(c->positions->last, time);
    if (time > c->wanted.until) {
        return;
    }
    Snapshot *snapshot = snapshot_to_fill(book_named(c, book), time, c->wanted.from);
    if (snapshot) {
        Holding holding = {.symbol = symbol_named(c, symbol), .value = value};
        g_array_append_val(snapshot->holdings, holding);
    }
}

static int compare_books(const void *a, const void *b) {
    return strcmp((*(Book *const *)a)->name, (*(Book *const *)b)->name);
}

static int compare_holdings(const void *a, const void *b, void *names) {
    char **of = names;
    return strcmp(of[((const Holding *)a)->symbol], of[((const Holding *)b)->symbol]);
}

static bool settle(const Snapshot *snapshot, const Book *book, char **names, Error *error) {
    g_array_sort_with_data(snapshot->holdings, compare_holdings, names);
    const Holding *holdings = &g_array_index(snapshot->holdings, Holding, 0);
    g_autofree char *when = snapshot->time == UNDATED
                                ? g_strdup("")
                                : g_strconcat(" at ", time_brief(snapshot->time).text, NULL);
    for (guint i = 0; i < snapshot->holdings->len; i++) {
        const char *symbol = names[holdings[i].symbol];
        if (!*book->name || !*symbol) {
            return error_input(error, "a row%s has no %s; fill it in", when,
                               *symbol ? "book" : "symbol");
        }
        if (!(fabs(holdings[i].value) <= MOST_MONEY)) {
            return error_input(error, "the value of %s in %s%s is not a plain amount of money",
                               symbol, book->name, when);
        }
        if (i > 0 && holdings[i].symbol == holdings[i - 1].symbol) {
            return error_input(error, "%s has two rows of %s%s; add them up, or remove one",
                               book->name, symbol, when);
        }
    }
    return true;
}

static bool collector_close(Collector *c, bool ok, Error *error) {
    const Positions *p = c->positions;
    g_hash_table_unref(c->books);
    g_hash_table_unref(c->symbols);
    g_ptr_array_sort(p->books, compare_books);
    for (guint b = 0; ok && b < p->books->len; b++) {
        const Book *book = p->books->pdata[b];
        for (guint i = 0; ok && i < book->snapshots->len; i++) {
            ok = settle(snapshot_of(book, i), book, (char **)p->symbols->pdata, error);
        }
    }
    return ok;
}

static double money_of(sqlite3_value *value) {
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value) : NAN;
}

static bool find_book_column(bool *has_book, sqlite3 *db, const char *table, Error *error) {
    sqlite3_stmt *all = NULL;
    bool ok = sql_prepare(&all, db, error, "SELECT * FROM \"%w\"", table);
    for (int i = 0; ok && i < sqlite3_column_count(all); i++) {
        *has_book |= g_ascii_strcasecmp(sql_column_name(all, i), "book") == 0;
    }
    sqlite3_finalize(all);
    return ok;
}

static bool scan(Collector *c, sqlite3 *db, const char *table, Error *error) {
    sqlite3_stmt *rows = NULL;
    bool has_book = false;
    bool ok = find_book_column(&has_book, db, table, error);
    ok = ok && sql_prepare(&rows, db, error, "SELECT %s, time, symbol, value FROM \"%w\"",
                           has_book ? "book" : "'" ONLY_BOOK "'", table);
    if (!ok) {
        return error_prefix(error, "it needs the columns book, time, symbol and value");
    }
    while (sql_next(rows, &ok, error)) {
        Time time = 0;
        if (!time_from_sql(&time, sqlite3_column_value(rows, TIME_COLUMN))) {
            ok = error_input(error, "a row of %.100s has the time \"%.40s\"; write YYYY-MM-DD",
                             sql_text(rows, BOOK_COLUMN), sql_text(rows, TIME_COLUMN));
            break;
        }
        collect(c, sql_text(rows, BOOK_COLUMN), time, sql_text(rows, SYMBOL_COLUMN),
                money_of(sqlite3_column_value(rows, VALUE_COLUMN)));
    }
    sqlite3_finalize(rows);
    return ok;
}

bool positions_read_table(Positions *p, const Job *job, PositionsWanted wanted, Error *error) {
    Collector c = collector_open(p, wanted);
    SqlSnapshot database = {0};
    bool ok = sql_snapshot_open(&database, job->data.database, error);
    ok = ok && scan(&c, database.db, job->risk.positions, error);
    ok = ok && sql_snapshot_check(&database, error);
    sql_snapshot_close(&database);
    return collector_close(&c, ok, error) ||
           error_prefix(error, "risk.positions, %s", job->risk.positions);
}

bool positions_check(const Job *job, Error *error) {
    Positions positions = {0};
    PositionsWanted all = {.from = TIME_MIN, .until = TIME_MAX};
    bool ok = !job->risk.positions || positions_read_table(&positions, job, all, error);
    positions_free(&positions);
    return ok;
}

static bool visit_row(void *collector, const FileValue *row, Error *error) {
    (void)error;
    collect(collector, row[BOOK_COLUMN].missing ? ONLY_BOOK : row[BOOK_COLUMN].text,
            row[TIME_COLUMN].missing ? UNDATED : row[TIME_COLUMN].time, row[SYMBOL_COLUMN].text,
            row[VALUE_COLUMN].number);
    return true;
}

bool positions_read_file(Positions *p, const char *path, PositionsWanted wanted, Error *error) {
    static const FileColumn columns[] = {
        [BOOK_COLUMN] = {.name = "book", .type = FILE_TEXT, .optional = true},
        [TIME_COLUMN] = {.name = "time", .type = FILE_TIME, .optional = true},
        [SYMBOL_COLUMN] = {.name = "symbol", .type = FILE_TEXT},
        [VALUE_COLUMN] = {.name = "value", .type = FILE_NUMBER},
    };
    Collector c = collector_open(p, wanted);
    if (!table_file_read(path, columns, COUNT_OF(columns), visit_row, &c, error)) {
        return collector_close(&c, false, error);
    }
    return collector_close(&c, true, error) || error_prefix(error, "%s", path);
}

static gboolean has_name(const void *book, const void *name) {
    return strcmp(((const Book *)book)->name, name) == 0;
}

bool positions_choose(Positions *p, const char *const *names, int count, Error *error) {
    for (int i = 0; i < count; i++) {
        if (!g_ptr_array_find_with_equal_func(p->books, names[i], has_name, NULL)) {
            return error_input(error, "there is no book %s at those times", names[i]);
        }
    }
    for (guint at = p->books->len; count > 0 && at-- > 0;) {
        bool is_chosen = false;
        for (int i = 0; i < count; i++) {
            is_chosen |= has_name(p->books->pdata[at], names[i]);
        }
        if (!is_chosen) {
            g_ptr_array_remove_index(p->books, at);
        }
    }
    return true;
}

void positions_free(Positions *p) {
    g_clear_pointer(&p->books, g_ptr_array_unref);
    g_clear_pointer(&p->symbols, g_ptr_array_unref);
}
