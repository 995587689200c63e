/* From all the rows: the order of day and month, the decimal mark, the unit of epochs, whether bars
 * are plain dates, and which columns hold text. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "data/import/sheet.h"
#include "data/read/bars.h"

/* Which way a symbol's times have run, by each order. */
typedef struct Trend {
    Time last[ORDER_COUNT];
    int8_t direction[ORDER_COUNT];
    bool begun;
} Trend;

typedef struct Doubt {
    int64_t line;
    char example[48];
} Doubt;

typedef struct Evidence {
    int64_t stamps, fitting[ORDER_COUNT];
    int64_t turns[ORDER_COUNT], repeats[ORDER_COUNT];
    Doubt differs[ORDER_COUNT]; /* the first date that this order and the next read differently */
    bool undotted;
    int64_t at_midnight[ORDER_COUNT], beside_midnight[ORDER_COUNT]; /* the second, by an hour */
    int64_t within_day[ORDER_COUNT];                                /* of the row before */
    uint64_t largest_epoch;
    Doubt with_comma, with_point; /* the first number that the two marks read differently */
    Names symbols;
    Trend *trends;
    int64_t trend_capacity;
} Evidence;

static void doubt(Doubt *doubt, const Records *row, const char *example) {
    if (!doubt->line) {
        doubt->line = row->line;
        snprintf(doubt->example, sizeof doubt->example, "%s", example);
    }
}

static Trend *trend_of(Evidence *e, const char *symbol, Error *error) {
    int count = e->symbols.count;
    if (!MEMORY_RESERVE(e->trends, e->trend_capacity, count + 1, error)) {
        return NULL;
    }
    int index = names_add(&e->symbols, symbol, error);
    if (index == count) {
        e->trends[index] = (Trend){0};
        index = sheet_check_name(symbol, error) ? index : -1;
    }
    if (index >= MAX_SYMBOLS) {
        error_input(error,
                    "it has more than the limit of %d symbols; check the column of symbols, "
                    "or name the columns with --columns",
                    MAX_SYMBOLS);
    }
    return index < 0 || index >= MAX_SYMBOLS ? NULL : &e->trends[index];
}

static void weigh_stamp(Evidence *e, Trend *trend, Sheet *sheet, const Records *row, Stamp *stamp) {
    if (stamp->is_epoch) {
        uint64_t size = stamp->epoch < 0 ? -(uint64_t)stamp->epoch : (uint64_t)stamp->epoch;
        e->largest_epoch = MAX(e->largest_epoch, size);
        sheet->epoch_unit = time_epoch_unit((int64_t)(e->largest_epoch & INT64_MAX));
        sheet->epochs_before_1970 |= stamp->epoch < 0;
        stamp->orders = BIT(ORDER_COUNT) - 1;
    }
    e->stamps++;
    sheet->has_offset |= stamp->offset != 0;
    sheet->offset = stamp->offset;
    e->undotted |= !stamp->dotted;
    sheet->has_clocks |= stamp->has_clock || stamp->is_epoch;
    for (Order order = 0; order < ORDER_COUNT; order++) {
        Order next = (order + 1) % ORDER_COUNT;
        if (!(stamp->orders & BIT(order))) {
            continue;
        }
        Time local = sheet_local_time(sheet, stamp, order);
        Time time = local - stamp->offset;
        int8_t direction = (int8_t)((time > trend->last[order]) - (time < trend->last[order]));
        e->fitting[order]++;
        e->at_midnight[order] += time_of_day(local) == 0;
        e->beside_midnight[order] += time_of_day(local) == HOUR || time_of_day(local) == DAY - HOUR;
        e->within_day[order] +=
            trend->begun && direction && llabs(time - trend->last[order]) < DAY - 2 * HOUR;
        e->repeats[order] += trend->begun && direction == 0;
        e->turns[order] += trend->direction[order] * direction < 0;
        trend->direction[order] =
            (int8_t)(trend->begun && direction ? direction : trend->direction[order]);
        trend->last[order] = time;
        if (stamp->orders & BIT(next) && stamp->dates[order] != stamp->dates[next]) {
            doubt(&e->differs[order], row, records_cell(row, sheet->time));
        }
    }
    trend->begun = true;
}

static void weigh_cell(Evidence *e, SheetColumn *column, const Records *row, const char *cell) {
    if (text_is_missing(cell)) {
        return;
    }
    Number number = number_parse(cell);
    bool by_point = !isnan(number.values[MARK_POINT]);
    bool by_comma = !isnan(number.values[MARK_COMMA]);
    column->numbers += by_point || by_comma;
    column->texts += !by_point && !by_comma;
    column->nonzero |= number.values[by_point ? MARK_POINT : MARK_COMMA] != 0;
    if (by_point != by_comma) {
        column->only_with[by_point ? MARK_POINT : MARK_COMMA]++;
    } else if (by_point && number.values[MARK_POINT] != number.values[MARK_COMMA]) {
        doubt(strchr(cell, ',') ? &e->with_comma : &e->with_point, row, cell);
    }
}

static bool weigh_rows(Evidence *e, Sheet *sheet, Error *error) {
    Records row;
    bool ok = records_open(&row, sheet->unpacked, sheet->separator, error);
    while (records_next(&row, &ok, error)) {
        Stamp stamp;
        sheet_progress(sheet, &row, 0);
        if (row.line < sheet->first_line || !sheet_stamp(&stamp, sheet, &row)) {
            continue;
        }
        Trend *trend = trend_of(e, records_cell(&row, sheet->symbol), error);
        if ((ok = trend != NULL)) {
            weigh_stamp(e, trend, sheet, &row, &stamp);
        }
        for (int i = 0; i < MIN(row.count, sheet->width); i++) {
            if (sheet_holds_values(sheet, i)) {
                weigh_cell(e, &sheet->columns[i], &row, row.cells[i]);
            }
        }
    }
    records_close(&row);
    return ok;
}

/* One order beats another if it reads more of the dates; or, reading as many, if the rows are in
 * order of time by it and plainly not by the other. */
static bool beats(const Evidence *e, Order order, Order other) {
    if (e->fitting[order] != e->fitting[other]) {
        return e->fitting[order] > e->fitting[other];
    }
    return (order == ORDER_DMY && !e->undotted) ||
           (e->turns[other] >= 4 && e->turns[other] > 8 * e->turns[order]);
}

static bool choose_order(Sheet *sheet, const Evidence *e, Error *error) {
    if (sheet->options->order != DETECT) {
        sheet->order = (Order)sheet->options->order;
        return true;
    }
    for (Order order = 1; order < ORDER_COUNT; order++) {
        sheet->order = beats(e, order, sheet->order) ? order : sheet->order;
    }
    for (Order other = 0; other < ORDER_COUNT; other++) {
        const Doubt *d =
            &e->differs[(other + 1) % ORDER_COUNT == sheet->order ? other : sheet->order];
        if (other != sheet->order && !beats(e, sheet->order, other) && d->line) {
            return error_input(error,
                               "line %" PRId64 ": in \"%s\" it is not clear which is the day "
                               "and which the month; say so with --dates dmy, mdy or ymd",
                               d->line, d->example);
        }
    }
    return true;
}

static bool choose_mark(Sheet *sheet, const Evidence *e, Error *error) {
    int64_t votes[MARK_COUNT] = {0};
    for (const SheetColumn *c = sheet->columns; c < sheet->columns + sheet->width; c++) {
        for (Mark mark = 0; mark < MARK_COUNT && c->numbers > c->texts; mark++) {
            votes[mark] += c->only_with[mark];
        }
    }
    sheet->mark = sheet->options->mark != DETECT          ? (Mark)sheet->options->mark
                  : votes[MARK_COMMA] > votes[MARK_POINT] ? MARK_COMMA
                                                          : MARK_POINT;
    /* "1.234" is taken as it looks, unless semicolons hint at a land of decimal commas. */
    const Doubt *d =
        e->with_comma.line || sheet->separator != ';' ? &e->with_comma : &e->with_point;
    return sheet->options->mark != DETECT || votes[MARK_POINT] || votes[MARK_COMMA] || !d->line ||
           error_input(error,
                       "line %" PRId64 ": in \"%s\" it is not clear whether the mark is for "
                       "decimals or thousands; say so with --decimal point or comma",
                       d->line, d->example);
}

/* Daily bars stay daily if clock changes put some an hour off, or each symbol has one that is live.
 */
static bool has_only_dates(const Evidence *e, Order order) {
    int64_t midnights = e->at_midnight[order];
    int64_t live = e->fitting[order] - midnights - e->beside_midnight[order];
    if (midnights == e->fitting[order]) {
        return true;
    }
    if (midnights == 0 || live > e->symbols.count) {
        return false;
    }
    return e->within_day[order] ? e->within_day[order] <= live && midnights >= 3 * live
                                : live <= midnights;
}

bool sheet_conventions(Sheet *sheet, Error *error) {
    Evidence e = {0};
    bool ok = weigh_rows(&e, sheet, error) && choose_order(sheet, &e, error) &&
              choose_mark(sheet, &e, error);
    sheet->dates_only = has_only_dates(&e, sheet->order);
    sheet->rounded = sheet->dates_only && e.at_midnight[sheet->order] < e.fitting[sheet->order];
    /* Clocks that go forward can make one instant of two wall times. */
    sheet->unordered = e.turns[sheet->order] || e.repeats[sheet->order] || sheet->rounded ||
                       (sheet->zone->count + sheet->named_zone.count > 1 && !sheet->dates_only);
    sheet->symbol_count = e.symbols.count;
    names_free(&e.symbols);
    free(e.trends);
    return ok;
}
