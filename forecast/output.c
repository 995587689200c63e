#include "forecast/output.h"

/* A table has a column for each quantile, where the other formats have a row. */
static bool add_wide(Rows *rows, const Published *p, Error *error) {
    char headings[MAX_JOB_QUANTILES][24];
    Cell cells[MAX_JOB_QUANTILES + 5];
    int count = 0;
    cells[count++] = (Cell){"symbol", CELL_NAME, .text = p->symbol};
    cells[count++] = (Cell){"origin", CELL_WORD, .text = p->origin.text};
    cells[count++] = (Cell){"step", CELL_INTEGER, .number = p->step};
    cells[count++] = (Cell){"time", CELL_WORD, .text = p->time.text};
    for (int q = 0; q < p->quantiles->count; q++) {
        snprintf(headings[q], sizeof headings[q], "%g%%", 100 * p->quantiles->levels[q]);
        cells[count++] = (Cell){headings[q], CELL_FIGURE, .number = p->values[q]};
    }
    cells[count++] = (Cell){"status", CELL_WORD, .text = p->status};
    return rows_add(rows, cells, count, error);
}

bool output_quantiles(void *output, const Published *p, Error *error) {
    const Output *o = output;
    if (o->rows->format == FORMAT_TABLE) {
        return add_wide(o->rows, p, error);
    }
    bool is_json = o->rows->format == FORMAT_JSON;
    bool ok = true;
    for (int q = 0; ok && q < p->quantiles->count; q++) {
        const Cell cells[] = {
            {"symbol", CELL_NAME, .text = p->symbol},
            {"origin", CELL_WORD, .text = p->origin.text},
            {"origin_value", CELL_FIGURE, .number = p->origin_value, .is_left_out = !is_json},
            {"step", CELL_INTEGER, .number = p->step},
            {"time", CELL_WORD, .text = p->time.text},
            {"quantile", CELL_LEVEL, .number = p->quantiles->levels[q]},
            {"value", CELL_FIGURE, .number = p->values[q]},
            {"status", CELL_WORD, .text = p->status},
            {"origin_value", CELL_FIGURE, .number = p->origin_value, .is_left_out = !o->fold},
            {"outcome", CELL_FIGURE, .number = p->outcome, .is_left_out = !o->fold},
            {"baseline", CELL_FIGURE, .number = p->baseline[q], .is_left_out = !o->fold},
            {"fold", CELL_INTEGER, .number = o->fold, .is_left_out = !o->fold},
        };
        ok = rows_add(o->rows, cells, COUNT_OF(cells), error);
    }
    return ok;
}

bool output_risk(void *output, const Published *p, Error *error) {
    const Output *o = output;
    bool is_json = o->rows->format == FORMAT_JSON;
    bool ok = true;
    for (int level = 0; ok && p->risks && level < p->job->risk.levels.count; level++) {
        Risk risk = p->risks[level];
        double exception = isnan(p->loss + risk.var) ? NAN : (double)(p->loss > risk.var);
        const Cell cells[] = {
            {"symbol", CELL_NAME, .text = p->symbol},
            {"origin", CELL_WORD, .text = p->origin.text},
            {"step", CELL_INTEGER, .number = p->step},
            {"time", CELL_WORD, .text = p->time.text},
            {"level", CELL_LEVEL, .number = p->job->risk.levels.levels[level]},
            {"var", CELL_SHARE, .number = risk.var, .heading = "VaR"},
            {"es", CELL_SHARE, .number = risk.es, .heading = "ES"},
            {"status", CELL_WORD, .text = p->status},
            {"volatility", CELL_SHARE, .number = p->volatility, .is_left_out = !is_json},
            {"loss", CELL_SHARE, .number = p->loss, .is_left_out = !o->fold},
            {"exception", CELL_INTEGER, .number = exception, .is_left_out = !o->fold},
            {"fold", CELL_INTEGER, .number = o->fold, .is_left_out = !o->fold},
        };
        ok = rows_add(o->rows, cells, COUNT_OF(cells), error);
    }
    return ok;
}
