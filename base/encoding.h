/* From bytes to text, which inside the programs is always UTF-8. */
#pragma once

#include "base/text.h"

/* "UTF-16LE" or "UTF-16BE" if a file starts with that byte-order mark, or with the zeros that every
 * other byte of plain letters has; otherwise NULL. */
const char *encoding_of_file(const char *bytes, size_t size);

/* Appends the bytes to `out`. With no `encoding` they are UTF-8 if they can be, and otherwise
 * Windows-1252. `*size` becomes the number at their end that are only the start of a character. */
bool encoding_decode(Text *out, const char *bytes, size_t *size, const char *encoding,
                     Error *error);
