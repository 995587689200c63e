/* Tables of bars, as vendors hand them out, into the table `bars`. docs/data.md has the rules. */
#pragma once

#include "base/json.h"
#include "data/import/options.h"

/* All or nothing. Returns a list with what was understood of each table. */
json_t *import(char *const *paths, int count, const ImportOptions *options, Error *error);
