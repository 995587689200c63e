/* Where no column is plainly a close, names that join a field to something else are fields. If the
 * other parts are several tickers, the table is wide. */
#include <string.h>

#include "data/import/sheet.h"

static bool split(Compound *compound, const Sheet *sheet, int i) {
    const SheetColumn *c = &sheet->columns[i];
    return sheet_is_used(sheet, i) && !c->symbol && !column_is_text(c) &&
           heading_split(compound, c->name);
}

static bool is_ticker(const Compound *compound) {
    static const char *const sides[] = {"bid", "ask", "mid", "prev", "adj", "", NULL};
    return !g_strv_contains(sides, heading_fold(compound->affix).text) &&
           (compound->is_symbol || !strpbrk(compound->affix, "abcdefghijklmnopqrstuvwxyz"));
}

/* A column that names no field goes with the ticker that it starts with. */
static bool make_wide(Sheet *sheet, GHashTable *tickers, Error *error) {
    for (int i = 0; i < sheet->width; i++) {
        SheetColumn *c = &sheet->columns[i];
        Compound compound;
        if (split(&compound, sheet, i) && is_ticker(&compound)) {
            c->symbol = sheet_keep(sheet, compound.affix, -1);
            c->sense = (Sense){.meaning = compound.meaning};
        }
        for (int size = (int)MIN(strlen(c->name), sizeof compound.affix - 1);
             size > 0 && !c->symbol; size--) {
            g_strlcpy(compound.affix, c->name, (size_t)size + 1);
            if (strchr(" ._:-", c->name[size]) && c->name[size]) {
                c->symbol = g_hash_table_lookup(tickers, compound.affix);
                c->name += c->symbol ? size + 1 : 0;
            }
        }
        if (!c->symbol && sheet_is_used(sheet, i) && !column_is_text(c)) {
            return error_input(error, "column %d (%.40s) belongs to none of its symbols; remove it",
                               i + 1, c->name);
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
            sheet->columns[i].sense = (Sense){.meaning = compound.meaning};
        }
    }
}

bool sheet_compounds(Sheet *sheet, Error *error) {
    GHashTable *tickers = g_hash_table_new(g_str_hash, g_str_equal);
    Compound first = {0};
    int compounds = 0;
    int used = 0;
    for (int i = 0; i < sheet->width; i++) {
        Compound compound;
        used += sheet_is_used(sheet, i) && !column_is_text(&sheet->columns[i]);
        bool is_compound = split(&compound, sheet, i);
        compounds += is_compound;
        if (is_compound && compound.meaning == MEANS_CLOSE && !first.meaning) {
            first = compound;
        }
        if (is_compound && compound.meaning == MEANS_CLOSE && is_ticker(&compound)) {
            g_hash_table_add(tickers, (char *)sheet_keep(sheet, compound.affix, -1));
        }
    }
    bool counts = first.meaning && (compounds >= 4 || 2 * compounds > used);
    bool is_named = sheet->symbol != NO_COLUMN || sheet->options->symbol;
    bool ok = true;
    if (counts && !is_named && g_hash_table_size(tickers) > 1) {
        ok = make_wide(sheet, tickers, error);
    } else if (counts && g_hash_table_size(tickers) < 2) {
        choose_fields(sheet, first.affix);
        if (!is_named && first.is_symbol) {
            sheet->only_symbol = sheet_keep(sheet, first.affix, -1);
        }
    }
    g_hash_table_unref(tickers);
    return ok;
}
