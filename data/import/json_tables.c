#include "data/import/json_tables.h"

#include <ctype.h>
#include <string.h>

#include "base/date.h"
#include "base/json.h"
#include "base/names.h"
#include "data/import/heading.h"

enum { MOST_DEPTH = 6, MOST_KEYS = 2000 };

static int next_mark(FILE *text) {
    int c = 0;
    while (isspace(c = getc(text))) {
    }
    return c;
}

/* A header such as [Date],[Close] starts with a bracket too. */
bool json_tables_fit(FILE *text) {
    rewind(text);
    int first = next_mark(text);
    int second = next_mark(text);
    return second != EOF &&
           ((first == '[' && strchr("[{]", second)) || (first == '{' && strchr("\"}", second)));
}

static void write_value(FILE *table, const json_t *value, bool is_first) {
    char number[32] = "";
    if (json_is_integer(value)) {
        snprintf(number, sizeof number, "%lld", json_integer_value(value));
    } else if (json_is_real(value)) {
        snprintf(number, sizeof number, "%.17g", json_real_value(value));
    } else if (json_is_boolean(value)) {
        number[0] = json_is_true(value) ? '1' : '0';
    }
    unpacked_cell(table, json_is_string(value) ? json_string_value(value) : number, is_first);
}

/* A record's inner objects, such as {"mid": {"o": 1}}, lend it their keys, or else longer ones. */
static void flatten(json_t *record) {
    json_t *added = json_object();
    const char *name = NULL;
    json_t *inner = NULL;
    json_object_foreach(record, name, inner) {
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(inner, key, value) {
            char longer[128];
            snprintf(longer, sizeof longer, "%s_%s", name, key);
            json_object_set_nocheck(
                added, json_object_get(record, key) || json_object_get(added, key) ? longer : key,
                value);
        }
    }
    json_object_update_missing(record, added);
    json_decref(added);
}

static bool write_records(FILE *table, json_t *records, Error *error) {
    Names keys = {0};
    size_t index = 0;
    json_t *record = NULL;
    bool ok = true;
    json_array_foreach(records, index, record) {
        const char *key = NULL;
        json_t *value = NULL;
        flatten(record);
        json_object_foreach(record, key, value) {
            ok = ok && (json_is_object(value) || names_add(&keys, key, error) >= 0);
        }
        ok = ok && (json_is_object(record) ||
                    error_input(error, "item %zu is not a record, as the first is", index + 1));
        ok = ok &&
             (keys.count <= MOST_KEYS ||
              error_input(error, "its records have more than the limit of %d keys", MOST_KEYS));
    }
    for (size_t row = 0; ok && row <= json_array_size(records); row++) {
        for (int i = 0; i < keys.count; i++) {
            row ? write_value(table,
                              json_object_get(json_array_get(records, row - 1), keys.items[i]),
                              i == 0)
                : unpacked_cell(table, keys.items[i], i == 0);
        }
        putc('\n', table);
    }
    names_free(&keys);
    return ok;
}

static bool write_rows(FILE *table, const json_t *rows, Error *error) {
    for (size_t row = 0; row < json_array_size(rows); row++) {
        const json_t *cells = json_array_get(rows, row);
        if (!json_is_array(cells)) {
            return error_input(error, "item %zu is not a list, as the first is", row + 1);
        }
        for (size_t i = 0; i < json_array_size(cells); i++) {
            write_value(table, json_array_get(cells, i), i == 0);
        }
        putc('\n', table);
    }
    return true;
}

static bool is_dated(const char *key) {
    Time time = 0;
    return time_parse(&time, NULL, key) || (strlen(key) >= 9 && !key[strspn(key, "0123456789")]);
}

/* {"2024-01-02": {...}} */
static json_t *records_by_date(json_t *object) {
    json_t *records = json_array();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        json_t *record = json_pack("{ss}", "time", key);
        json_is_object(value) ? json_object_update_missing(record, value)
                              : json_object_set(record, "close", value);
        json_array_append_new(records, record);
    }
    return records;
}

/* {"t": [...], "c": [...]}, or pandas' {"close": {"2024-01-02": ...}}; NULL unless one is a close.
 */
static json_t *records_of_columns(json_t *object) {
    json_t *by_row = json_object();
    bool has_close = false;
    const char *name = NULL;
    json_t *column = NULL;
    json_object_foreach(object, name, column) {
        size_t count = json_array_size(column) + json_object_size(column);
        void *at = json_object_iter(column);
        has_close |= count > 0 && heading_sense(name).meaning == MEANS_CLOSE;
        for (size_t i = 0; i < count; i++, at = json_object_iter_next(column, at)) {
            char number[24];
            snprintf(number, sizeof number, "%zu", i);
            const char *row = at ? json_object_iter_key(at) : number;
            if (!json_object_get(by_row, row)) {
                json_object_set_new(by_row, row,
                                    at && is_dated(row) ? json_pack("{ss}", "time", row)
                                                        : json_object());
            }
            json_object_set(json_object_get(by_row, row), name,
                            at ? json_object_iter_value(at) : json_array_get(column, i));
        }
    }
    json_t *records = has_close ? json_array() : NULL;
    json_object_foreach(by_row, name, column) {
        json_array_append(records, column);
    }
    json_decref(by_row);
    return records;
}

/* The value as a list of rows, or NULL. */
static json_t *table_of(json_t *value) {
    const json_t *first = json_array_get(value, 0);
    void *start = json_object_iter(value);
    if (json_is_array(first) || json_is_object(first)) {
        return json_incref(value);
    }
    json_t *names = json_object_get(value, "columns");
    json_t *rows = json_object_get(value, "data");
    names = names ? names : json_object_get(value, "column_names");
    if (json_is_array(names) && json_is_array(json_array_get(rows, 0))) { /* pandas' "split" */
        const json_t *index = json_object_get(value, "index");
        for (size_t i = 0; index && i <= json_array_size(rows); i++) {
            json_array_insert_new(i ? json_array_get(rows, i - 1) : names, 0,
                                  i ? json_incref(json_array_get(index, i - 1)) : json_string(""));
        }
        json_array_insert(rows, 0, names);
        return json_incref(rows);
    }
    return !start                                  ? NULL
           : is_dated(json_object_iter_key(start)) ? records_by_date(value)
                                                   : records_of_columns(value);
}

/* Adds each table to `found`, as [the key that it lies under, its rows]. */
static void find_tables(json_t *found, const char *name, json_t *value, int depth) {
    json_t *table = table_of(value);
    const char *key = NULL;
    json_t *inner = NULL;
    if (table) {
        json_array_append_new(found, json_pack("[so]", name, table));
        return;
    }
    json_object_foreach(value, key, inner) {
        static const char wrappers[] = " data values bars candles results prices historical ";
        char word[40];
        snprintf(word, sizeof word, " %s ", key);
        if (depth < MOST_DEPTH) { /* {"AAPL": {"values": [...]}} */
            find_tables(found, strstr(wrappers, word) ? name : key, inner, depth + 1);
        }
    }
}

static json_t *read_document(const Unpacked *text, Error *error) {
    json_t *values = json_array();
    json_error_t fault;
    rewind(text->stream);
    for (int c = 0; (c = next_mark(text->stream)) != EOF;) {
        ungetc(c, text->stream);
        json_t *value =
            json_loadf(text->stream, JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &fault);
        if (!value) {
            error_input(error,
                        "its JSON is faulty at line %d (%s); correct it, or if it is not UTF-8 say "
                        "so with --encoding",
                        fault.line + (int)json_array_size(values), fault.text);
            json_decref(values);
            return NULL;
        }
        json_array_append_new(values, value);
    }
    json_t *document =
        json_incref(json_array_size(values) == 1 ? json_array_get(values, 0) : values);
    json_decref(values);
    return document;
}

bool json_tables_each(const Unpacked *text, TableVisitor *visit, void *context, Error *error) {
    if (text->size > MAX_JSON_BYTES) {
        return error_input(
            error, "it is larger than the limit of 256 MB for JSON; split it, or save it as CSV");
    }
    json_t *document = read_document(text, error);
    json_t *found = json_array();
    bool ok = document != NULL;
    find_tables(found, "", document, 0);
    for (size_t i = 0; ok && i < json_array_size(found); i++) {
        const char *name = json_string_value(json_array_get(json_array_get(found, i), 0));
        json_t *rows = json_array_get(json_array_get(found, i), 1);
        FILE *table = unpacked_temporary(error);
        ok = table && (json_is_array(json_array_get(rows, 0)) ? write_rows(table, rows, error)
                                                              : write_records(table, rows, error));
        ok = table &&
             unpacked_hand_over(table, ok, json_array_size(found) > 1 && *name ? name : NULL, visit,
                                context, error);
    }
    json_decref(found);
    json_decref(document);
    return ok;
}
