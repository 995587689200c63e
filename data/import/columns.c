/* Which field of which symbol each column holds. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "data/import/sheet.h"
#include "data/import/unpack.h"

static int find_field(const Sheet *s, const char *name) {
    for (int i = 0; i < (int)MIN(s->fields->len, MAX_FIELDS); i++) {
        if (strcmp(sheet_field(s, i)->name, name) == 0) {
            return i;
        }
    }
    return -1;
}

static int add_field(Sheet *s, const char *name) {
    int found = find_field(s, name);
    if (found >= 0) {
        return found;
    }
    Meaning meaning = heading_sense(name).meaning;
    SheetField field = {.name = sheet_keep(s, name, -1),
                        .is_price = meaning >= MEANS_OPEN && meaning <= MEANS_ADJ_CLOSE};
    return (int)g_array_append_val(s->fields, field)->len - 1;
}

/* The column of `bars` for a name: that of its meaning, or else its own. */
static Heading field_name(const char *name, Meaning meaning) {
    return meaning >= MEANS_OPEN && meaning < MEANS_OTHER_FIELD ? meaning_name(meaning)
                                                                : heading_fold(name);
}

/* Under its own name, with a number after it if that is taken or is a key's. */
static void assign_own(Sheet *s, int i) {
    SheetColumn *c = &s->columns[i];
    Heading name = heading_fold(c->name);
    char field[96];
    snprintf(field, sizeof field, *name.text ? "%s" : "%scolumn_%d", name.text, i + 1);
    for (int n = 2;
         find_field(s, field) >= 0 || strcmp(field, "symbol") == 0 || strcmp(field, "time") == 0;
         n++) {
        snprintf(field, sizeof field, "%s_%d", name.text, n);
    }
    c->field = add_field(s, field);
    sheet_field(s, c->field)->is_text =
        c->numbers == 0 || (column_is_text(c) && c->sense.meaning < MEANS_OPEN);
}

static SheetColumn *best_claim(const Sheet *s, Meaning meaning) {
    SheetColumn *best = NULL;
    for (int i = 0; i < s->width; i++) {
        SheetColumn *c = &s->columns[i];
        if (c->sense.meaning == meaning && sheet_is_used(s, i) &&
            (!best || (!best->numbers && c->numbers) ||
             (c->numbers && c->sense.rank < best->sense.rank))) {
            best = c;
        }
    }
    return best;
}

/* Where nothing is traded, as in FX, the count of ticks serves as the volume. */
static void assign_by_name(Sheet *s) {
    for (Meaning meaning = MEANS_OPEN; meaning <= MEANS_TICK_VOLUME; meaning++) {
        SheetColumn *c = best_claim(s, meaning);
        if (c) {
            c->field = add_field(s, meaning_name(meaning).text);
        }
    }
    const SheetColumn *volume = best_claim(s, MEANS_VOLUME);
    SheetColumn *ticks = best_claim(s, MEANS_TICK_VOLUME);
    if (ticks && (!volume || !volume->nonzero)) {
        ticks->copy = add_field(s, "volume");
    }
}

/* What the first values of the sample's rows show of being an open, a high, a low and a close. */
typedef struct Shape {
    int rows;
    int disordered;  /* rows in which they cannot be, in that order */
    int mean_prices; /* rows whose fifth lies in that range, or is 0 as the sixth is */
    int untraded;
    int above[4][4]; /* rows in which one of the four is a little above another */
} Shape;

static Shape shape_of(const Sheet *s) {
    Shape shape = {0};
    for (const Row *row = s->sample + s->first; row < s->sample + s->sampled; row++) {
        double x[6];
        for (int i = 0, found = 0; found < 6; i++) {
            if (i >= s->width || sheet_is_used(s, i)) {
                x[found++] = number_in(row_cell(row, i), s->mark);
            }
        }
        shape.rows += !isnan(x[0]);
        shape.disordered += x[1] < fmax(x[0], x[3]) || x[2] > fmin(x[0], x[3]);
        shape.mean_prices += x[4] <= x[1] && x[4] >= x[2] && x[5] > 0;
        shape.untraded += x[5] == 0;
        for (int a = 0; a < 4; a++) {
            for (int b = 0; b < 4; b++) {
                shape.above[a][b] += x[a] > x[b] && x[a] < 1.5 * x[b];
            }
        }
    }
    return shape;
}

/* Five of the six pairs among a bar's prices keep their order; the open and the close cross. */
static bool moves_as_one_bar(const Sheet *s) {
    Shape shape = shape_of(s);
    int ordered = 0;
    int crossing = 0;
    for (int a = 0; a < 4; a++) {
        for (int b = 0; b < a; b++) {
            int usual = MAX(shape.above[a][b], shape.above[b][a]);
            int reversed = MIN(shape.above[a][b], shape.above[b][a]);
            ordered += 2 * usual > shape.rows && reversed == 0;
            crossing += 5 * reversed > shape.rows;
        }
    }
    return shape.rows >= 10 && s->width <= 12 && ordered == 5 && crossing == 1;
}

static bool assign_by_place(Sheet *s, int count, Error *error) {
    static const char *const fields[] = {"open", "high", "low", "close", "volume"};
    const char *stated = s->table->field ? s->table->field : "close";
    Heading only = field_name(stated, heading_sense(stated).meaning);
    Shape shape = shape_of(s);
    bool has_mean = shape.mean_prices > 0 && shape.mean_prices + shape.untraded == shape.rows;
    if (count > 1 && (count < 4 || 10 * shape.disordered > shape.rows || has_mean)) {
        return error_input(error,
                           "it has no header, and its values are not open, high, low, close and "
                           "volume; name them, as in --columns time,%sclose,%svolume",
                           has_mean ? "open,high,low," : "", has_mean ? "vwap," : "");
    }
    for (int i = 0, next = 0; i < s->width && next < 5; i++) {
        if (sheet_is_used(s, i)) {
            s->columns[i].field = add_field(s, count == 1 ? only.text : fields[next++]);
        }
    }
    return true;
}

/* The sheet's name, or else the file's without its endings. */
static const char *title_of(const Sheet *s, bool may_be_part) {
    const char *file = s->spool->file_name ? s->spool->file_name : "";
    return may_be_part && s->table->part ? s->table->part
                                         : sheet_keep(s, file, (ssize_t)unpack_stem(file));
}

static bool holds_values(const Sheet *s, int i) {
    const SheetColumn *c = &s->columns[i];
    return sheet_is_used(s, i) && !column_is_text(c) && !(c->epochs && strcasestr(c->name, "time"));
}

/* Dates between two columns of values are those of a table that stands beside the first. */
static bool check_one_time(const Sheet *s, Error *error) {
    bool has_values = false;
    int dates = NO_COLUMN;
    for (int i = 0; i < s->width; i++) {
        if (has_values && s->columns[i].dates > 0 && column_is_text(&s->columns[i])) {
            dates = i;
        } else if (holds_values(s, i) && dates != NO_COLUMN) {
            return error_input(error,
                               "column %d has dates of its own; import each table with --symbol, "
                               "and with --columns such as -,-,time,close",
                               dates + 1);
        }
        has_values |= holds_values(s, i);
    }
    return true;
}

/* Symbols side by side. Their field is named by a second row of the header, or by the table's
 * title; or else it is the close. Columns of text or of times are left out. */
static bool assign_wide(Sheet *s, Error *error) {
    Meaning titled = heading_sense(title_of(s, true)).meaning;
    if (titled < MEANS_OPEN || titled == MEANS_OTHER_FIELD ||
        (s->width == 2 && !heading_is_field_word(title_of(s, true)))) {
        titled = MEANS_CLOSE;
    }
    GHashTable *seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool ok = true;
    for (int i = 0; ok && i < s->width; i++) {
        SheetColumn *c = &s->columns[i];
        if (!holds_values(s, i)) {
            continue;
        }
        Heading field = field_name(c->name, c->symbol ? c->sense.meaning : titled);
        Meaning meaning = heading_sense(field.text).meaning;
        if (!c->symbol) {
            c->symbol = c->name;
        }
        c->field = add_field(s, field.text);
        ok = g_hash_table_add(seen, g_strconcat(field.text, " ", c->symbol, NULL)) && *c->symbol &&
             *field.text && meaning != MEANS_TIME && meaning != MEANS_SYMBOL;
        if (!ok) {
            error_input(
                error,
                "its columns look like symbols, but column %d (\"%.40s\") is unnamed or "
                "repeated; name the columns with --columns, or the one series with --symbol",
                i + 1, c->symbol);
        }
    }
    g_hash_table_unref(seen);
    return ok;
}

/* "BTCUSDT-1h-2024-01.csv.gz" gives "BTCUSDT-1h", so that each month's file joins the others. */
static const char *symbol_in_title(const Sheet *s, const char *title) {
    static const char ending[] = " Historical Data";
    size_t length = strlen(title);
    if (length > strlen(ending) && strcasecmp(title + length - strlen(ending), ending) == 0) {
        length -= strlen(ending);
    }
    for (size_t i = 1; i + sizeof "600001" < length; i++) {
        Stamp stamp;
        if (strchr("-_ ", title[i]) && g_ascii_isdigit(title[i + 1]) &&
            stamp_parse(&stamp, title + i + 1) && !stamp.is_epoch) {
            length = i;
        }
    }
    return sheet_keep(s, title, (ssize_t)length);
}

/* A sheet among others is named after its symbol, unless it is after its field or its year. */
static bool part_is_symbol(const Sheet *s) {
    const char *part = s->table->part;
    int64_t year = 0;
    Stamp stamp;
    if (!part || s->is_alone || heading_is_field_word(part)) {
        return false;
    }
    return !text_to_integer(&year, part) || !sheet_stamp(&stamp, s, &s->sample[s->dated]) ||
           year != date_of(sheet_written_time(s, &stamp, s->order)).year;
}

static bool choose_symbol(Sheet *s, bool wide, Error *error) {
    const char *first = NULL;
    bool several = s->symbol_count > 1;
    for (const SheetColumn *c = s->columns; wide && c < s->columns + s->width; c++) {
        if (c->field >= 0) {
            several |= first && strcmp(first, c->symbol) != 0;
            first = c->symbol;
        }
    }
    if (s->options->symbol) {
        s->only_symbol = s->options->symbol;
        return !several ||
               error_input(error, "it names several symbols itself; leave out --symbol");
    }
    if (wide || s->only_symbol || s->symbol != NO_COLUMN) {
        return true;
    }
    s->only_symbol =
        s->table->symbol ? s->table->symbol : symbol_in_title(s, title_of(s, part_is_symbol(s)));
    return *s->only_symbol ||
           error_input(error, "nothing in it names the symbol; give one with --symbol");
}

/* With no field and no symbol named, each column is a symbol; but a label that all rows share makes
 * them one series. LOW and OPEN are tickers too, so among many, one or two such prove nothing. */
static bool names_symbols(const Sheet *s, int values) {
    int fields = 0;
    bool has_label = false;
    for (int i = 0; i < s->width; i++) {
        const SheetColumn *c = &s->columns[i];
        fields += sheet_is_used(s, i) && c->sense.meaning >= MEANS_OPEN;
        has_label |= sheet_is_used(s, i) && *c->name && !c->numbers && c->label && !c->dates &&
                     2 * c->texts > s->stamps;
    }
    return s->header && !s->options->columns && s->symbol == NO_COLUMN && !s->table->symbol &&
           !best_claim(s, MEANS_CLOSE) && 10 * fields < values &&
           (values == 1 || (!s->options->symbol && !has_label));
}

/* Programs that write formulas without computing them store nothing, or 0. */
static bool check_values(const Sheet *s, Error *error) {
    const SheetColumn *close = best_claim(s, MEANS_CLOSE);
    for (const SheetColumn *c = s->columns; c < s->columns + s->width; c++) {
        bool is_price = c->field >= 0 && sheet_field(s, c->field)->is_price;
        if (2 * c->formulas > c->numbers && (is_price || c->numbers == 0)) {
            return error_input(
                error,
                "column %d (%.40s) has formulas that were never computed; open it in "
                "a spreadsheet, and save it again",
                (int)(c - s->columns) + 1, c->name);
        }
        if (c == close && c->field >= 0 && c->numbers == 0) {
            return error_input(error,
                               "column %d (%.40s) has no numbers; name the columns with --columns",
                               (int)(c - s->columns) + 1, c->name);
        }
    }
    if (s->fields->len == 0) {
        return error_input(error, "it has times but no numbers");
    }
    return s->fields->len <= MAX_FIELDS ||
           error_input(error, "it has more than the limit of %d fields; choose some with --columns",
                       MAX_FIELDS);
}

bool sheet_columns(Sheet *s, Error *error) {
    bool is_named = s->header || s->options->columns;
    bool lacks_close = s->header && !s->options->columns && !best_claim(s, MEANS_CLOSE);
    if ((lacks_close && !sheet_compounds(s, error)) || !sheet_check_key(s, error)) {
        return false;
    }
    int values = 0;
    bool paired = false;
    for (int i = 0; i < s->width; i++) {
        s->columns[i].field = s->columns[i].copy = -1;
        values += is_named ? holds_values(s, i) : sheet_is_used(s, i);
        paired |= s->columns[i].symbol != NULL;
    }
    bool wide = paired || names_symbols(s, values);
    if (wide && !check_one_time(s, error)) {
        return false;
    }
    if (wide && !paired && moves_as_one_bar(s)) {
        return error_input(
            error, "its columns move as one bar's open, high, low and close, but their names "
                   "are not known; name them, as in --columns time,open,high,low,close,volume");
    }
    bool ok = true;
    if (wide) {
        ok = assign_wide(s, error);
    } else if (is_named) {
        assign_by_name(s);
    } else {
        ok = assign_by_place(s, values, error);
    }
    for (int i = 0; ok && !wide && i < s->width && s->fields->len <= MAX_FIELDS; i++) {
        if (sheet_is_used(s, i) && s->columns[i].field < 0) {
            assign_own(s, i);
        }
    }
    return ok && check_values(s, error) && choose_symbol(s, wide, error);
}
