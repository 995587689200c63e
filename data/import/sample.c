#include "data/import/sample.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

#define LEAST_EPOCH 100000000 /* a smaller number is not taken for a time */

void sample_free(Sample *sample) {
    for (int i = 0; i < sample->count; i++) {
        free(sample->rows[i].cells);
        text_free(&sample->rows[i].text);
    }
    *sample = (Sample){0};
}

const char *sample_cell(const Row *row, int column) {
    return row && column >= 0 && column < row->count ? row->cells[column] : "";
}

static bool keep_row(Row *row, const Records *records, Error *error) {
    *row = (Row){.line = records->line, .count = records->count, .is_unicode = true};
    for (int i = 0; i < row->count; i++) {
        cell_to_utf8(&row->text, records->cells[i]);
        text_append(&row->text, "", 1);
        row->is_unicode &= text_is_utf8(records->cells[i], strlen(records->cells[i]));
        row->filled += *records->cells[i] != '\0';
    }
    bool ok = text_check(&row->text, error) && MEMORY_NEW(row->cells, row->count, error);
    for (int i = 0; ok && i < row->count; i++) {
        row->cells[i] = i ? strchr(row->cells[i - 1], '\0') + 1 : row->text.data;
    }
    return ok;
}

bool sample_is_time(Stamp *stamp, const Sheet *sheet, const char *cell) {
    return sheet_parse(stamp, sheet, cell) &&
           (!stamp->is_epoch || stamp->epoch >= LEAST_EPOCH || stamp->epoch <= -LEAST_EPOCH);
}

static bool take_sample(Sample *s, const Sheet *sheet, char separator, Error *error) {
    Records records;
    bool ok = records_open(&records, sheet->unpacked, separator, error);
    while (s->count < SAMPLE_ROWS && records.bytes < SAMPLE_BYTES &&
           records_next(&records, &ok, error)) {
        ok = keep_row(&s->rows[s->count++], &records, error);
        for (int i = 0; i < MIN(records.count, TIME_COLUMNS) && records.count > 1; i++) {
            Stamp stamp;
            if (sample_is_time(&stamp, sheet, records.cells[i])) {
                ++*(stamp.is_epoch ? &s->epochs[i] : &s->dates[i]);
                s->most_times = MAX(s->most_times, s->epochs[i] + s->dates[i]);
            }
        }
    }
    records_close(&records);
    return ok;
}

/* The one that brings out most times. A comma may be a decimal mark, so it has to do better. */
static bool choose_separator(Sample *best, Sheet *sheet, Error *error) {
    Sample other = {0};
    Error fault = {0};
    for (const char *separator = "\t;|,"; *separator && fault.kind != ERROR_FAILED; separator++) {
        if (take_sample(&other, sheet, *separator, &fault) && other.most_times > best->most_times) {
            sample_free(best);
            *best = other;
            other = (Sample){0};
            sheet->separator = *separator;
        }
        sample_free(&other);
    }
    if (fault.kind == ERROR_FAILED || (fault.kind && !best->most_times)) {
        *error = fault;
        return false;
    }
    sheet->is_other = best->most_times == 0;
    return best->most_times > 0 ||
           error_input(error,
                       "its first rows have no column of dates or times beside a value; they "
                       "must be separated by commas, semicolons, tabs or bars, with a "
                       "spreadsheet's day numbers, such as 45364, saved as dates, and the years of "
                       "an era, such as 113, R6 or 2567, converted");
}

static bool names_years(const char *cell) {
    static const char names[] = " year jahr annee ano anno jaar rok 年 年份 年度 ";
    char word[sizeof(Heading) + 2];
    snprintf(word, sizeof word, " %s ", heading_fold(cell).text);
    return strstr(names, word) != NULL;
}

/* What lies under the first heading that names a time, among the first rows: years, a spreadsheet's
 * day numbers, or neither. */
static bool look_under_heading(bool *years, bool *day_numbers, Sheet *sheet, char separator,
                               Error *error) {
    enum { ROWS = 40 };
    Records row;
    int column = NO_COLUMN;
    int counts[3] = {0};
    bool dated = false;
    bool ok = records_open(&row, sheet->unpacked, separator, error);
    for (int n = 0; n < ROWS && records_next(&row, &ok, error); n++) {
        double x = number_value(records_cell(&row, column), MARK_POINT);
        counts[x >= 1600 && x < 2200 && x == floor(x) ? 1
               : x > 10000 && x < 80000               ? 2
                                                      : 0] += column != NO_COLUMN;
        for (int i = 0; i < MIN(row.count, TIME_COLUMNS) && row.count > 1; i++) {
            Stamp stamp;
            dated |= column != NO_COLUMN && stamp_parse(&stamp, row.cells[i], sheet->this_year) &&
                     !stamp.is_epoch && strlen(row.cells[i]) > 7;
            if (column == NO_COLUMN &&
                (heading_sense(row.cells[i]).meaning == MEANS_TIME || names_years(row.cells[i]))) {
                column = i;
            }
        }
    }
    records_close(&row);
    *day_numbers |= !dated && counts[2] > counts[0] + counts[1];
    if (!dated && counts[1] > counts[0] + counts[2]) {
        *years = true;
        sheet->time = column;
    }
    return ok || error->kind == ERROR_INPUT; /* it may be the wrong separator */
}

static bool find_numbered_times(Sheet *sheet, Error *error) {
    bool day_numbers = false;
    for (const char *separator = "\t;|,"; *separator; separator++) {
        if (!look_under_heading(&sheet->years, &day_numbers, sheet, *separator, error)) {
            return false;
        }
    }
    return !day_numbers ||
           error_input(error, "its dates are a spreadsheet's day numbers, such as 45364; "
                              "format them as dates and save it again");
}

bool sample_take(Sample *sample, Sheet *sheet, Error *error) {
    return find_numbered_times(sheet, error) && choose_separator(sample, sheet, error);
}

/* The first `count` values of a row. */
static void first_values(double *x, int count, const Sheet *sheet, const Row *row) {
    for (int i = 0, found = 0; found < count; i++) {
        Number number = number_parse(sample_cell(row, i));
        if (i >= sheet->width || sheet_holds_values(sheet, i)) {
            x[found++] = number.values[isnan(number.values[MARK_POINT]) ? MARK_COMMA : MARK_POINT];
        }
    }
}

/* Whether the values of some rows could not be an open, a high, a low, a close and a volume. */
bool sample_contradicts_ohlc(const Sheet *sheet, const Sample *s, int first) {
    int wrong = 0;
    int priced = 0;
    for (const Row *row = s->rows + first; row < s->rows + s->count; row++) {
        double x[6];
        first_values(x, COUNT_OF(x), sheet, row);
        wrong += x[1] < fmax(x[0], x[3]) || x[2] > fmin(x[0], x[3]);
        priced += x[4] <= x[1] && x[4] >= x[2] && !isnan(x[5]);
    }
    return 10 * wrong > s->count - first || (priced > 2 && priced == s->count - first);
}

/* One of four columns is always the highest and one the lowest, and the others cross between them.
 */
bool sample_is_like_one_bar(const Sheet *sheet, const Sample *s, int first) {
    int above[4][4] = {0};
    int rows = s->count - first;
    for (const Row *row = s->rows + first; row < s->rows + s->count; row++) {
        double x[4];
        first_values(x, COUNT_OF(x), sheet, row);
        for (int i = 0; i < 16; i++) {
            above[i / 4][i % 4] += x[i / 4] > x[i % 4] && x[i / 4] < 1.5 * x[i % 4];
        }
    }
    int ordered = 0;
    int crossing = 0;
    for (int i = 0; i < 16; i++) {
        ordered += 2 * above[i / 4][i % 4] > rows && above[i % 4][i / 4] == 0;
        crossing += 5 * above[i / 4][i % 4] > rows && 5 * above[i % 4][i / 4] > rows;
    }
    return rows >= 10 && sheet->width <= 12 && ordered == 5 && crossing == 2;
}
