/* From the first rows: the separator, where the data starts, the header, and the key columns. */
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "data/import/sheet.h"

enum { SAMPLE_ROWS = 200, SAMPLE_BYTES = 4 << 20, TIME_COLUMNS = 64 };

#define LEAST_EPOCH 100000000 /* a smaller number is not taken for a time */

typedef struct Row {
    int64_t line;
    int count, filled;
    char **cells;
    Text text;
} Row;

typedef struct Sample {
    Row rows[SAMPLE_ROWS];
    int count;
    int dates[TIME_COLUMNS], epochs[TIME_COLUMNS]; /* rows with one in each column */
    int most_times;
} Sample;

static void sample_free(Sample *sample) {
    for (int i = 0; i < sample->count; i++) {
        free(sample->rows[i].cells);
        text_free(&sample->rows[i].text);
    }
    *sample = (Sample){0};
}

static const char *cell_of(const Row *row, int column) {
    return row && column >= 0 && column < row->count ? row->cells[column] : "";
}

static bool keep_row(Row *row, const Records *records, Error *error) {
    *row = (Row){records->line, records->count};
    for (int i = 0; i < row->count; i++) {
        cell_to_utf8(&row->text, records->cells[i]);
        text_append(&row->text, "", 1);
        row->filled += *records->cells[i] != '\0';
    }
    bool ok = text_check(&row->text, error) && MEMORY_NEW(row->cells, row->count, error);
    for (int i = 0; ok && i < row->count; i++) {
        row->cells[i] = i ? strchr(row->cells[i - 1], '\0') + 1 : row->text.data;
    }
    return ok;
}

static bool is_time(Stamp *stamp, const Sheet *sheet, const char *cell) {
    return stamp_parse(stamp, cell, sheet->this_year) &&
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
            if (is_time(&stamp, sheet, records.cells[i])) {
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
    return best->most_times > 0 ||
           error_input(error,
                       "its first rows have no column of dates or times beside a value; they "
                       "must be separated by commas, semicolons, tabs or bars, and a "
                       "spreadsheet's day numbers, such as 45364, saved as dates");
}

static bool holds_times(const Sample *s, int column) {
    return 2 * (s->dates[column] + s->epochs[column]) > s->most_times;
}

/* The first row with a time in the first column that mostly holds them. */
static int find_data(const Sample *s, const Sheet *sheet) {
    int column = 0;
    int row = 0;
    Stamp stamp;
    while (!holds_times(s, column)) {
        column++;
    }
    while (row + 1 < s->count &&
           (s->rows[row].count < 2 || s->rows[row].count < s->rows[row + 1].filled / 2 ||
            !is_time(&stamp, sheet, cell_of(&s->rows[row], column)))) {
        row++;
    }
    return row;
}

static int usual_width(const Sample *s, int first) {
    int usual = s->rows[first].count;
    for (int i = first, lead = 0; i < s->count; i++) { /* Boyer and Moore's majority vote */
        usual = lead ? usual : s->rows[i].count;
        lead += s->rows[i].count == usual ? 1 : -1;
    }
    return usual;
}

static bool is_field(const char *name) {
    return heading_sense(name).meaning >= MEANS_OPEN;
}

static int count_fields(const Row *row) {
    int count = 0;
    for (int i = 1; i < row->count; i++) {
        count += is_field(row->cells[i]);
    }
    return count;
}

/* Two rows make a header if one names fields and the other, labelled so or not at all, symbols. */
static bool pairs_with(const Row *fields, const Row *symbols) {
    return fields && symbols && fields->count == symbols->count &&
           symbols->filled >= fields->count - 1 && 2 * count_fields(fields) >= fields->count - 1 &&
           2 * count_fields(symbols) < symbols->count &&
           (!*symbols->cells[0] || heading_sense(symbols->cells[0]).meaning == MEANS_SYMBOL ||
            text_starts_with(symbols->cells[0], "Symbols"));
}

/* A row of units or the like, which names nothing, under one that names the time and a field. */
static bool annotates(const Row *row, const Row *header) {
    bool names_time = false;
    for (int i = 0; header && i < header->count; i++) {
        names_time |= heading_sense(header->cells[i]).meaning == MEANS_TIME;
    }
    for (int i = 0; names_time && i < row->count; i++) {
        names_time = heading_sense(row->cells[i]).meaning == MEANS_NOTHING;
    }
    return names_time && row->count == header->count && count_fields(header) > 0;
}

static void find_header(const Row **names, const Row **symbols, const Sample *s, int first,
                        int width) {
    const Row *found[2] = {0};
    for (int i = first - 1, count = 0; i >= 0 && count < 2; i--) {
        const Row *row = &s->rows[i];
        bool lone_value = width == 2 && row->count == 2 && !*row->cells[0];
        if ((row->filled > 1 || lone_value) && 2 * row->count >= width) {
            found[count++] = row;
        }
    }
    bool symbols_below = pairs_with(found[1], found[0]);
    *names = symbols_below || annotates(found[0], found[1]) ? found[1] : found[0];
    *symbols = symbols_below ? found[0] : pairs_with(found[0], found[1]) ? found[1] : NULL;
}

/* C and V are tickers, but not when they follow O, H and L. */
static void lower_initials(const Row *names) {
    for (int first = 0; first + 4 <= names->count; first++) {
        int count = 0;
        while (count < 5 &&
               strcmp(cell_of(names, first + count), (char[]){"OHLCV"[count], 0}) == 0) {
            count++;
        }
        for (int i = 0; count >= 4 && i < count; i++) {
            *names->cells[first + i] = "ohlcv"[i];
        }
    }
}

static bool name_columns(Sheet *sheet, const Row *names, const Row *symbols, Error *error) {
    bool names_time = false;
    for (int i = 0; names && i < names->count; i++) {
        names_time |= !*names->cells[i] || heading_sense(names->cells[i]).meaning == MEANS_TIME;
    }
    if (names && !symbols) {
        lower_initials(names);
    }
    /* R leaves out the name of its first column. */
    int shift = names && !names_time && !symbols && names->count == sheet->usual_width - 1;
    sheet->has_header = names != NULL;
    sheet->width = names ? names->count + shift : sheet->usual_width;
    bool ok = MEMORY_NEW(sheet->columns, sheet->width, error);
    for (int i = 0; ok && names && i < sheet->width; i++) {
        SheetColumn *c = &sheet->columns[i];
        bool is_label = symbols && i == 0; /* the first cells name the rows of the header */
        ok = (c->name = memory_string(is_label ? "" : cell_of(names, i - shift), error)) &&
             (!symbols || is_label || (c->symbol = memory_string(cell_of(symbols, i), error)));
    }
    return ok;
}

static bool name_as_told(Sheet *sheet, Error *error) {
    const char *list = sheet->options->columns;
    sheet->has_header = true;
    sheet->width = sheet->usual_width;
    bool ok = MEMORY_NEW(sheet->columns, sheet->width, error);
    for (int i = 0; ok && i < sheet->width; i++) {
        size_t size = strcspn(list, ",");
        sheet->columns[i].name = memory_string(size ? list : "-", error);
        ok = sheet->columns[i].name != NULL;
        if (ok && size) {
            sheet->columns[i].name[size] = '\0';
        }
        list += size + (list[size] == ',');
    }
    return ok && (!*list ||
                  error_input(error, "it has %d columns, and --columns names more", sheet->width));
}

static Sense sense_of(const Sheet *sheet, int column) {
    return heading_sense(sheet->columns[column].name ? sheet->columns[column].name : "");
}

/* A date that is written out beats an epoch, and a fitting name beats none. */
static bool choose_time(Sheet *sheet, const Sample *s, Error *error) {
    int best = INT32_MAX;
    for (int i = 0; i < MIN(sheet->width, TIME_COLUMNS); i++) {
        Sense sense = sense_of(sheet, i);
        int cost =
            (sense.meaning == MEANS_TIME ? sense.rank : 1000) + 100 * (s->epochs[i] > s->dates[i]);
        bool is_other = sense.meaning != MEANS_TIME && (sense.meaning || sheet->options->columns);
        if (holds_times(s, i) && !is_other && cost < best) {
            best = cost;
            sheet->time = i;
        }
    }
    return best < INT32_MAX ||
           error_input(error, "no column of times was found; name the columns with --columns");
}

static void choose_clock_and_symbol(Sheet *sheet, const Row *row) {
    Stamp date;
    Stamp clock;
    bool wants_clock = stamp_parse(&date, cell_of(row, sheet->time), sheet->this_year) &&
                       !date.is_epoch && !date.has_clock;
    for (int i = 0, best = INT32_MAX; i < sheet->width; i++) {
        Sense sense = sense_of(sheet, i);
        const char *cell = cell_of(row, i);
        bool is_clock =
            (sense.meaning == MEANS_TIME || (i == sheet->time + 1 && strchr(cell, ':'))) &&
            i != sheet->time && stamp_add_clock(&clock, cell);
        bool is_word = !is_clock && i != sheet->time && !text_is_missing(cell) &&
                       isnan(number_value(cell, MARK_POINT)) &&
                       isnan(number_value(cell, MARK_COMMA));
        int cost = sense.meaning == MEANS_SYMBOL && (is_word || sense.rank < 8) ? sense.rank
                   : !sheet->has_header && is_word && i < 2                     ? i
                                                                                : INT32_MAX;
        if (wants_clock && is_clock && sheet->clock == NO_COLUMN) {
            sheet->clock = i;
        } else if (cost < best && !sheet->columns[i].symbol) {
            best = cost;
            sheet->symbol = i;
        }
    }
}

/* Whether the first four values of some rows could not be an open, a high, a low and a close. */
static bool contradicts_ohlc(const Sheet *sheet, const Sample *s, int first) {
    int wrong = 0;
    for (const Row *row = s->rows + first; row < s->rows + s->count; row++) {
        double x[4] = {0};
        for (int i = 0, count = 0; i < sheet->width && count < 4; i++) {
            Number number = number_parse(cell_of(row, i));
            if (sheet_holds_values(sheet, i)) {
                x[count++] =
                    number.values[isnan(number.values[MARK_POINT]) ? MARK_COMMA : MARK_POINT];
            }
        }
        wrong += x[1] < fmax(x[0], x[3]) || x[2] > fmin(x[0], x[3]);
    }
    return 10 * wrong > s->count - first;
}

bool sheet_layout(Sheet *sheet, Error *error) {
    Sample sample = {0};
    sheet->time = sheet->clock = sheet->symbol = sheet->volume_copy = NO_COLUMN;
    bool ok = choose_separator(&sample, sheet, error);
    int first = ok ? find_data(&sample, sheet) : 0;
    if (ok) {
        const Row *names = NULL;
        const Row *symbols = NULL;
        sheet->first_line = sample.rows[first].line;
        sheet->usual_width = usual_width(&sample, first);
        find_header(&names, &symbols, &sample, first, sheet->usual_width);
        ok = (sheet->options->columns ? name_as_told(sheet, error)
                                      : name_columns(sheet, names, symbols, error)) &&
             choose_time(sheet, &sample, error);
    }
    if (ok) {
        choose_clock_and_symbol(sheet, &sample.rows[first]);
        sheet->disordered_ohlc = contradicts_ohlc(sheet, &sample, first);
    }
    sample_free(&sample);
    return ok;
}
