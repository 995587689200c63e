#include "data/columns/term.h"

#include <glib.h>
#include <string.h>

#include "base/macros.h"

#define MARKET "market."
#define LINK "*link"

TermName term_name(const Term *term, const Fit *fit) {
    TermName name;
    char argument[32] = "";
    if (term->argument != 0) {
        snprintf(argument, sizeof argument, "(%g)", term->argument);
    }
    int length = snprintf(name.text, sizeof name.text, "%s%s%s%s", term->of_market ? MARKET : "",
                          term->column->name, argument, term->times_link ? LINK : "");
    if (term->column->reads_input) {
        snprintf(name.text + length, sizeof name.text - (size_t)length, "@%s",
                 feature_label(&fit->features[term->input]).text);
    }
    return name;
}

static bool skip(const char **text, const char *prefix) {
    bool found = g_str_has_prefix(*text, prefix);
    if (found) {
        *text += strlen(prefix);
    }
    return found;
}

static int find_input(const Fit *fit, Role role, const char *label) {
    for (int i = 0; i < fit->feature_count; i++) {
        const Feature *feature = &fit->features[i];
        if (feature->role == role && !feature->family->implicit &&
            strcmp(feature_label(feature).text, label) == 0) {
            return i;
        }
    }
    return -1;
}

bool term_parse(Term *term, const char *name, const Column *const *table, const Fit *fit) {
    *term = (Term){.input = -1, .of_market = skip(&name, MARKET)};
    size_t length = strcspn(name, "(*@");
    for (; *table && !term->column; table++) {
        if (strlen((*table)->name) == length && strncmp((*table)->name, name, length) == 0) {
            term->column = *table;
        }
    }
    name += length;
    if (skip(&name, "(")) {
        char *end = NULL;
        term->argument = g_ascii_strtod(name, &end);
        name = end;
        if (!skip(&name, ")") || !(term->argument >= 0 && term->argument <= MAX_HORIZON)) {
            return false;
        }
    }
    term->times_link = skip(&name, LINK);
    if (term->column && term->column->reads_input && skip(&name, "@")) {
        term->input = find_input(fit, term->column->input_role, name);
        return term->input >= 0;
    }
    return term->column && !*name;
}

int term_history(const Term *term, const Fit *fit) {
    int long_season = fit->pooled.rhythm.long_season;
    for (int i = 0; term->column->long_seasons && i < fit->symbols.count; i++) {
        long_season = MAX(long_season, fit->by_symbol[i].rhythm.long_season);
    }
    int seasons = term->column->long_seasons * MIN(long_season, MOST_SEASON_BARS);
    return MAX(term->column->history + seasons, term->times_link ? SLOW_HISTORY : 0);
}
