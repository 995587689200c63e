/* Host allocations. Release all of them with free().
 *
 * Running out of memory is an Error like any other, and never a crash or a shorter result. Code
 * allocates through here, or in a container (Text, json_put()) that remembers a failure until it
 * is checked. jansson and GLib cannot report it, so there it ends the program with the same
 * message and status (base/libraries.c). The linter refuses malloc() and its like elsewhere. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "base/error.h"

/* Zeroed, and not NULL when `count` is 0. */
void *memory_array(int64_t count, size_t size, Error *error);

/* Returns `array`, moved if need be, with room for `count` items; new room is not zeroed.
 * On failure it returns `array` as it was, with `*capacity` still short. */
void *memory_grow(void *array, int64_t *capacity, int64_t count, size_t size, Error *error);

/* Not zeroed, and aligned to a cache line. */
void *memory_aligned(size_t size, Error *error);

char *memory_string(const char *text, Error *error);

/* Both are true on success. */
#define MEMORY_NEW(pointer, count, error)                                                          \
    (((pointer) = memory_array(count, sizeof *(pointer), error)) != NULL)
#define MEMORY_RESERVE(pointer, capacity, count, error)                                            \
    ((count) <= (capacity) ||                                                                      \
     ((pointer) = memory_grow(pointer, &(capacity), count, sizeof *(pointer), error),              \
      (count) <= (capacity)))
