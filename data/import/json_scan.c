#include "data/import/json_scan.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "data/import/number.h"

enum { MAX_DEPTH = 512 };

static const char *skip_spaces(const char *at) {
    while (g_ascii_isspace(*at)) {
        at++;
    }
    return at;
}

/* Past a string, a number or a word; or NULL, if a string does not end on its line. */
static const char *skip_scalar(const char *at) {
    if (*at != '"') {
        while (g_ascii_isalnum(*at) || *at == '.' || *at == '-' || *at == '+') {
            at++;
        }
        return at;
    }
    for (at++; *at != '"'; at += *at == '\\' && at[1] ? 2 : 1) {
        if (!*at || *at == '\n') {
            return NULL;
        }
    }
    return at + 1;
}

/* A number is checked only loosely: one that cannot be read is text, like any other bad cell. */
static bool is_scalar(const char *at, size_t size) {
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
    if (*at == '"' || g_ascii_isdigit(at[*at == '-'])) {
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (strlen(words[i]) == size && memcmp(at, words[i], size) == 0) {
            return true;
        }
    }
    return false;
}

static bool take(const char **at, char mark) {
    bool found = **at == mark;
    *at = skip_spaces(*at + found);
    return found;
}

/* Moves past a value and the spaces after it, or stops at its fault. */
static bool check_value(const char **at, int depth) {
    if (**at != '[' && **at != '{') {
        const char *end = skip_scalar(*at);
        bool ok = end && is_scalar(*at, (size_t)(end - *at));
        *at = skip_spaces(ok ? end : *at);
        return ok;
    }
    char closer = **at == '[' ? ']' : '}';
    take(at, **at);
    if (take(at, closer)) {
        return true;
    }
    do {
        bool has_key = closer == ']' || (**at == '"' && check_value(at, depth) && take(at, ':'));
        if (!has_key || depth == MAX_DEPTH || !check_value(at, depth + 1)) {
            return false;
        }
    } while (take(at, ','));
    return take(at, closer);
}

bool json_scan_check(const char *text, Error *error) {
    for (const char *at = skip_spaces(text); *at;) {
        if (!check_value(&at, 0)) {
            int line = 1;
            for (; text < at; text++) {
                line += *text == '\n';
            }
            return error_input(
                error, "its JSON is %s at line %d, before \"%.*s\"; correct it, or fetch it again",
                !*at                         ? "cut short"
                : json_scan_is_container(at) ? "faulty or too deep"
                                             : "faulty",
                line, (int)MIN(strcspn(at, "\r\n"), 20), at);
        }
    }
    return true;
}

static const char *skip_value(const char *at) {
    if (!json_scan_is_container(at)) {
        return skip_scalar(at);
    }
    int depth = 0;
    do {
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? skip_scalar(at) : at + 1;
    } while (depth > 0);
    return at;
}

static JsonItem item_at(const char *at, bool has_key) {
    at = skip_spaces(at);
    take(&at, ',');
    if (!*at || *at == ']' || *at == '}') {
        return (JsonItem){0};
    }
    return has_key ? (JsonItem){.key = at, .value = skip_spaces(skip_spaces(skip_scalar(at)) + 1)}
                   : (JsonItem){.value = at};
}

JsonItem json_scan_first(const char *container) {
    return json_scan_is_container(container) ? item_at(container + 1, *container == '{')
                                             : (JsonItem){0};
}

JsonItem json_scan_next(JsonItem item) {
    return item.value ? item_at(skip_value(item.value), item.key != NULL) : item;
}

Cell json_scan_cell(GString *room, const char *value) {
    g_string_truncate(room, 0);
    if (!value || strchr("[{nNI", *value) || (*value == '-' && value[1] == 'I')) {
        return (Cell){.text = ""};
    }
    if (*value == 't' || *value == 'f') {
        return (Cell){CELL_NUMBER, *value == 't' ? "1" : "0", *value == 't'};
    }
    size_t size = (size_t)(skip_scalar(value) - value);
    if (*value != '"') {
        return number_cell(g_string_append_len(room, value, (gssize)size));
    }
    json_t *decoded =
        memchr(value, '\\', size) ? json_loadb(value, size, JSON_DECODE_ANY, NULL) : NULL;
    if (decoded) {
        g_string_append(room, json_string_value(decoded));
        json_decref(decoded);
    } else {
        g_string_append_len(room, value + 1, (gssize)size - 2);
    }
    return (Cell){.kind = CELL_TEXT, .text = room->str};
}
