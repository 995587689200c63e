/* One table as plain lines, which can be read more than once. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum { MAX_LINE_BYTES = 1 << 20 };

/* No BOM, no UTF-16, no zero byte, and every line ends with a line feed, but perhaps the last. */
typedef struct Unpacked {
    FILE *stream;
    int64_t size;
    const char *name;      /* for messages */
    const char *file_name; /* what names a lone series; NULL for standard input */
    bool may_be_other;     /* it is one of several, and need not be a table of bars at all */
} Unpacked;

typedef bool UnpackVisitor(void *context, Unpacked *unpacked, Error *error);

/* A file in TMPDIR that has no name. */
FILE *unpacked_temporary(Error *error);

/* Copies `text` into the stream, from its start. `encoding` is iconv's name for it, or NULL. */
bool unpacked_copy(Unpacked *unpacked, FILE *text, const char *encoding, Error *error);

/* For writing a table that was not text: a cell in UTF-8. */
void unpacked_cell(FILE *stream, const char *text, bool is_first);

/* `table` holds such rows up to its position. `part` names it, unless it is its file's only one. */
typedef bool TableVisitor(void *context, const char *part, FILE *table, Error *error);

/* Flushes the rows, visits them if `ok`, and closes the table. */
bool unpacked_hand_over(FILE *table, bool ok, const char *part, TableVisitor *visit, void *context,
                        Error *error);
