#include "forecast/members/regression/terms.h"

#include <glib.h>

#include "base/json.h"
#include "data/columns/columns.h"
#include "data/columns/term.h"

enum { MAX_TERMS = 1024 };

#define ROW(name) &column_##name,
STEP_COLUMNS(DECLARE_COLUMN)
static const Column *const step_columns[] = {STEP_COLUMNS(ROW) NULL};

static void append(Terms *terms, Term term) {
    terms->items = g_renew(Term, terms->items, terms->count + 1);
    terms->items[terms->count++] = term;
    terms->shared += term.column->fill != NULL;
}

static void offer(Terms *terms, const Panel *panel, Term term) {
    bool lacks_market = (term.of_market || term.times_link) && !fit_has_market(panel->fit);
    if (!lacks_market && (!term.column->suits || term.column->suits(panel, &term))) {
        append(terms, term);
    }
}

static void offer_column(Terms *terms, const Panel *panel, const Column *column) {
    const Fit *fit = panel->fit;
    g_auto(GStrv) names = g_strsplit(column->terms, " ", 0);
    for (char **name = names; *name; name++) {
        Term term;
        term_parse(&term, *name, (const Column *const[]){column, NULL}, fit);
        if (!column->reads_input) {
            offer(terms, panel, term);
            continue;
        }
        for (term.input = 0; term.input < fit->feature_count; term.input++) {
            if (fit->features[term.input].role == column->input_role) {
                offer(terms, panel, term);
            }
        }
    }
}

Terms terms_choose(const Panel *panel) {
    const Column *const *tables[] = {all_columns, step_columns};
    Terms terms = {0};
    for (int t = 0; t < COUNT_OF(tables); t++) {
        for (const Column *const *column = tables[t]; *column; column++) {
            if ((*column)->terms) {
                offer_column(&terms, panel, *column);
            }
        }
    }
    return terms;
}

static bool parse(Term *term, const char *name, const Column *const *table, const Fit *fit) {
    return name && term_parse(term, name, table, fit) &&
           (!term->column->reads_input || term->input >= 0);
}

bool terms_parse_step(Term *term, const char *name, const Fit *fit) {
    return parse(term, name, step_columns, fit) && !term->of_market && !term->times_link;
}

bool terms_from_json(Terms *terms, const json_t *names, const Fit *fit) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        Term term;
        bool is_shared = terms->shared == terms->count && parse(&term, name, all_columns, fit);
        if (i == MAX_TERMS || (!is_shared && !terms_parse_step(&term, name, fit))) {
            return false;
        }
        append(terms, term);
    }
    return true;
}

json_t *terms_to_json(const Terms *terms, const Fit *fit) {
    json_t *names = json_array();
    for (int i = 0; i < terms->count; i++) {
        json_push(&names, json_text(term_name(&terms->items[i], fit).text));
    }
    return names;
}

int terms_history(const Terms *terms, const Fit *fit) {
    int history = 0;
    for (int i = 0; i < terms->count; i++) {
        history = MAX(history, term_history(&terms->items[i], fit));
    }
    return history;
}

bool terms_read_the_future(const Terms *terms) {
    for (int i = terms->shared; i < terms->count; i++) {
        if (terms->items[i].column->input_role == ROLE_KNOWN) {
            return true;
        }
    }
    return false;
}
