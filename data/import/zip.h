/* The parts of a workbook by name, with zlib alone, so that every build reads .xlsx files. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct Zip {
    const uint8_t *bytes;
    size_t size;
    int64_t *allowance; /* see data/import/packing.h */
} Zip;

typedef bool ZipSink(void *context, const char *bytes, size_t size, Error *error);

/* False too if the bytes are no zip file. */
bool zip_has(const Zip *zip, const char *name);

/* Gives the member to the sink, piece by piece, and checks its sum. */
bool zip_read(const Zip *zip, const char *name, ZipSink *sink, void *context, Error *error);
