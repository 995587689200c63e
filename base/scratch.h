/* Memory that the system may keep on disk: each block is a mapped file with no name, in $TMPDIR or
 * else /var/tmp. Its room on the disk is claimed at once, so that no later write can fail. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Whether the disk has so many bytes free. */
bool scratch_check(double bytes, Error *error);

/* Zeroed. A failure ends the program, as running out of memory does. */
void *scratch_new(size_t bytes);

/* The same with no file, for a block of which little will be written: only those pages take memory.
 */
void *scratch_new_sparse(size_t bytes);

void scratch_free(void *block);
