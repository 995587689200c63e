/* Taking one layer of packing off a file, within an allowance. Only this uses libarchive, and a
 * build with TFTD_NO_LIBARCHIVE unpacks nothing but gzip. */
#pragma once

#include "data/import/table.h"

#define MAX_UNPACKED_BYTES ((int64_t)64 << 30)

/* The bytes that a file of this size may come to, over all of its layers. */
int64_t packing_allowance(int64_t size);
bool packing_spend(int64_t *allowance, int64_t size, Error *error);

/* Members whose names `wants` refuses are not unpacked. A compressed file's has no name. */
typedef struct Unpacking {
    bool (*wants)(void *context, const char *name);
    bool (*visit)(void *context, const char *name, FILE *content, Error *error);
    void *context;
    int64_t *allowance;
} Unpacking;

bool packing_open(bool *is_packed, FILE *file, const Unpacking *members, Error *error);
