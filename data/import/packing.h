/* Taking one layer of packing off a file, within an allowance. */
#pragma once

#include "data/import/unpacked.h"

/* A file may unpack to this many times its size, plus a little, and to no more than the limit. */
#define MAX_UNPACK_RATIO 200
#define MAX_UNPACKED_BYTES ((int64_t)64 << 30)

typedef enum Packing { PACKING_NONE, PACKING_GZIP, PACKING_STREAM, PACKING_ARCHIVE } Packing;

/* From the file's first bytes. */
Packing packing_of(FILE *file);

/* The bytes that a file of this size may come to, over all of its layers. */
int64_t packing_allowance(int64_t size);

/* `name` is NULL for what a compressed file holds. `content` is a temporary file. */
typedef bool MemberVisitor(void *context, const char *name, FILE *content, Error *error);

/* Members whose names `wants` refuses are not unpacked. */
typedef struct Members {
    bool (*wants)(void *context, const char *name);
    MemberVisitor *visit;
    void *context;
    int64_t *allowance;
} Members;

bool packing_open(FILE *file, const Members *members, Error *error);
