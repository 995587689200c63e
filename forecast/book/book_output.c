#include "forecast/book/book_output.h"

static bool is_shown(const BookOutput *o, const BookLine *line) {
    for (int i = 0; i < o->symbol_count; i++) {
        if (strcmp(o->symbols[i], line->symbol) == 0) {
            return true;
        }
    }
    return o->symbol_count == 0;
}

static bool add_rows(BookOutput *o, const BookFigures *f, int step, int level, Error *error) {
    TimeText origin = time_format(f->origin, f->fit->dates_only);
    TimeText time = time_format(f->times[step], f->fit->dates_only);
    double loss = f->losses[step];
    bool ok = true;
    for (int line = -1; ok && line < (o->fold ? 0 : f->count); line++) {
        BookRow row = book_row(f, step, level, line);
        if (row.line && !is_shown(o, row.line)) {
            continue;
        }
        double exception = isnan(loss + row.risk.var) ? NAN : (double)(loss > row.risk.var);
        const Cell cells[] = {
            {"book", CELL_NAME, .text = f->name},
            {"origin", CELL_WORD, .text = origin.text},
            {"step", CELL_INTEGER, .number = f->job->risk.steps.items[step]},
            {"time", CELL_WORD, .text = f->times[step] == TIME_MIN ? NULL : time.text},
            {"level", CELL_LEVEL, .number = f->job->risk.levels.levels[level]},
            {"symbol", CELL_NAME, .text = row.line ? row.line->symbol : NULL},
            {"value", CELL_MONEY, .number = row.value},
            {"var", CELL_MONEY, .number = row.risk.var, .heading = "VaR"},
            {"es", CELL_MONEY, .number = row.risk.es, .heading = "ES"},
            {"status", CELL_WORD, .text = status_name(row.status)},
            {"loss", CELL_MONEY, .number = loss, .is_left_out = !o->fold},
            {"exception", CELL_INTEGER, .number = exception, .is_left_out = !o->fold},
            {"fold", CELL_INTEGER, .number = o->fold, .is_left_out = !o->fold},
        };
        ok = rows_add(o->rows, cells, COUNT_OF(cells), error);
    }
    return ok;
}

bool book_output_add(void *output, const BookFigures *f, Error *error) {
    for (int step = 0; step < f->job->risk.steps.count; step++) {
        for (int level = 0; level < f->job->risk.levels.count; level++) {
            if (!add_rows(output, f, step, level, error)) {
                return false;
            }
        }
    }
    return true;
}
