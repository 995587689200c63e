/* The networks' output for the windows of the last publication, each under a hash of its inputs.
 * The next goes over most of them again. Start from {0}. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct Memo {
    GHashTable *former, *present;
    size_t bytes; /* that have been added to the second */
} Memo;

/* Before each publication. Forgets what the last one did not use. */
void memo_turn(Memo *memo);

const float *memo_find(Memo *memo, uint64_t key); /* or NULL */

/* If there is room. */
void memo_add(Memo *memo, uint64_t key, const float *outputs, size_t size);

void memo_free(Memo *memo);
