/* Members of the daemon's answers, as cells of a table. One that is absent is a dash. */
#pragma once

#include "base/grid.h"
#include "base/json.h"

#define EACH(item, list)                                                                           \
    for (size_t index = 0;                                                                         \
         index < json_array_size(list) && ((item) = json_array_get(list, index)); index++)

static inline void add_text(Grid *grid, const json_t *object, const char *path) {
    grid_cell(grid, "%s", json_text_at(object, path, "-"));
}

static inline void add_count(Grid *grid, const json_t *object, const char *path) {
    grid_figure(grid, "%.0f", json_figure_at(object, path));
}
