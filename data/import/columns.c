/* Which field of which symbol each column holds. */
#include <ctype.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "data/import/sheet.h"

static bool is_used(const Sheet *sheet, int i) {
    const SheetColumn *c = &sheet->columns[i];
    bool is_row_number = i == 0 && sheet->has_header && !*c->name;
    return sheet_holds_values(sheet, i) && c->numbers + c->texts > 0 && !is_row_number;
}

static Sense sense_of(const SheetColumn *column) {
    return heading_sense(column->name ? column->name : "");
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
        if (is_used(sheet, i) && sense.meaning == meaning &&
            (best == NO_COLUMN || sense.rank < sense_of(&sheet->columns[best]).rank)) {
            best = i;
        }
    }
    return best;
}

/* Where nothing is traded, as in FX, the count of ticks serves as the volume. */
static bool assign_by_name(Sheet *sheet, Error *error) {
    bool ok = true;
    for (Meaning meaning = MEANS_OPEN; ok && meaning <= MEANS_TICK_VOLUME; meaning++) {
        int i = best_claim(sheet, meaning);
        ok = i == NO_COLUMN || assign(sheet, &sheet->columns[i], meaning_name(meaning), error);
    }
    int volume = best_claim(sheet, MEANS_VOLUME);
    if (ok && (volume == NO_COLUMN || !sheet->columns[volume].nonzero)) {
        sheet->volume_copy = best_claim(sheet, MEANS_TICK_VOLUME);
        ok = sheet->volume_copy == NO_COLUMN || names_add(&sheet->fields, "volume", error) >= 0;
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
        ok = !is_used(sheet, i) || assign(sheet, &sheet->columns[i], fields[next++], error);
    }
    return ok;
}

/* Symbols side by side: each column is a close, unless a second header row names its field. */
static bool assign_wide(Sheet *sheet, Error *error) {
    Names seen = {0};
    bool ok = true;
    for (int i = 0; ok && i < sheet->width; i++) {
        SheetColumn *c = &sheet->columns[i];
        if (!is_used(sheet, i)) {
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
    static const char *const endings[] = {".gz",  ".xz",  ".zst", ".zip",
                                          ".csv", ".tsv", ".txt", " Historical Data"};
    Text name = {0};
    if (!sheet->unpacked->file_name) {
        return error_input(error, "nothing in it names the symbol; give one with --symbol");
    }
    cell_to_utf8(&name, sheet->unpacked->file_name);
    sheet->only_symbol = name.data;
    for (int i = 0; i < COUNT_OF(endings) && !name.failed; i++) {
        int64_t rest = name.length - (int64_t)strlen(endings[i]);
        if (rest > 0 && strcasecmp(name.data + rest, endings[i]) == 0) {
            name.data[name.length = rest] = '\0';
        }
    }
    for (int64_t i = 1; i < name.length && !name.failed; i++) {
        Stamp stamp;
        if (strchr("-_ ", name.data[i]) && isdigit((unsigned char)name.data[i + 1]) &&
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
    return wide || sheet->symbol != NO_COLUMN || name_after_file(sheet, error);
}

bool sheet_columns(Sheet *sheet, Error *error) {
    int used = 0;
    int fields = 0;
    bool paired = false;
    for (int i = 0; i < sheet->width; i++) {
        sheet->columns[i].field = NO_COLUMN;
        used += is_used(sheet, i);
        fields += is_used(sheet, i) && sense_of(&sheet->columns[i]).meaning >= MEANS_OPEN;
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
    bool ok = wide                ? assign_wide(sheet, error)
              : sheet->has_header ? assign_by_name(sheet, error)
                                  : assign_by_place(sheet, used, error);
    for (int i = 0; ok && i < sheet->width; i++) {
        ok = !is_used(sheet, i) || sheet->columns[i].field != NO_COLUMN ||
             assign_own(sheet, i, error);
    }
    return ok && choose_symbol(sheet, wide, error);
}
