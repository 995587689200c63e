/* From the first rows: where the data starts, and the header. */
#include <string.h>

#include "base/text.h"
#include "data/import/sheet.h"

enum { TIME_COLUMNS = 64 };

/* How many of the sample's rows have each of these in a column. */
typedef struct Tally {
    int dates, whole_dates, epochs, years, day_numbers;
} Tally;

static bool is_time(const Sheet *sheet, Stamp *stamp, const Row *row, int column) {
    if (sheet->years) {
        double year = number_in(row_cell(row, column), MARK_POINT);
        *stamp = (Stamp){0};
        return column == sheet->time && year >= 1600 && year < 2200 && year == (int)year;
    }
    return stamp_of_cell(stamp, row_cell(row, column)) && stamp_is_likely(stamp);
}

static void tally(Tally *tallies, const Sheet *sheet) {
    memset(tallies, 0, TIME_COLUMNS * sizeof *tallies);
    for (const Row *row = sheet->sample; row < sheet->sample + sheet->sampled; row++) {
        for (int i = 0; i < MIN(row->count, TIME_COLUMNS) && row->count > 1; i++) {
            Stamp stamp;
            double x = number_in(row->cells[i], MARK_POINT);
            bool has_time = is_time(sheet, &stamp, row, i);
            tallies[i].epochs += has_time && stamp.is_epoch;
            tallies[i].dates += has_time && !stamp.is_epoch;
            tallies[i].whole_dates += has_time && !stamp.is_epoch && strlen(row->cells[i].text) > 7;
            tallies[i].years += x >= 1600 && x < 2200 && x == (int)x;
            tallies[i].day_numbers += x > 10000 && x < 80000;
        }
    }
}

static bool names_time(const char *name) {
    return heading_sense(name).meaning == MEANS_TIME || heading_is(name, MEANS_YEAR);
}

/* The first column that --columns, or else one of the first rows, names as a time or a year. A
 * month or a day yields to a later one. */
static int find_named_time(const Sheet *sheet, char **told) {
    int found = NO_COLUMN;
    for (int r = 0; found == NO_COLUMN && r < (told ? 1 : MIN(sheet->sampled, 40)); r++) {
        int count = told ? (int)g_strv_length(told) : sheet->sample[r].count;
        for (int i = MIN(count, TIME_COLUMNS) - 1; i >= 0 && count > 1; i--) {
            const char *name = told ? told[i] : row_text(&sheet->sample[r], i);
            bool yields = found != NO_COLUMN &&
                          (heading_is(name, MEANS_MONTH) || heading_is(name, MEANS_DAY));
            if (names_time(name) && !yields) {
                found = i;
            }
        }
    }
    return found;
}

static int count_numbers(const Row *row) {
    int count = 0;
    for (int i = 0; i < row->count; i++) {
        count += number_is_in(row->cells[i]);
    }
    return count;
}

/* Text with no figures holds no bars. Nor does a sheet or list that names no time. */
static bool refuse_without_times(Sheet *sheet, bool has_named_time, Error *error) {
    bool has_figures = false;
    for (const Row *row = sheet->sample; row < sheet->sample + sheet->sampled; row++) {
        has_figures |= count_numbers(row) > 0 || g_ascii_isdigit(*row_text(row, 0));
    }
    if (!has_figures) {
        sheet->content = CONTENT_NOTHING;
        return error_input(error, "it is empty, or has only a header or notes");
    }
    if (!sheet->table->separator && !has_named_time) {
        sheet->content = CONTENT_OTHER;
        return error_input(error, "it has no list with a date or a time in each row or record");
    }
    return error_input(
        error, "its first rows have no column of dates or times beside a value. Cells must "
               "be separated by commas, semicolons, tabs or bars; the years of an era, such "
               "as 113, R6 or 2567, converted; and a date in parts named, as in --columns "
               "year,month,day,hour,close");
}

/* Finds the first row with a time in the first column that mostly holds them. */
static bool find_data(Sheet *sheet, Tally *tallies, char **told, Error *error) {
    int named = find_named_time(sheet, told);
    int most_dates = 0;
    tally(tallies, sheet);
    for (int i = 0; i < TIME_COLUMNS; i++) { /* not months, which 2001.05 may seem */
        most_dates = MAX(most_dates, tallies[i].whole_dates);
    }
    Tally under = named == NO_COLUMN ? (Tally){0} : tallies[named];
    if (under.day_numbers > 2 * most_dates + under.epochs) {
        return error_input(error, "its dates are a spreadsheet's day numbers, such as 45364; "
                                  "format them as dates and save it again");
    }
    if (under.years > 2 * most_dates + under.epochs) {
        sheet->years = true;
        sheet->time = named;
        tally(tallies, sheet);
    }
    int most = 0;
    int column = 0;
    for (int i = 0; i < TIME_COLUMNS; i++) {
        most = MAX(most, tallies[i].dates + tallies[i].epochs);
    }
    if (most == 0) {
        return refuse_without_times(sheet, named != NO_COLUMN, error);
    }
    for (int i = TIME_COLUMNS - 1; i >= 0; i--) {
        if (2 * (tallies[i].dates + tallies[i].epochs) > most) {
            column = i;
        } else {
            tallies[i] = (Tally){0};
        }
    }
    const Row *row = sheet->sample;
    while (row + 1 < sheet->sample + sheet->sampled &&
           (row->count < 2 || row->count < row[1].filled / 2 ||
            !is_time(sheet, &(Stamp){0}, row, column))) {
        row++;
    }
    sheet->dated = sheet->first = (int)(row - sheet->sample);
    return true;
}

static int count_meanings(const Row *row, int from, Meaning least, Meaning most) {
    int count = 0;
    for (int i = from; i < row->count; i++) {
        Meaning meaning = heading_sense(row->cells[i].text).meaning;
        count += meaning >= least && meaning <= most;
    }
    return count;
}

static int count_fields(const Row *row) {
    return count_meanings(row, 1, MEANS_OPEN, MEANS_OTHER_FIELD);
}

static bool names_nothing(const Row *row) {
    return count_meanings(row, 0, MEANS_SYMBOL, MEANS_OTHER_FIELD) == 0;
}

/* A row of numbers is never a header, so it is data even if its time cannot be read. */
static bool is_faulty_data(const Row *row) {
    int numbers = count_numbers(row);
    return row->count == row[1].count && row->cells[0].kind && 2 * numbers >= row->filled &&
           (strpbrk(row->cells[0].text, "0123456789") || 2 * numbers > row->filled + 1) &&
           names_nothing(row);
}

static int usual_width(const Sheet *s) {
    int usual = 0;
    for (int i = s->first, lead = 0; i < s->sampled; i++) { /* Boyer and Moore's majority vote */
        if (lead == 0) {
            usual = s->sample[i].count;
        }
        lead += s->sample[i].count == usual ? 1 : -1;
    }
    return usual;
}

/* How often the row has its first field, as PX_LAST stands once for each security. */
static int count_repeats(const char **field, const Row *row) {
    int count = 0;
    for (int i = 1; i < row->count; i++) {
        if (count == 0 && heading_sense(row->cells[i].text).meaning == MEANS_CLOSE) {
            *field = row->cells[i].text;
        }
        count += *field && strcmp(row->cells[i].text, *field) == 0;
    }
    return count;
}

static int count_different(const Row *row) {
    GHashTable *seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 1; i < row->count; i++) {
        g_hash_table_add(seen, (char *)row->cells[i].text);
    }
    int count = (int)g_hash_table_size(seen) - g_hash_table_contains(seen, "");
    g_hash_table_unref(seen);
    return count;
}

/* A row of symbols has one for each repeat of a field; or else all, and a fitting label or none. */
static bool pairs_with(const Row *fields, const Row *symbols) {
    const char *label = row_text(symbols, 0);
    int repeats = count_repeats(&(const char *){NULL}, fields);
    if (repeats > 1) {
        return count_different(symbols) == repeats && 2 * count_fields(symbols) < fields->count + 1;
    }
    return fields->count == symbols->count && symbols->filled >= fields->count - 1 &&
           2 * count_fields(fields) >= fields->count - 1 &&
           2 * count_fields(symbols) < symbols->count &&
           (!*label || heading_sense(label).meaning == MEANS_SYMBOL ||
            g_str_has_prefix(label, "Symbols"));
}

/* A row of units or the like names nothing, under one that names the time. Under no field, it
 * differs from a row of symbols by a label of its own, a repeat or a bracket. */
static bool annotates(const Row *row, const Row *header) {
    bool is_like_units = row->cells[0].kind || count_different(row) < row->filled ||
                         strpbrk(row_text(row, row->count - 1), "([%");
    bool is_like_header = header->filled == header->count && !g_ascii_isdigit(*row_text(header, 1));
    return row->count == header->count && names_nothing(row) &&
           count_meanings(header, 0, MEANS_TIME, MEANS_TIME) > 0 &&
           (count_fields(header) > 0 || (is_like_units && is_like_header));
}

/* Sets the header, and returns the row of symbols that goes with it, or NULL. */
static const Row *find_header(Sheet *s) {
    const Row *above[4] = {0}; /* the full rows before the data, from the nearest */
    int count = 0;
    for (int i = s->first - 1; i >= 0 && count < 4; i--) {
        const Row *row = &s->sample[i];
        bool lacks_label = row->count >= 2 && !row->cells[0].kind && (count || s->usual_width == 2);
        if ((row->filled > 1 || lacks_label) && 2 * row->count >= s->usual_width) {
            above[count++] = row;
        }
    }
    bool symbols_below = count > 1 && pairs_with(above[1], above[0]);
    s->header = above[symbols_below || (count > 1 && annotates(above[0], above[1]))];
    if (symbols_below) {
        return above[0];
    }
    bool repeats = count > 0 && count_repeats(&(const char *){NULL}, s->header) > 1;
    for (int i = repeats ? count - 1 : MIN(count - 1, 1); i > 0; i--) {
        if (above[i] != s->header && pairs_with(s->header, above[i])) {
            return above[i];
        }
    }
    return NULL;
}

/* C and V are tickers, but not when they follow O, H and L. */
static void lower_initials(Sheet *s) {
    static const char *const initials[] = {"o", "h", "l", "c", "v"};
    for (int first = 0; first < s->width; first++) {
        int count = 0;
        while (count < 5 && first + count < s->width &&
               strcasecmp(s->columns[first + count].name, initials[count]) == 0) {
            count++;
        }
        for (int i = 0; count >= 4 && i < count; i++) {
            s->columns[first + i].name = initials[i];
        }
    }
}

static bool name_by_header(Sheet *s, const Row *symbols, Error *error) {
    const Row *names = s->header;
    const char *field = NULL;
    if (names && !symbols && count_repeats(&field, names) > 1) {
        return error_input(error,
                           "it has several columns %.40s, and no row of symbols for them; import "
                           "each with --symbol, and with --columns such as time,close,-,-",
                           field);
    }
    /* R leaves out the name of its first column. */
    int shift = names && !symbols && names->count == s->usual_width - 1 &&
                names->filled == names->count && !count_meanings(names, 0, MEANS_TIME, MEANS_TIME);
    s->width = names ? names->count + shift : 0;
    if (!names || !s->table->separator) {
        s->width = MAX(s->width, s->usual_width);
    }
    s->columns = g_new0(SheetColumn, s->width);
    for (int i = 0; i < s->width; i++) {
        SheetColumn *c = &s->columns[i];
        bool is_label = symbols && i == 0; /* the first cells name the rows of the header */
        c->name = names && !is_label ? row_text(names, i - shift) : "";
        if (symbols && !is_label) { /* a symbol may stand only over its first field */
            c->symbol = *row_text(symbols, i) || i == 1 ? row_text(symbols, i) : c[-1].symbol;
        }
    }
    lower_initials(s);
    return true;
}

static bool name_as_told(Sheet *s, char **told, Error *error) {
    int count = (int)g_strv_length(told);
    s->width = MAX(s->usual_width, s->header ? s->header->count : 0);
    s->columns = g_new0(SheetColumn, s->width);
    for (int i = 0; i < s->width; i++) {
        SheetColumn *c = &s->columns[i];
        c->name = i < count && *g_strstrip(told[i]) ? sheet_keep(s, told[i], -1) : "-";
        c->is_key = strcmp(c->name, "-") == 0;
    }
    return count <= s->width ||
           error_input(error, "it has %d columns, and --columns names more", s->width);
}

bool sheet_layout(Sheet *s, Error *error) {
    Tally tallies[TIME_COLUMNS];
    char **told = s->options->columns ? g_strsplit(s->options->columns, ",", -1) : NULL;
    bool ok = find_data(s, tallies, told, error);
    if (ok) {
        while (s->first > 0 && is_faulty_data(&s->sample[s->first - 1])) {
            s->first--;
        }
        s->usual_width = usual_width(s);
        const Row *symbols = find_header(s);
        ok = told ? name_as_told(s, told, error) : name_by_header(s, symbols, error);
    }
    for (int i = 0; ok && i < s->width; i++) {
        s->columns[i].sense = heading_sense(s->columns[i].name);
        s->columns[i].dates = i < TIME_COLUMNS ? tallies[i].dates : 0;
        s->columns[i].epochs = i < TIME_COLUMNS ? tallies[i].epochs : 0;
    }
    g_strfreev(told);
    return ok;
}
