/* Where no column is plainly a close, names that join a field to something else are fields. If the
 * other parts are several tickers, the table is wide. */
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "data/import/sheet.h"

static bool split(Compound *compound, const Sheet *sheet, int i) {
    return sheet_is_used(sheet, i) && !sheet->columns[i].symbol &&
           heading_split(compound, sheet->columns[i].name);
}

static bool is_ticker(const Compound *compound) {
    static const char *const sides[] = {"bid", "ask", "mid", "prev", "adj", ""};
    bool has_lower = false;
    for (size_t i = 0; i < sizeof sides / sizeof sides[0]; i++) {
        if (strcasecmp(compound->affix, sides[i]) == 0) {
            return false;
        }
    }
    for (const char *at = compound->affix; *at; at++) {
        has_lower |= islower((unsigned char)*at) != 0;
    }
    return compound->is_symbol || !has_lower;
}

static bool rename_column(SheetColumn *c, const char *symbol, const char *field, Error *error) {
    char *name = memory_string(field, error);
    c->symbol = memory_string(symbol, error);
    free(c->name);
    c->name = name;
    return c->name && c->symbol;
}

/* A column that names no field goes with the ticker that it starts with. */
static bool make_wide(Sheet *sheet, const Names *tickers, Error *error) {
    for (int i = 0; i < sheet->width; i++) {
        SheetColumn *c = &sheet->columns[i];
        Compound compound;
        if (!sheet_is_used(sheet, i)) {
            continue;
        }
        const char *field = c->name;
        const char *symbol = NULL;
        for (int t = 0; t < tickers->count; t++) {
            size_t size = strlen(tickers->items[t]);
            if (strncmp(c->name, tickers->items[t], size) == 0 &&
                ispunct((unsigned char)c->name[size])) {
                symbol = tickers->items[t];
                field = c->name + size + 1;
            }
        }
        if (split(&compound, sheet, i) && is_ticker(&compound)) {
            symbol = compound.affix;
            field = meaning_name(compound.meaning);
        }
        if (!symbol) {
            return error_input(error, "column %d (%.40s) belongs to none of its symbols; remove it",
                               i + 1, c->name);
        }
        if (!rename_column(c, symbol, field, error)) {
            return false;
        }
    }
    return true;
}

/* The first close's affix chooses among the likes of bid and ask. */
static void choose_fields(Sheet *sheet, const char *affix) {
    for (int i = 0; i < sheet->width; i++) {
        Compound compound;
        if (split(&compound, sheet, i) &&
            (strcmp(compound.affix, affix) == 0 || !*compound.affix)) {
            sheet->columns[i].meaning = compound.meaning;
        }
    }
}

bool sheet_compounds(Sheet *sheet, Error *error) {
    Names tickers = {0};
    Compound first = {0};
    int compounds = 0;
    int used = 0;
    bool ok = true;
    for (int i = 0; ok && i < sheet->width; i++) {
        Compound compound;
        used += sheet_is_used(sheet, i);
        if (split(&compound, sheet, i)) {
            compounds++;
            first = !first.meaning && compound.meaning == MEANS_CLOSE ? compound : first;
            ok = compound.meaning != MEANS_CLOSE || !is_ticker(&compound) ||
                 names_add(&tickers, compound.affix, error) >= 0;
        }
    }
    bool counts = ok && first.meaning && (compounds >= 4 || 2 * compounds > used);
    bool is_named = sheet->symbol != NO_COLUMN || sheet->options->symbol;
    if (counts && !is_named && tickers.count > 1) {
        ok = make_wide(sheet, &tickers, error);
    } else if (counts && tickers.count < 2) {
        choose_fields(sheet, first.affix);
        if (!is_named && first.is_symbol) {
            ok = (sheet->only_symbol = memory_string(first.affix, error)) != NULL;
        }
    }
    names_free(&tickers);
    return ok;
}
