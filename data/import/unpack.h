/* Files, archives and standard input as plain lines that can be read more than once. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum { MAX_LINE_BYTES = 1 << 20, MAX_FOLDER_DEPTH = 32 };

/* A file may unpack to this many times its size, plus a little, and to no more than the limit. */
#define MAX_UNPACK_RATIO 200
#define MAX_UNPACKED_BYTES ((int64_t)64 << 30)

/* No BOM, no UTF-16, no zero byte, and every line ends with a line feed, but perhaps the last. */
typedef struct Unpacked {
    FILE *stream;
    int64_t size;
    const char *name;      /* for messages */
    const char *file_name; /* the last part of that; NULL for standard input */
} Unpacked;

typedef bool UnpackVisitor(void *context, Unpacked *unpacked, Error *error);

/* Visits "-", a file, each table in a zip, or each table in a folder and below it, in order. */
bool unpack_each(const char *path, UnpackVisitor *visit, void *context, Error *error);
