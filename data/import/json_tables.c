/* The tables of a JSON document, at any depth: lists of records or of rows, values by date, and
 * columns side by side. What an object states beside a table, such as its symbol, goes with it. */
#include <string.h>

#include "data/import/heading.h"
#include "data/import/json_scan.h"
#include "data/import/readers.h"
#include "data/import/stamp.h"

enum { MAX_DEPTH = 8, MAX_KEYS = 2000, MAX_TABLES = 1000000 };

typedef struct Reader {
    Spool *spool;
    GString *room, *name;
    GHashTable *places; /* of each column, from 1, by its name */
    GArray *columns;    /* a JsonItem for each: its value in the row at hand */
    const char *bars;   /* the value of that key, whose own keys are symbols */
    const char *item;   /* of a list, that was entered last */
    int64_t line;
    Error *error;
} Reader;

/* Valid until the next call. */
static const char *text_of(Reader *r, const char *value) {
    return json_scan_cell(r->room, value).text;
}

static const char *kept_text_of(Reader *r, const char *value) {
    return g_string_chunk_insert_const(r->spool->texts, text_of(r, value));
}

static Meaning meaning_of(Reader *r, JsonItem member) {
    return heading_sense(text_of(r, member.key)).meaning;
}

static const char *member_of(Reader *r, const char *object, const char *const *keys) {
    JSON_EACH(member, object) {
        if (*member.value == '[' && g_strv_contains(keys, text_of(r, member.key))) {
            return member.value;
        }
    }
    return NULL;
}

/* A key that says nothing of its table, as in {"AAPL": {"values": [...]}}. */
static bool is_wrapper(const char *key) {
    static const char *const words[] = {"data",    "values", "bars",       "candles", "result",
                                        "results", "prices", "historical", "history", "series",
                                        "items",   "rows",   "records",    "quotes",  NULL};
    return g_strv_contains(words, key);
}

static bool is_description(Reader *r, JsonItem member) {
    return *member.value == '{' && strcasestr(text_of(r, member.key), "meta");
}

static bool is_date(Reader *r, const char *value) {
    Stamp stamp;
    return value && *value == '"' && stamp_parse(&stamp, text_of(r, value)) &&
           stamp_is_likely(&stamp);
}

static void begin(Reader *r, Table table) {
    spool_begin(r->spool, table);
    g_hash_table_remove_all(r->places);
    g_array_set_size(r->columns, 0);
    r->line = 0;
}

static void add(Reader *r, const char *value) {
    spool_add(r->spool, json_scan_cell(r->room, value));
}

static bool end_row(Reader *r) {
    return spool_end_row(r->spool, ++r->line, r->error);
}

/* A column that is new gets a cell in the row at hand, which is then the header. */
static JsonItem *column_named(Reader *r, const char *name) {
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(r->places, name));
    if (place == 0) {
        place = g_array_set_size(r->columns, r->columns->len + 1)->len;
        g_hash_table_insert(r->places, g_strdup(name), GUINT_TO_POINTER(place));
        spool_add(r->spool, (Cell){.kind = CELL_TEXT, .text = name});
    }
    return &g_array_index(r->columns, JsonItem, place - 1);
}

/* An inner object, such as {"mid": {"o": 1}}, lends the record its keys, or else longer ones. */
static bool place_members(Reader *r, const char *record, const char *outer_key) {
    bool has_inner = false;
    JSON_EACH(member, record) {
        has_inner |= *member.value == '{';
        if (json_scan_is_container(member.value)) {
            continue;
        }
        JsonItem *column = column_named(r, text_of(r, member.key));
        if (column->value && outer_key) {
            g_string_printf(r->name, "%s_", text_of(r, outer_key));
            column = column_named(r, g_string_append(r->name, text_of(r, member.key))->str);
        }
        if (column->value) {
            return error_input(r->error, "a record has the key \"%.40s\" twice; correct it",
                               text_of(r, member.key));
        }
        if (r->columns->len > MAX_KEYS) {
            return error_input(r->error, "its records have more than the limit of %d keys",
                               MAX_KEYS);
        }
        *column = member;
    }
    JSON_EACH(member, has_inner && !outer_key ? record : NULL) {
        if (*member.value == '{' && !place_members(r, member.value, member.key)) {
            return false;
        }
    }
    return true;
}

/* A list of records, or records by date. The first pass finds the keys, for the header. */
static bool write_records(Reader *r, const char *records, Table table) {
    begin(r, table);
    for (int pass = 0; pass < 2; pass++) {
        JSON_EACH(record, records) {
            memset(r->columns->data, 0, r->columns->len * sizeof(JsonItem));
            if (*record.value != '{') {
                return error_input(r->error, "\"%.20s\" stands among records; remove it",
                                   record.value);
            }
            if (!place_members(r, record.value, NULL)) {
                return false;
            }
            if (record.key) {
                column_named(r, "time")->value = record.key;
            }
            for (guint i = 0; pass == 1 && i < r->columns->len; i++) {
                add(r, g_array_index(r->columns, JsonItem, i).value);
            }
            if (pass == 1 && !end_row(r)) {
                return false;
            }
        }
        if (pass == 0 && !end_row(r)) {
            return false;
        }
    }
    return true;
}

static bool write_row(Reader *r, const char *label, const char *values) {
    if (label) {
        add(r, label);
    }
    if (!json_scan_is_container(values)) {
        add(r, values);
    }
    JSON_EACH(item, values) {
        add(r, item.value);
        if (r->spool->count > MAX_CELLS) {
            return error_input(r->error, "a row has more than the limit of %d values", MAX_CELLS);
        }
    }
    return end_row(r);
}

/* A list of rows, or values by date. pandas' "split" has names and an index beside them. */
static bool write_rows(Reader *r, const char *rows, const char *names, const char *index,
                       Table table) {
    JsonItem label = json_scan_first(index);
    begin(r, table);
    bool ok = !names || write_row(r, index ? "null" : NULL, names);
    JSON_EACH(row, rows) {
        ok = ok && write_row(r, row.key ? row.key : label.value, row.value);
        label = json_scan_next(label);
    }
    return ok;
}

/* A list of scalars; or pandas' object of them, by row number or by date. */
static bool is_column(Reader *r, const char *value) {
    JsonItem first = json_scan_first(value);
    return first.value && !json_scan_is_container(first.value) &&
           (!first.key || g_ascii_isdigit(first.key[1]) || is_date(r, first.key)) &&
           (!first.key || !strchr(text_of(r, first.key), ' ') || is_date(r, first.key));
}

static int64_t count_items(const char *container) {
    int64_t count = 0;
    JSON_EACH(item, container) {
        count++;
    }
    return count;
}

/* The member that heads columns side by side: their times, or else their closes. */
static const char *leading_column(Reader *r, const char *object) {
    const char *leader = NULL;
    JSON_EACH(member, object) {
        Meaning meaning = is_column(r, member.value) ? meaning_of(r, member) : MEANS_NOTHING;
        if (meaning == MEANS_TIME) {
            return member.value;
        }
        if (meaning == MEANS_CLOSE) {
            leader = member.value;
        }
    }
    return leader;
}

/* All columns of that length, as far in as {"indicators": {"quote": [{"close": [...]}]}}. */
static bool find_columns(Reader *r, const char *container, int64_t length, int depth) {
    JSON_EACH(member, depth < MAX_DEPTH ? container : NULL) {
        if (!member.key || !is_column(r, member.value)) {
            if (!is_description(r, member) && !find_columns(r, member.value, length, depth + 1)) {
                return false;
            }
        } else if (count_items(member.value) == length && r->columns->len < MAX_KEYS) {
            JsonItem *column = column_named(r, text_of(r, member.key));
            if (column->value) {
                return error_input(r->error, "it has two lists \"%.40s\" for one list of times",
                                   text_of(r, member.key));
            }
            *column = json_scan_first(member.value);
        } else if (depth == 0 ? length < count_items(member.value) || meaning_of(r, member)
                              : meaning_of(r, member) >= MEANS_OPEN) {
            return error_input(r->error,
                               "its list \"%.40s\" is not as long as the others; fetch it again",
                               text_of(r, member.key));
        }
    }
    return true;
}

static bool write_columns(Reader *r, const char *object, const char *leader, Table table) {
    bool is_dated = is_date(r, json_scan_first(leader).key);
    begin(r, table);
    if (is_dated) {
        add(r, "\"time\"");
    }
    bool ok = find_columns(r, object, count_items(leader), 0) && end_row(r);
    JSON_EACH(row, leader) {
        if (is_dated) {
            add(r, row.key);
        }
        g_string_assign(r->name, text_of(r, row.key));
        for (guint i = 0; ok && i < r->columns->len; i++) {
            JsonItem *column = &g_array_index(r->columns, JsonItem, i);
            ok = strcmp(text_of(r, column->key), r->name->str) == 0 ||
                 error_input(r->error,
                             "its columns differ in their keys, at \"%.40s\"; save it "
                             "as a list of records",
                             r->name->str);
            add(r, column->value);
            *column = json_scan_next(*column);
        }
        ok = ok && end_row(r);
    }
    return ok;
}

/* An item of a list has no key, so its own name stands for one. */
static void note_statements(Reader *r, Table *table, const char *object, bool is_item) {
    static const char *const long_bars[] = {"1d", "1day", "1wk", "1week", "1mo", "1month", NULL};
    JSON_EACH(member, object) {

        if (*member.value != '"' || member.value[1] == '"') {
            continue;
        }
        Heading key = heading_fold(text_of(r, member.key));
        Sense sense = heading_sense(key.text);
        const char *value = text_of(r, member.value);
        if (heading_may_number(sense) && strcmp(key.text, "code") != 0) { /* a status, maybe */
            table->symbol = kept_text_of(r, member.value);
        } else if (is_item && (sense.meaning == MEANS_SYMBOL || strcmp(key.text, "id") == 0)) {
            table->part = kept_text_of(r, member.value);
        } else if (strstr(key.text, "zone") &&
                   (strchr(value, '/') || (!table->zone && stamp_zone_named(value)))) {
            table->zone = kept_text_of(r, member.value);
        } else if (strstr(key.text, "granularity") || strcmp(key.text, "interval") == 0) {
            table->is_daily = g_strv_contains(long_bars, value);
        }
    }
}

/* Whether it has a time of its own, and so is a row, unless it also wraps a table. */
static bool is_record(Reader *r, const char *object, bool needs_close) {
    bool has_time = false;
    JSON_EACH(member, object) {
        if (!json_scan_is_container(member.value)) {
            has_time |= meaning_of(r, member) == MEANS_TIME || is_date(r, member.value);
            needs_close &= meaning_of(r, member) != MEANS_CLOSE;
        } else if (json_scan_is_container(json_scan_first(member.value).value) &&
                   (is_wrapper(text_of(r, member.key)) || count_items(member.value) > 4)) {
            return false;
        }
    }
    return has_time && !needs_close && !leading_column(r, object);
}

static bool find_tables(Reader *r, const char *value, Table table, int depth);

/* Beside "prices", the key "market_caps" names a field too, and not a symbol. */
static bool find_in_members(Reader *r, const char *object, Table table, int depth) {
    bool keys_are_fields = false;
    bool keys_are_symbols = object == r->bars;
    JSON_EACH(member, object) {
        keys_are_fields |=
            json_scan_is_container(member.value) && heading_is_field_word(text_of(r, member.key));
    }
    JSON_EACH(member, object) {
        Table inner = table;
        if (!json_scan_is_container(member.value)) {
            continue;
        }
        const char *key = kept_text_of(r, member.key);
        inner.field = keys_are_fields ? key : NULL;
        if (strcmp(key, "bars") == 0) {
            r->bars = member.value;
        }
        if (keys_are_symbols) {
            inner.symbol = inner.part = key;
        } else if (!keys_are_fields && !is_wrapper(key)) {
            inner.part = key;
        }
        if (!find_tables(r, member.value, inner, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool find_in_object(Reader *r, const char *object, Table table, int depth) {
    JsonItem first = json_scan_first(object);
    if (is_date(r, first.key)) {
        return *first.value == '{' ? write_records(r, object, table)
                                   : write_rows(r, object, NULL, NULL, table);
    }
    note_statements(r, &table, object, object == r->item);
    JSON_EACH(member, object) {
        if (is_description(r, member)) {
            note_statements(r, &table, member.value, object == r->item);
        }
    }
    const char *names = member_of(r, object, (const char *[]){"columns", "column_names", NULL});
    const char *rows = names ? member_of(r, object, (const char *[]){"data", NULL}) : NULL;
    if (rows && is_column(r, names) && rows[1 + strspn(rows + 1, " \t\r\n")] == '[') {
        return write_rows(r, rows, names, member_of(r, object, (const char *[]){"index", NULL}),
                          table);
    }
    const char *leader = leading_column(r, object);
    return leader ? write_columns(r, object, leader, table)
                  : find_in_members(r, object, table, depth);
}

static bool find_tables(Reader *r, const char *value, Table table, int depth) {
    const char *first = json_scan_first(value).value;
    guint before = r->spool->tables->len;
    if (before > MAX_TABLES) {
        return error_input(r->error, "it has more than the limit of %d tables", MAX_TABLES);
    }
    if (!first || depth > MAX_DEPTH) {
        return true;
    }
    if (*value == '{') {
        return find_in_object(r, value, table, depth);
    }
    if (*first == '[' && !json_scan_is_container(json_scan_first(first).value)) {
        return write_rows(r, value, NULL, NULL, table);
    }
    bool is_alone = depth == 0 && !json_scan_next(json_scan_first(value)).value;
    bool has_records = *first == '{' && is_record(r, first, is_alone);
    JSON_EACH(item, has_records ? NULL : value) {
        r->item = item.value;
        if (!find_tables(r, item.value, table, depth + 1)) {
            return false;
        }
    }
    return *first != '{' || r->spool->tables->len > before || write_records(r, value, table);
}

/* A header such as [Date],[Close] starts with a bracket too. */
bool json_tables_fit(const char *text) {
    text += strspn(text, " \t\r\n");
    const char *second = *text ? text + 1 + strspn(text + 1, " \t\r\n") : text;
    return (*text == '[' && strchr("[{]", *second)) || (*text == '{' && strchr("\"}", *second)) ||
           (*text == '[' && (g_ascii_isdigit(*second) || *second == '"'));
}

bool json_tables_read(Spool *spool, Decoder *decoder, Error *error) {
    if (!decoder_read(decoder, MAX_JSON_BYTES + 1, error)) {
        return false;
    }
    if (decoder->text->len > MAX_JSON_BYTES) {
        return error_input(
            error, "it is larger than the limit of 256 MB for JSON; split it, or save it as CSV");
    }
    if (!json_scan_check(decoder->text->str, error)) {
        return false;
    }
    Reader r = {.spool = spool,
                .room = g_string_new(""),
                .name = g_string_new(""),
                .places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                .columns = g_array_sized_new(false, true, sizeof(JsonItem), 1),
                .error = error};
    /* The document is the list of its values: mostly one, or else one on each line. */
    bool ok = find_tables(&r, g_string_prepend_c(decoder->text, '[')->str, (Table){0}, 0);
    g_array_unref(r.columns);
    g_hash_table_unref(r.places);
    g_string_free(r.name, true);
    g_string_free(r.room, true);
    return ok;
}
