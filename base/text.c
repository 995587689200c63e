#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

static void make_room(Text *text, size_t more) {
    int64_t needed = text->length + (int64_t)more + 1;
    if (needed > text->capacity) {
        text->capacity = MAX(needed, 2 * text->capacity);
        text->data = g_renew(char, text->data, text->capacity);
    }
}

void text_append(Text *text, const void *bytes, size_t size) {
    make_room(text, size);
    memcpy(text->data + text->length, bytes, size);
    text->length += (int64_t)size;
    text->data[text->length] = '\0';
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *printed = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_append(text, printed, strlen(printed));
}

void text_list(Text *text, const char *item) {
    text_printf(text, "%s%s", text->length ? ", " : "", item);
}

void text_quoted(Text *text, const char *value, char quote) {
    text_append(text, &quote, 1);
    for (; *value; value++) {
        text_append(text, value, 1);
        if (*value == quote) {
            text_append(text, value, 1);
        }
    }
    text_append(text, &quote, 1);
}

void text_csv_field(Text *text, const char *value) {
    Text safe = {0};
    text_printf(&safe, "%s%s", *value && strchr("=+-@\t\r", *value) ? "'" : "", value);
    if (strpbrk(value, ",;\"\t\r\n")) {
        text_quoted(text, text_string(&safe), '"');
    } else {
        text_printf(text, "%s", text_string(&safe));
    }
    text_free(&safe);
}

const char *text_string(const Text *text) {
    return text->length ? text->data : "";
}

void text_clear(Text *text) {
    text->length = 0;
}

void text_free(Text *text) {
    g_free(text->data);
    *text = (Text){0};
}

bool text_is_utf8(const char *text, size_t size) {
    for (const char *end = NULL; !g_utf8_validate_len(text, size, &end); text = end + 1) {
        if (*end) { /* GLib also stops at a NUL, which is a character like any other */
            return false;
        }
        size -= (size_t)(end + 1 - text);
    }
    return true;
}

bool text_is_missing(const char *text) {
    static const char *const marks[] = {"",     "-",    "--",     ".",    "?",   "na",
                                        "n/a",  "#n/a", "null",   "none", "nan", "nat",
                                        "n.a.", "nd",   "\u2014", "<na>"};
    for (int i = 0; i < COUNT_OF(marks) && (unsigned)(*text - '0') > 9; i++) {
        if (strcasecmp(text, marks[i]) == 0) {
            return true;
        }
    }
    return false;
}

void text_make_printable(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) { /* U+0080 to U+009F */
            at[0] = at[1] = '?';
        } else if (*at < ' ' || *at == 0x7f) {
            *at = '?';
        }
    }
}

int text_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    int columns = (int)strnlen(b, LONGEST);
    int row[LONGEST + 1] = {0};
    for (int j = 0; j <= columns; j++) {
        row[j] = j;
    }
    for (int i = 0; a[i] && i < LONGEST; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < columns; j++) {
            int change = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(change, MIN(row[j], row[j + 1]) + 1);
        }
    }
    return row[columns];
}

bool text_to_integer(int64_t *value, const char *text) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && end != text && *end == '\0';
}

HashText text_of_hash(uint64_t hash) {
    HashText out;
    snprintf(out.text, sizeof out.text, "%016" PRIx64, hash);
    return out;
}
