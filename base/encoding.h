/* The one place where a file's bytes become text, which inside the programs is always UTF-8.
 * A file is what its byte-order mark says, or else what the caller says, or else UTF-8. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

typedef struct Decoder {
    FILE *file;
    const char *encoding; /* iconv's name for it, or NULL */
    const char *remedy;   /* what to do about bytes that are not in that encoding */
    GString *text;        /* decoded and not yet taken; the caller may empty it */
    bool ended;

    GIConv converter;
    int64_t feeds, returns; /* so far, to find the line of a fault */
    size_t held;
    char bytes[1 << 16];
} Decoder;

/* Starts where the file stands. Close it whether or not this succeeds. */
bool decoder_open(Decoder *decoder, FILE *file, const char *encoding, const char *remedy,
                  Error *error);

/* Adds to the text until it has at least `size` bytes, or the file has ended. */
bool decoder_read(Decoder *decoder, size_t size, Error *error);

void decoder_close(Decoder *decoder);
