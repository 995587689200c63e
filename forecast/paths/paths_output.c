#include "forecast/paths/paths_output.h"

#include "base/macros.h"

static bool add_path(Rows *rows, const Draw *d, const Bundle *b, int path, Error *error) {
    TimeText origin = time_format(b->origin, d->fit->dates_only);
    bool ok = true;
    for (int h = 0; ok && h < d->horizon; h++) {
        TimeText time = time_format(b->times[h], d->fit->dates_only);
        const Cell cells[] = {
            {"path", CELL_INTEGER, .number = path + 1},
            {"symbol", CELL_NAME, .text = b->symbol},
            {"origin", CELL_WORD, .text = origin.text},
            {"step", CELL_INTEGER, .number = h + 1},
            {"time", CELL_WORD, .text = time.text},
            {"value", CELL_FIGURE, .number = b->values[(int64_t)h * d->paths + path]},
            {"status", CELL_WORD, .text = status_name(b->statuses[h])},
        };
        ok = rows_add(rows, cells, COUNT_OF(cells), error);
    }
    return ok;
}

bool paths_output_add(void *rows, const Draw *d, Error *error) {
    for (int path = 0; path < d->paths; path++) {
        for (int i = 0; i < d->count; i++) {
            if (!add_path(rows, d, &d->bundles[i], path, error)) {
                return false;
            }
        }
    }
    return true;
}
