/* Which field of which symbol each column holds. */
#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/memory.h"
#include "data/import/sheet.h"
#include "data/import/unpack.h"

static Sense sense_of(const SheetColumn *column) {
    return column->meaning ? (Sense){.meaning = column->meaning}
                           : heading_sense(column->name ? column->name : "");
}

static bool assign(Sheet *sheet, SheetColumn *column, const char *field, Error *error) {
    if (sheet->fields.count == MAX_FIELDS) {
        return error_input(error,
                           "it has more than the limit of %d fields; choose some with "
                           "--columns",
                           MAX_FIELDS);
    }
    column->field = names_add(&sheet->fields, field, error);
    if (column->field >= 0) {
        sheet->field_is_text[column->field] |=
            column->texts > column->numbers && sense_of(column).meaning < MEANS_OPEN;
    }
    return column->field >= 0;
}

/* Under its own name, with a number after it if that is taken or is a key's. */
static bool assign_own(Sheet *sheet, int i, Error *error) {
    Heading name = heading_fold(sheet->columns[i].name ? sheet->columns[i].name : "");
    char field[96];
    snprintf(field, sizeof field, *name.text ? "%s" : "%scolumn_%d", name.text, i + 1);
    for (int n = 2; names_find(&sheet->fields, field) >= 0 || strcmp(field, "symbol") == 0 ||
                    strcmp(field, "time") == 0;
         n++) {
        snprintf(field, sizeof field, "%s_%d", name.text, n);
    }
    return assign(sheet, &sheet->columns[i], field, error);
}

static int best_claim(const Sheet *sheet, Meaning meaning) {
    int best = NO_COLUMN;
    for (int i = 0; i < sheet->width; i++) {
        Sense sense = sense_of(&sheet->columns[i]);
        if (sheet_is_used(sheet, i) && sense.meaning == meaning &&
            (best == NO_COLUMN || sense.rank < sense_of(&sheet->columns[best]).rank)) {
            best = i;
        }
    }
    return best;
}

/* With a symbol that is given, a compound name keeps its own field too, as it always has. */
static bool assign_meaning(Sheet *sheet, int i, Meaning meaning, Error *error) {
    SheetColumn *c = &sheet->columns[i];
    if (!assign(sheet, c, meaning_name(meaning), error)) {
        return false;
    }
    bool keeps_own = c->meaning && !heading_sense(c->name).meaning &&
                     (sheet->symbol != NO_COLUMN || sheet->options->symbol);
    c->copy = keeps_own ? c->field : NO_COLUMN;
    return !keeps_own || assign_own(sheet, i, error);
}

/* Where nothing is traded, as in FX, the count of ticks serves as the volume. */
static bool assign_by_name(Sheet *sheet, Error *error) {
    bool ok = true;
    for (Meaning meaning = MEANS_OPEN; ok && meaning <= MEANS_TICK_VOLUME; meaning++) {
        int i = best_claim(sheet, meaning);
        ok = i == NO_COLUMN || assign_meaning(sheet, i, meaning, error);
    }
    int volume = best_claim(sheet, MEANS_VOLUME);
    int ticks = best_claim(sheet, MEANS_TICK_VOLUME);
    if (ok && ticks != NO_COLUMN && (volume == NO_COLUMN || !sheet->columns[volume].nonzero)) {
        sheet->columns[ticks].copy = names_add(&sheet->fields, "volume", error);
        ok = sheet->columns[ticks].copy >= 0;
    }
    return ok;
}

static bool assign_by_place(Sheet *sheet, int count, Error *error) {
    static const char *const fields[] = {"open", "high", "low", "close", "volume"};
    if (count > 1 && (count < 4 || sheet->disordered_ohlc)) {
        return error_input(error, "it has no header, and its values are not open, high, low and "
                                  "close; name them, as in --columns time,close,volume");
    }
    bool ok = true;
    for (int i = 0, next = count == 1 ? 3 : 0; ok && i < sheet->width && next < COUNT_OF(fields);
         i++) {
        ok = !sheet_is_used(sheet, i) || assign(sheet, &sheet->columns[i], fields[next++], error);
    }
    return ok;
}

/* Symbols side by side: each column is a close, unless a second header row names its field. */
static bool assign_wide(Sheet *sheet, Error *error) {
    Names seen = {0};
    bool ok = true;
    for (int i = 0; ok && i < sheet->width; i++) {
        SheetColumn *c = &sheet->columns[i];
        if (!sheet_is_used(sheet, i)) {
            continue;
        }
        Meaning meaning = c->symbol ? sense_of(c).meaning : MEANS_CLOSE;
        Heading field = heading_fold(
            meaning >= MEANS_OPEN && meaning < MEANS_OTHER_FIELD ? meaning_name(meaning) : c->name);
        char pair[MAX_SYMBOL_BYTES + 80];
        int before = seen.count;
        ok = c->symbol || (c->symbol = memory_string(c->name, error));
        snprintf(pair, sizeof pair, "%s %s", field.text, ok ? c->symbol : "");
        ok = ok && names_add(&seen, pair, error) >= 0 && assign(sheet, c, field.text, error);
        if (ok && (seen.count == before || !*c->symbol || !*field.text ||
                   strlen(c->symbol) > MAX_SYMBOL_BYTES || c->texts > c->numbers ||
                   heading_sense(field.text).meaning == MEANS_TIME ||
                   heading_sense(field.text).meaning == MEANS_SYMBOL)) {
            ok =
                error_input(error,
                            "its columns look like symbols, but column %d (\"%.40s\") is "
                            "unnamed, repeated or not numbers; name the columns with --columns, or "
                            "the one series with --symbol",
                            i + 1, c->symbol);
        }
    }
    names_free(&seen);
    return ok;
}

/* "BTCUSDT-1h-2024-01.csv.gz" gives "BTCUSDT-1h", so that each month's file joins the others. */
static bool name_after_file(Sheet *sheet, Error *error) {
    static const char ending[] = " Historical Data";
    Text name = {0};
    if (!sheet->unpacked->file_name) {
        return error_input(error, "nothing in it names the symbol; give one with --symbol");
    }
    Path stem;
    const char *file = sheet->unpacked->file_name;
    if (!path_format(&stem, error, "%.*s", (int)unpack_stem(file), file) ||
        !sheet_check_name(stem.text, error)) {
        return false;
    }
    cell_to_utf8(&name, stem.text);
    sheet->only_symbol = name.data;
    int64_t rest = name.length - (int64_t)strlen(ending);
    if (rest > 0 && !name.failed && strcasecmp(name.data + rest, ending) == 0) {
        name.data[name.length = rest] = '\0';
    }
    for (int64_t i = 1; i < name.length && !name.failed; i++) {
        Stamp stamp;
        if (strchr("-_ ", name.data[i]) && isdigit((unsigned char)name.data[i + 1]) &&
            name.length - i > (int)sizeof "600001" &&
            stamp_parse(&stamp, name.data + i + 1, sheet->this_year) && !stamp.is_epoch) {
            name.data[name.length = i] = '\0';
        }
    }
    return text_check(&name, error);
}

static bool choose_symbol(Sheet *sheet, bool wide, Error *error) {
    const char *given = sheet->options->symbol;
    const char *first = NULL;
    bool several = sheet->symbol_count > 1;
    for (int i = 0; wide && i < sheet->width; i++) {
        const char *symbol =
            sheet->columns[i].field == NO_COLUMN ? first : sheet->columns[i].symbol;
        several |= first && strcmp(first, symbol) != 0;
        first = symbol;
    }
    if (given && several) {
        return error_input(error, "it names several symbols itself; leave out --symbol");
    }
    if (given) {
        return (sheet->only_symbol = memory_string(given, error)) != NULL;
    }
    return wide || sheet->only_symbol || sheet->symbol != NO_COLUMN ||
           name_after_file(sheet, error);
}

/* Each column of a wide table is taken as closes, which its neighbours' volumes must not replace.
 */
static bool check_wide_name(const Sheet *sheet, Error *error) {
    const char *file = sheet->unpacked->may_be_other ? sheet->unpacked->file_name : NULL;
    char stem[64];
    snprintf(stem, sizeof stem, "%.*s", file ? (int)unpack_stem(file) : 0, file ? file : "");
    Meaning meaning =
        text_is_utf8(stem, strlen(stem)) ? heading_sense(stem).meaning : MEANS_NOTHING;
    return meaning < MEANS_OPEN || meaning == MEANS_CLOSE || meaning == MEANS_OTHER_FIELD ||
           error_input(error,
                       "by its name it holds the %s of each symbol, but a table with a column for "
                       "each is read as closes; import the closes alone, or make one table with a "
                       "column for each field",
                       meaning_name(meaning));
}

bool sheet_columns(Sheet *sheet, Error *error) {
    int used = 0;
    int fields = 0;
    bool paired = false;
    bool lacks_close = sheet->has_header && !sheet->options->columns &&
                       best_claim(sheet, MEANS_CLOSE) == NO_COLUMN;
    if ((lacks_close && !sheet_compounds(sheet, error)) || !sheet_check_key(sheet, error)) {
        return false;
    }
    for (int i = 0; i < sheet->width; i++) {
        sheet->columns[i].field = sheet->columns[i].copy = NO_COLUMN;
        used += sheet_is_used(sheet, i);
        fields += sheet_is_used(sheet, i) && sense_of(&sheet->columns[i]).meaning >= MEANS_OPEN;
        paired |= sheet->columns[i].symbol != NULL;
    }
    if (used == 0) {
        return error_input(error, "it has times but no values");
    }
    /* LOW and OPEN are tickers too, so among many columns one or two such names prove nothing. */
    bool has_fields = best_claim(sheet, MEANS_CLOSE) != NO_COLUMN || 10 * fields >= used;
    bool unnamed = sheet->has_header && sheet->symbol == NO_COLUMN && !has_fields;
    bool wide =
        paired || (unnamed && !sheet->options->columns && (used == 1 || !sheet->options->symbol));
    if (wide && !paired && sheet->like_one_bar) {
        return error_input(
            error, "its columns move as one bar's open, high, low and close, but their names "
                   "are not known; name them, as in --columns time,open,high,low,close,volume");
    }
    if (wide && !paired && used > 1 && !check_wide_name(sheet, error)) {
        return false;
    }
    bool ok = wide                ? assign_wide(sheet, error)
              : sheet->has_header ? assign_by_name(sheet, error)
                                  : assign_by_place(sheet, used, error);
    for (int i = 0; ok && i < sheet->width; i++) {
        ok = !sheet_is_used(sheet, i) || sheet->columns[i].field != NO_COLUMN ||
             assign_own(sheet, i, error);
    }
    return ok && choose_symbol(sheet, wide, error);
}
