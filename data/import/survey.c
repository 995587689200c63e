/* From all the rows: the order of day and month, the decimal mark, the unit of epochs, whether bars
 * are plain dates, and which columns hold text. */
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "data/import/sheet.h"
#include "data/read/bars.h"

/* Which way a symbol's times have run, by each order. */
typedef struct Trend {
    Time last[ORDER_COUNT];
    int direction[ORDER_COUNT];
    bool begun;
} Trend;

/* What the dates show when they are read in one order. */
typedef struct Reading {
    int64_t fitting, turns, repeats, rises, within_day; /* the last four, of the row before */
    Sighting differs; /* dates that the next order reads otherwise */
} Reading;

typedef struct Midnights {
    int64_t at, beside; /* by an hour */
} Midnights;

typedef struct Evidence {
    Reading readings[ORDER_COUNT];
    Midnights as_written, in_zone;
    bool undotted, has_unclear_volume;
    uint64_t largest_epoch;
    Sighting with_comma, with_point; /* numbers that the two marks read differently */
    GHashTable *trends;              /* by symbol */
} Evidence;

static void weigh_order(Reading *r, Trend *trend, Order order, Time time) {
    int direction = trend->begun ? (time > trend->last[order]) - (time < trend->last[order]) : 0;
    r->fitting++;
    r->rises += direction;
    r->repeats += trend->begun && direction == 0;
    r->turns += trend->direction[order] * direction < 0;
    r->within_day += direction && llabs(time - trend->last[order]) < DAY - 2 * HOUR;
    trend->last[order] = time;
    if (direction) {
        trend->direction[order] = direction;
    }
}

static void weigh_clock(Midnights *midnights, Time local) {
    Time clock = time_of_day(local);
    midnights->at += clock == 0;
    midnights->beside += clock == HOUR || clock == DAY - HOUR;
}

static void weigh_stamp(Evidence *e, Trend *trend, Sheet *sheet, const Row *row, Stamp *stamp) {
    if (stamp->is_epoch) {
        uint64_t size = stamp->epoch < 0 ? -(uint64_t)stamp->epoch : (uint64_t)stamp->epoch;
        e->largest_epoch = MAX(e->largest_epoch, size);
        sheet->epoch_unit = time_epoch_unit((int64_t)(e->largest_epoch & INT64_MAX));
        sheet->epochs_before_1970 |= stamp->epoch < 0;
    }
    sheet->stamps++;
    sheet->seasons |= BIT(sheet_season(sheet, stamp, row));
    sheet->has_clocks |= stamp->has_clock || stamp->is_epoch;
    sheet->has_offsets |= stamp->has_offset;
    sheet->has_short_years |= stamp->has_short_year;
    if (stamp->offset) {
        sheet->offset = stamp->offset;
    }
    e->undotted |= !stamp->dotted;
    Time written = 0;
    for (Order order = 0; order < ORDER_COUNT; order++) {
        Order next = (order + 1) % ORDER_COUNT;
        if (stamp->orders & BIT(order)) {
            written = sheet_written_time(sheet, stamp, order);
            weigh_order(&e->readings[order], trend, order, written - stamp->offset);
            if (stamp->orders & BIT(next) && stamp->dates[order] != stamp->dates[next]) {
                sighting_note(&e->readings[order].differs, row->line, row_text(row, sheet->time));
            }
        }
    }
    trend->begun = true;
    weigh_clock(&e->as_written, written);
    if (sheet->zone_name && stamp->has_offset) {
        weigh_clock(&e->in_zone, zone_to_local(&sheet->zone, written - stamp->offset));
    }
}

static void weigh_cell(Evidence *e, const Sheet *sheet, SheetColumn *column, int64_t line,
                       Cell cell) {
    if (number_is_missing(cell)) {
        return;
    }
    double typed = cell.kind == CELL_TEXT ? NAN : number_in(cell, MARK_POINT);
    Number number = cell.kind == CELL_TEXT ? number_parse(cell.text) : (Number){{typed, typed}};
    bool by_point = !isnan(number.values[MARK_POINT]);
    bool by_comma = !isnan(number.values[MARK_COMMA]);
    column->formulas += cell.kind == CELL_FORMULA;
    if (by_point || by_comma) {
        column->numbers++;
        column->nonzero |= number.values[by_point ? MARK_POINT : MARK_COMMA] != 0;
    } else if (column->texts++ == 0) {
        column->label = sheet_keep(sheet, cell.text, -1);
    } else if (column->label && strcmp(column->label, cell.text) != 0) {
        column->label = NULL;
    }
    if (by_point != by_comma) {
        column->only_with[by_point ? MARK_POINT : MARK_COMMA]++;
    } else if (by_point && number.values[MARK_POINT] != number.values[MARK_COMMA]) {
        sighting_note(strchr(cell.text, ',') ? &e->with_comma : &e->with_point, line, cell.text);
        e->has_unclear_volume |= column->sense.meaning == MEANS_VOLUME;
    }
}

static void weigh_rows(Evidence *e, Sheet *sheet) {
    Row row = sheet_start(sheet);
    while (g_hash_table_size(e->trends) <= MAX_SYMBOLS && table_next(sheet->table, &row)) {
        Stamp stamp;
        sheet_progress(sheet, &row, 0, 0.25);
        if (!sheet_stamp(&stamp, sheet, &row)) {
            continue;
        }
        Trend *trend = g_hash_table_lookup(e->trends, row_text(&row, sheet->symbol));
        if (!trend) {
            trend = g_new0(Trend, 1);
            g_hash_table_insert(e->trends, g_strdup(row_text(&row, sheet->symbol)), trend);
        }
        weigh_stamp(e, trend, sheet, &row, &stamp);
        for (int i = 0; i < MIN(row.count, sheet->width); i++) {
            if (!sheet->columns[i].is_key) {
                weigh_cell(e, sheet, &sheet->columns[i], row.line, row.cells[i]);
            }
        }
    }
    row_free(&row);
}

/* One order beats another if it reads more of the dates; or, reading as many, if the rows are in
 * order of time by it and plainly not by the other. */
static bool beats(const Evidence *e, Order order, Order other) {
    const Reading *a = &e->readings[order];
    const Reading *b = &e->readings[other];
    if (a->fitting != b->fitting) {
        return a->fitting > b->fitting;
    }
    return (order == ORDER_DMY && !e->undotted) || (b->turns >= 4 && b->turns > 8 * a->turns);
}

static void choose_order(Sheet *sheet, const Evidence *e) {
    if (sheet->options->order != DETECT) {
        sheet->order = (Order)sheet->options->order;
        return;
    }
    for (Order order = 1; order < ORDER_COUNT; order++) {
        if (beats(e, order, sheet->order)) {
            sheet->order = order;
        }
    }
    for (Order other = 0; other < ORDER_COUNT; other++) {
        Order earlier = (other + 1) % ORDER_COUNT == sheet->order ? other : sheet->order;
        if (other != sheet->order && !beats(e, sheet->order, other) &&
            e->readings[earlier].differs.count) {
            sheet->unclear_date = e->readings[earlier].differs;
        }
    }
}

static void choose_mark(Sheet *sheet, const Evidence *e) {
    if (sheet->options->mark != DETECT) {
        sheet->mark = (Mark)sheet->options->mark;
        return;
    }
    int64_t votes[MARK_COUNT] = {0};
    for (const SheetColumn *c = sheet->columns; c < sheet->columns + sheet->width; c++) {
        for (Mark mark = 0; mark < MARK_COUNT && !column_is_text(c); mark++) {
            votes[mark] += c->only_with[mark];
        }
    }
    sheet->mark = votes[MARK_COMMA] > votes[MARK_POINT] ? MARK_COMMA : MARK_POINT;
    /* "1.234" is taken as it looks, unless it is a volume, or semicolons or dotted dates hint at a
     * land of decimal commas. */
    if (!votes[MARK_POINT] && !votes[MARK_COMMA]) {
        char separator = sheet->table->separator;
        bool has_hint = separator == ';' || e->has_unclear_volume || !e->undotted;
        bool doubts_point = !e->with_comma.count && separator != ',' && has_hint;
        sheet->unclear_number = doubts_point ? e->with_point : e->with_comma;
    }
}

/* Daily bars stay daily if clock changes put some an hour off, or each symbol has a live one. */
static bool has_only_dates(const Sheet *sheet, const Reading *r, Midnights midnights) {
    int64_t live = sheet->stamps - midnights.at - midnights.beside;
    if (sheet->counts || midnights.at == 0 || live > sheet->symbol_count) {
        return false;
    }
    return midnights.at == sheet->stamps ||
           (r->within_day ? r->within_day <= live && midnights.at >= 3 * live
                          : live <= midnights.at);
}

bool sheet_survey(Sheet *sheet, Error *error) {
    Evidence e = {.trends = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    weigh_rows(&e, sheet);
    sheet->symbol_count = (int)g_hash_table_size(e.trends);
    g_hash_table_unref(e.trends);
    choose_order(sheet, &e);
    choose_mark(sheet, &e);

    const Reading *r = &e.readings[sheet->order];
    sheet->dated_in_zone = e.in_zone.at > e.as_written.at;
    Midnights midnights = sheet->dated_in_zone ? e.in_zone : e.as_written;
    sheet->dates_only = has_only_dates(sheet, r, midnights);
    sheet->rounded = sheet->dates_only && midnights.at < sheet->stamps;
    if (sheet->table->is_daily && !sheet->dates_only) {
        sheet->dates_only = sheet->dated_in_zone = sheet->dated_at_open = true;
    }
    sheet->unordered = r->turns || r->repeats;
    sheet->falling = r->rises < 0;
    sheet->shuffled = r->turns > 4 && 4 * r->turns > r->fitting;
    return sheet->symbol_count <= MAX_SYMBOLS ||
           error_input(error,
                       "it has more than the limit of %d symbols; check the column of symbols, or "
                       "name the columns with --columns",
                       MAX_SYMBOLS);
}
