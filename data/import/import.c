#include "data/import/import.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "data/import/load.h"
#include "data/import/packing.h"
#include "data/import/unpack.h"

typedef struct Importer {
    const ImportOptions *options;
    Store store;
    json_t *reports;
    GPtrArray *passed_over; /* for each table that is, its name and why */
    const char *other;      /* the first of those at this path that was not empty */
} Importer;

/* Among a file's tables, a list of contents or of changes has dates too. But it is short, names no
 * field, and has words beside its figures. */
static bool check_has_bars(Sheet *s, Error *error) {
    bool has_values = false;
    bool has_words = false;
    bool looks_like_bars =
        s->spool->tables->len == 1 || s->options->table || s->options->columns || s->stamps > 50;
    for (int i = 0; i < s->width; i++) {
        const SheetColumn *c = &s->columns[i];
        if (sheet_is_used(s, i)) {
            has_values |= c->numbers || c->formulas || c->sense.meaning >= MEANS_OPEN;
            has_words |= !c->numbers && !c->dates && (!c->label || s->stamps <= 5);
            looks_like_bars |= c->sense.meaning >= MEANS_OPEN;
        }
    }
    bool names_time = s->columns[s->time].sense.meaning == MEANS_TIME;
    looks_like_bars |= s->symbol == NO_COLUMN ? !has_words : names_time;
    if (s->stamps == 0) {
        return error_input(error, "line %" PRId64 " has a time that cannot be read; try --columns",
                           s->sample[s->dated].line);
    }
    if (!has_values || !looks_like_bars) {
        s->content = has_values ? CONTENT_OTHER : CONTENT_NOTHING;
        return error_input(error, has_values ? "it looks like notes; --table reads it"
                                             : "it has times but no values");
    }
    return true;
}

static bool read_sheet(Sheet *s, Error *error) {
    const char *wanted = s->options->table;
    if (wanted && g_strcmp0(s->table->part, wanted) != 0) {
        s->content = CONTENT_OTHER;
        return error_input(error,
                           "--table chooses a sheet or a JSON list to read into bars, and none "
                           "with bars is called %.40s",
                           wanted);
    }
    if (!wanted && s->table->is_hidden) {
        s->content = CONTENT_OTHER;
        return error_input(error, "it is hidden; --table reads it");
    }
    return sheet_layout(s, error) && sheet_keys(s, error) && sheet_survey(s, error) &&
           check_has_bars(s, error);
}

static bool check_clear(const Sheet *s, Error *error) {
    if (s->unclear_date.count) {
        return error_input(error,
                           "line %" PRId64 ": in \"%s\" it is not clear which is the day and which "
                           "the month; say so with --dates dmy, mdy or ymd",
                           s->unclear_date.line, s->unclear_date.example);
    }
    return !s->unclear_number.count ||
           error_input(error,
                       "line %" PRId64 ": in \"%s\" it is not clear whether the mark is for "
                       "decimals or thousands; say so with --decimal point or comma",
                       s->unclear_number.line, s->unclear_number.example);
}

/* Of the sheet, only the members that sheet_open() needs are set. */
static bool import_sheet(Importer *importer, Sheet unread, Error *error) {
    Sheet sheet = unread;
    sheet_open(&sheet);
    bool ok = read_sheet(&sheet, error);
    if (sheet.content != CONTENT_BARS) {
        char *why = g_strdup_printf("%s: %s", sheet.name, error->message);
        g_ptr_array_add(importer->passed_over, why);
        if (sheet.content == CONTENT_OTHER && !importer->other) {
            importer->other = why;
        }
        ok = true;
    } else if (ok && sheet_is_across(&sheet)) {
        Spool turned = {0};
        ok = spool_open(&turned, packing_allowance(sheet.spool->size), error) &&
             sheet_turn(&turned, &sheet, error);
        unread.table = (const Table *)(void *)turned.tables->data;
        ok = ok && import_sheet(importer, unread, error) && spool_check(&turned, error);
        spool_close(&turned);
    } else {
        ok = ok && check_clear(&sheet, error) && sheet_times(&sheet, error) &&
             sheet_columns(&sheet, error) &&
             load_sheet(importer->reports, &importer->store, &sheet, error);
    }
    sheet_close(&sheet);
    return ok;
}

/* --table does not change what a sheet is named after. */
static bool has_several_with_bars(const Spool *spool, ImportOptions options) {
    int count = 0;
    options.table = NULL;
    options.on_progress = NULL;
    for (guint i = 0; i < spool->tables->len && spool->tables->len > 1 && count < 2; i++) {
        Sheet sheet = {&options, spool, &g_array_index(spool->tables, Table, i)};
        sheet_open(&sheet);
        read_sheet(&sheet, &(Error){0});
        count += sheet.content == CONTENT_BARS;
        sheet_close(&sheet);
    }
    return count > 1;
}

static char *name_of(const Spool *spool, const Table *table) {
    const char *part = table->part ? table->part : table->symbol;
    if (spool->tables->len == 1 || (!part && !table->field)) {
        return g_strdup(spool->name);
    }
    return g_build_filename(spool->name, part ? part : "", table->field, NULL);
}

static bool import_spool(void *context, const Spool *spool, Error *error) {
    Importer *importer = context;
    bool is_alone = !has_several_with_bars(spool, *importer->options);
    bool ok = true;
    if (spool->tables->len == 0) {
        g_ptr_array_add(importer->passed_over,
                        g_strdup_printf("%s: it is empty, or has no list of records", spool->name));
    }
    for (guint i = 0; ok && i < spool->tables->len; i++) {
        const Table *table = &g_array_index(spool->tables, Table, i);
        char *name = name_of(spool, table);
        Sheet sheet = {importer->options, spool, table, name, is_alone};
        ok = (import_sheet(importer, sheet, error) && spool_check(spool, error)) ||
             error_prefix(error, "%s", name);
        g_free(name);
    }
    return ok;
}

/* A path may be empty, as a delisted symbol's download is; but what it holds must have bars. */
static bool import_path(Importer *importer, const char *path, Error *error) {
    static const char remedy[] = "say what it is, as in --encoding CP1252 for a Western Excel, or "
                                 "CP1250, GBK, SHIFT_JIS or UTF-16LE";
    size_t before = json_array_size(importer->reports);
    importer->other = NULL;
    return unpack_each(path, importer->options->encoding, remedy, import_spool, importer, error) &&
           (json_array_size(importer->reports) > before || !importer->other ||
            error_input(error, "%s", importer->other));
}

static bool import_all(Importer *importer, char *const *paths, int count, Error *error) {
    const GPtrArray *passed = importer->passed_over;
    for (int i = 0; i < count; i++) {
        if (!import_path(importer, paths[i], error)) {
            return false;
        }
    }
    if (json_array_size(importer->reports) == 0) {
        return passed->len ? error_input(error, "%s", (char *)passed->pdata[0])
                           : error_input(error, "%s holds no .csv, .tsv, .txt, .json or .xlsx file",
                                         paths[0]);
    }
    for (guint i = 0; i < passed->len && !importer->options->table; i++) {
        log_warning("passed over %s", (char *)passed->pdata[i]);
    }
    return sql_run(importer->store.db, error, "COMMIT");
}

json_t *import(char *const *paths, int count, const ImportOptions *options, Error *error) {
    /* A dry run fills a database that SQLite deletes, so that it meets every fault that a real one
     * would. */
    const char *path = options->database;
    bool is_new = path && !path_exists(path);
    sqlite3 *db = NULL;
    if (path ? !sql_open(&db, path, true, error)
             : sqlite3_open("", &db) != SQLITE_OK && !sql_fail(db, error)) {
        return NULL;
    }
    Importer importer = {.options = options,
                         .reports = json_array(),
                         .passed_over = g_ptr_array_new_with_free_func(g_free)};
    bool ok = store_open(&importer.store, db, error);
    is_new &= ok; /* only while it is ours alone */
    ok = ok && import_all(&importer, paths, count, error);
    store_close(&importer.store);
    sqlite3_close(db);
    g_ptr_array_unref(importer.passed_over);
    if (!ok) {
        g_clear_pointer(&importer.reports, json_decref);
    }
    if (!ok && is_new) {
        unlink(path);
    }
    return importer.reports;
}
