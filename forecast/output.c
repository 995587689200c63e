#include "forecast/output.h"

#include <float.h>

const char *const format_names[] = {"table", "csv", "json", NULL};

static void add_to_table(Grid *grid, const Published *p, bool is_first) {
    static const char *const heads[] = {"symbol", "origin", "step", "time"};
    for (int i = 0; is_first && i < 4 + p->quantiles->count; i++) {
        i < 4 ? grid_cell(grid, "%s", heads[i])
              : grid_cell(grid, "%g%%", 100 * p->quantiles->levels[i - 4]);
    }
    if (is_first) {
        grid_cell(grid, "status");
        grid_end_row(grid);
    }
    grid_cell(grid, "%s", p->symbol);
    grid_cell(grid, "%s", p->origin.text);
    grid_cell(grid, "%d", p->step);
    grid_cell(grid, "%s", p->time.text);
    for (int q = 0; q < p->quantiles->count; q++) {
        grid_figure(grid, "%#.6g", p->values[q]);
    }
    grid_cell(grid, "%s", p->status);
    grid_end_row(grid);
}

static void add_risk_to_table(Grid *grid, const Published *p, bool is_first) {
    if (is_first) {
        grid_heading(grid, "symbol\torigin\tstep\ttime\tlevel\tVaR\tES\tstatus");
    }
    for (int i = 0; i < p->job->risk.levels.count; i++) {
        grid_cell(grid, "%s", p->symbol);
        grid_cell(grid, "%s", p->origin.text);
        grid_cell(grid, "%d", p->step);
        grid_cell(grid, "%s", p->time.text);
        grid_figure(grid, "%g%%", 100 * p->job->risk.levels.levels[i]);
        grid_figure(grid, "%.2f%%", 100 * p->risks[i].var);
        grid_figure(grid, "%.2f%%", 100 * p->risks[i].es);
        grid_cell(grid, "%s", p->status);
        grid_end_row(grid);
    }
}

static int digits_of(const Output *o) {
    return o->exact ? DBL_DECIMAL_DIG : 10;
}

static void put_figure(const Output *o, double value) {
    isnan(value) ? fputs(",", o->stream) : fprintf(o->stream, ",%.*g", digits_of(o), value);
}

static void put_quantile(const Output *o, const Published *p, int q) {
    put_figure(o, p->quantiles->levels[q]);
    put_figure(o, p->values[q]);
    fprintf(o->stream, ",%s", p->status);
    if (o->fold) {
        put_figure(o, p->origin_value);
        put_figure(o, p->outcome);
        put_figure(o, p->baseline[q]);
    }
}

static void put_risk(const Output *o, const Published *p, int level) {
    Risk risk = p->risks[level];
    put_figure(o, p->job->risk.levels.levels[level]);
    put_figure(o, risk.var);
    put_figure(o, risk.es);
    fprintf(o->stream, ",%s", p->status);
    if (o->fold) {
        put_figure(o, p->loss);
        put_figure(o, isnan(p->loss + risk.var) ? NAN : (double)(p->loss > risk.var));
    }
}

static int rows_of(const Output *o, const Published *p) {
    return o->risk ? p->job->risk.levels.count : p->quantiles->count;
}

static bool add_csv(const Output *o, const Published *p, bool is_first, Error *error) {
    static const char *const heads[2][2] = {
        {"quantile,value,status", ",origin_value,outcome,baseline,fold"},
        {"level,var,es,status", ",loss,exception,fold"}};
    Text symbol = {0};
    o->exact ? text_quoted(&symbol, p->symbol, '"') : text_csv_field(&symbol, p->symbol);
    if (is_first) {
        fprintf(o->stream, "symbol,origin,step,time,%s%s\n", heads[o->risk][0],
                o->fold ? heads[o->risk][1] : "");
    }
    for (int i = 0; i < rows_of(o, p); i++) {
        fprintf(o->stream, "%s,%s,%d,%s", text_string(&symbol), p->origin.text, p->step,
                p->time.text);
        (o->risk ? put_risk : put_quantile)(o, p, i);
        o->fold ? fprintf(o->stream, ",%d\n", o->fold) : fputs("\n", o->stream);
    }
    bool ok = text_check(&symbol, error);
    text_free(&symbol);
    return ok;
}

static json_t *json_row(const Output *o, const Published *p, int i) {
    if (o->risk) {
        return json_pack("{so ss si ss sf so so ss so}", "symbol", json_text(p->symbol), "origin",
                         p->origin.text, "step", p->step, "time", p->time.text, "level",
                         p->job->risk.levels.levels[i], "var", json_figure(p->risks[i].var), "es",
                         json_figure(p->risks[i].es), "status", p->status, "volatility",
                         json_figure(p->volatility));
    }
    return json_pack("{so ss so si ss sf so ss}", "symbol", json_text(p->symbol), "origin",
                     p->origin.text, "origin_value", json_figure(p->origin_value), "step", p->step,
                     "time", p->time.text, "quantile", p->quantiles->levels[i], "value",
                     json_figure(p->values[i]), "status", p->status);
}

static bool add_json(const Output *o, const Published *p, bool is_first, Error *error) {
    for (int i = 0; i < rows_of(o, p); i++) {
        json_t *row = json_row(o, p, i);
        fputs(is_first && i == 0 ? "[\n" : ",\n", o->stream);
        int status = json_dumpf(row, o->stream, JSON_REAL_PRECISION(digits_of(o)));
        json_decref(row);
        if (status != 0) {
            return error_errno(error, ERROR_FAILED, "cannot write the forecasts");
        }
    }
    return true;
}

bool output_add(void *output, const Published *published, Error *error) {
    Output *o = output;
    if (o->risk && !published->risks) {
        return true;
    }
    bool is_first = o->rows++ == 0;
    if (o->format == FORMAT_TABLE) {
        (o->risk ? add_risk_to_table : add_to_table)(&o->grid, published, is_first);
        return true;
    }
    return (o->format == FORMAT_CSV ? add_csv : add_json)(o, published, is_first, error);
}

bool output_finish(Output *o, bool ok, Error *error) {
    if (ok && o->format == FORMAT_JSON) {
        fputs(o->rows ? "\n]\n" : "[]\n", o->stream);
    }
    ok = ok && grid_print(&o->grid, o->stream, error) &&
         ((fflush(o->stream) == 0 && !ferror(o->stream)) ||
          error_errno(error, ERROR_FAILED, "cannot write the forecasts"));
    grid_free(&o->grid);
    return ok;
}
