/* From the first rows: the separator, where the data starts, the header, and the key columns. */
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "data/import/sample.h"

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
            !sample_is_time(&stamp, sheet, sample_cell(&s->rows[row], column)))) {
        row++;
    }
    return row;
}

/* A row of numbers is never a header, so it is data even if its time cannot be read. */
static int take_faulty_rows(const Sample *s, int first) {
    for (; first > 0 && s->rows[first - 1].count == s->rows[first].count; first--) {
        const Row *row = &s->rows[first - 1];
        int numbers = 0;
        bool is_named = !*row->cells[0];
        for (int i = 0; i < row->count; i++) {
            Number number = number_parse(row->cells[i]);
            numbers += !isnan(number.values[MARK_POINT]) || !isnan(number.values[MARK_COMMA]);
            is_named |= heading_sense(row->cells[i]).meaning != MEANS_NOTHING;
        }
        if (is_named || 2 * numbers < row->filled ||
            !(strpbrk(row->cells[0], "0123456789") || 2 * numbers > row->filled + 1)) {
            break;
        }
    }
    return first;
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
               strcmp(sample_cell(names, first + count), (char[]){"OHLCV"[count], 0}) == 0) {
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
        ok = (c->name = memory_string(is_label ? "" : sample_cell(names, i - shift), error)) &&
             (!symbols || is_label || (c->symbol = memory_string(sample_cell(symbols, i), error)));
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
    if (sheet->years) {
        return sheet->time < sheet->width || error_input(error, "its header does not fit its rows");
    }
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
    bool wants_clock = !sheet->years && sheet_parse(&date, sheet, sample_cell(row, sheet->time)) &&
                       !date.is_epoch && !date.has_clock;
    for (int i = 0, best = INT32_MAX; i < sheet->width; i++) {
        Sense sense = sense_of(sheet, i);
        const char *cell = sample_cell(row, i);
        bool is_clock =
            (sense.meaning == MEANS_TIME || (i == sheet->time + 1 && strchr(cell, ':'))) &&
            i != sheet->time && stamp_add_clock(&clock, cell);
        bool is_word = !is_clock && i != sheet->time && !text_is_missing(cell) &&
                       isnan(number_value(cell, MARK_POINT)) &&
                       isnan(number_value(cell, MARK_COMMA));
        int cost = sense.meaning == MEANS_SYMBOL && (is_word || heading_may_number(sense))
                       ? sense.rank
                   : !sheet->has_header && is_word && i < 2 ? i
                                                            : INT32_MAX;
        if (wants_clock && is_clock && sheet->clock == NO_COLUMN) {
            sheet->clock = i;
        } else if (cost < best && !sheet->columns[i].symbol) {
            best = cost;
            sheet->symbol = i;
        }
    }
}

static bool check_header(const Row *names, Error *error) {
    bool says_something = !names || names->is_unicode;
    for (int i = 0; !says_something && i < names->count; i++) {
        says_something = heading_sense(names->cells[i]).meaning != MEANS_NOTHING;
    }
    return says_something ||
           error_input(error, "it is not Unicode, and its header names no field; say what "
                              "it is with --encoding, such as GBK, SHIFT_JIS or CP1252");
}

static bool load_named_zone(Sheet *sheet, const Row *row, Error *error) {
    Stamp stamp;
    if (!sheet_parse(&stamp, sheet, sample_cell(row, sheet->time)) ||
        (sheet->clock != NO_COLUMN && !stamp_add_clock(&stamp, sample_cell(row, sheet->clock))) ||
        !stamp.zone) {
        return true;
    }
    snprintf(sheet->zone_name, sizeof sheet->zone_name, "%s", stamp.zone);
    return zone_load(&sheet->named_zone, stamp.zone, error);
}

static bool understand(Sheet *sheet, const Sample *sample, Error *error) {
    int dated = find_data(sample, sheet);
    int first = take_faulty_rows(sample, dated);
    const Row *names = NULL;
    const Row *symbols = NULL;
    sheet->first_line = sample->rows[first].line;
    sheet->usual_width = usual_width(sample, first);
    find_header(&names, &symbols, sample, first, sheet->usual_width);
    bool named = sheet->options->columns
                     ? name_as_told(sheet, error)
                     : check_header(names, error) && name_columns(sheet, names, symbols, error);
    if (!named || !choose_time(sheet, sample, error)) {
        return false;
    }
    choose_clock_and_symbol(sheet, &sample->rows[dated]);
    sheet->disordered_ohlc = sample_contradicts_ohlc(sheet, sample, first);
    sheet->like_one_bar = sample_is_like_one_bar(sheet, sample, first);
    return load_named_zone(sheet, &sample->rows[dated], error);
}

bool sheet_layout(Sheet *sheet, Error *error) {
    Sample sample = {0};
    sheet->time = sheet->clock = sheet->symbol = NO_COLUMN;
    bool ok = sample_take(&sample, sheet, error) && understand(sheet, &sample, error);
    sample_free(&sample);
    return ok;
}
