#include "data/import/merges.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 16384 };

typedef struct Key {
    char text[48];
} Key;

static Key key_of(int64_t row, int64_t column) {
    Key key;
    snprintf(key.text, sizeof key.text, "%" PRId64 " %" PRId64, row, column);
    return key;
}

int64_t merges_column(const char **rest, const char *place) {
    int64_t column = 0;
    for (; *place >= 'A' && *place <= 'Z' && column <= MOST_COLUMNS; place++) {
        column = 26 * column + (*place - 'A' + 1);
    }
    *rest = place;
    return column;
}

void merges_note(Merges *m, const char *range) {
    char *end = NULL;
    int64_t column = merges_column(&range, range) - 1;
    int64_t row = strtol(range, &end, 10);
    int64_t last_column = merges_column(&range, end + (*end == ':')) - 1;
    if (!m->ends) {
        *m = (Merges){.ends = json_object(), .across = json_object(), .held = json_array()};
    }
    if (last_column < MOST_COLUMNS) {
        json_put(&m->ends, key_of(row, column).text,
                 json_pack("[II]", (json_int_t)strtol(range, NULL, 10), (json_int_t)last_column));
    }
    json_int_t count = json_integer_value(json_object_get(m->across, key_of(row, 0).text));
    json_put(&m->across, key_of(row, 0).text, json_integer(count + (last_column > column)));
}

/* One alone along its row is a title, and is left as it is. */
static void hold(Merges *m, int64_t row, int64_t column, const char *text) {
    const json_t *end = json_object_get(m->ends, key_of(row, column).text);
    bool is_heading = json_integer_value(json_object_get(m->across, key_of(row, 0).text)) > 1;
    int64_t last = is_heading ? json_integer_value(json_array_get(end, 1)) : column;
    json_t *held = end ? json_pack("[oO]", json_text(text), json_array_get(end, 0)) : NULL;
    while (held && m->held && merges_width(m) <= last) {
        json_push(&m->held, json_null());
    }
    for (; held && column <= last; column++) {
        json_array_set(m->held, (size_t)column, held);
    }
    json_decref(held);
}

const char *merges_text(Merges *m, int64_t row, int64_t column, const char *own) {
    if (*own && m->ends) {
        hold(m, row, column, own);
    }
    const json_t *held = json_array_get(m->held, (size_t)column);
    bool stands = !*own && held && json_integer_value(json_array_get(held, 1)) >= row;
    const char *text = stands ? json_string_value(json_array_get(held, 0)) : NULL;
    return text ? text : own;
}

int64_t merges_width(const Merges *m) {
    return (int64_t)json_array_size(m->held);
}

void merges_free(Merges *m) {
    json_decref(m->ends);
    json_decref(m->across);
    json_decref(m->held);
    *m = (Merges){0};
}
