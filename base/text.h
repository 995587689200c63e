/* A growing string, and small questions about strings. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Start from {0}. */
typedef struct Text {
    char *data;
    int64_t length, capacity;
} Text;

void text_append(Text *text, const void *bytes, size_t size);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends `item`, after ", " unless it is the first. */
void text_list(Text *text, const char *item);

/* Appends `value` between two `quote`s, doubling those inside it: SQL's and CSV's rule. */
void text_quoted(Text *text, const char *value, char quote);

/* Appends `value` as a CSV field. One that a spreadsheet would run as a formula gets a ' first. */
void text_csv_field(Text *text, const char *value);

const char *text_string(const Text *text); /* never NULL */
void text_clear(Text *text);
void text_free(Text *text);

bool text_is_utf8(const char *text, size_t size);

/* Whether a cell, of a file or of a table, is one of the marks for a missing value. */
bool text_is_missing(const char *text);

/* Replaces control characters with '?', in place. */
void text_make_printable(char *text);

/* The insertions, deletions and changes between two short words, ignoring case. */
int text_distance(const char *a, const char *b);

typedef struct HashText {
    char text[17];
} HashText;

HashText text_of_hash(uint64_t hash);

/* The whole of `text` as a decimal integer. */
bool text_to_integer(int64_t *value, const char *text);
