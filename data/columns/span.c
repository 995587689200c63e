#include "data/columns/span.h"

#include <string.h>

typedef struct Entry {
    Term term;
    double *values;
} Entry;

void span_create(Span *span, const Panel *panel, int64_t room, const Column *link) {
    *span = (Span){.panel = panel,
                   .scratch = g_new(double, 2 * room),
                   .link = link,
                   .room = room,
                   .entries = g_array_new(false, false, sizeof(Entry))};
}

void span_free(Span *span) {
    for (guint i = 0; i < span->entries->len; i++) {
        g_free(g_array_index(span->entries, Entry, i).values);
    }
    g_array_free(span->entries, true);
    g_free(span->scratch);
}

void span_move(Span *span, const PanelSymbol *symbol, int64_t first, int64_t count) {
    span->symbol = symbol;
    span->fit = panel_fit(span->panel, symbol);
    span->bars = span->panel->bars + first;
    span->first = first;
    span->count = count;
    span->filled = 0;
}

static double *add_entry(Span *span, const Term *term) {
    if (span->filled == span->entries->len) {
        Entry entry = {.values = g_new(double, span->room)};
        g_array_append_val(span->entries, entry);
    }
    Entry *entry = &g_array_index(span->entries, Entry, span->filled++);
    entry->term = *term;
    return entry->values;
}

/* A symbol that the market leads sees it as it stood at the bar before. */
static void fill_from_market(double *out, Span *span, const Term *term) {
    int source = market_find(&span->market, term);
    int lag = span->fit->market_lag == MARKET_LAGGED;
    int64_t unknown = span->first == span->symbol->first ? lag : 0;
    if (source < 0) {
        unknown = span->count;
    }
    for (int64_t i = 0; i < unknown; i++) {
        out[i] = NAN;
    }
    market_means(out + unknown, &span->market, source, span->panel, span->first + unknown - lag,
                 span->count - unknown);
}

static void fill_linked(double *out, Span *span, const Term *term) {
    Term plain = *term;
    plain.times_link = false;
    const double *x = span_term(span, &plain);
    const double *link = span_column(span, span->link, 0);
    for (int64_t i = 0; i < span->count; i++) {
        out[i] = term_bounded(x[i]) * link[i];
    }
}

/* As the panel has it, so that all who read an ingredient see the same figures. */
static const float *find_kept(const Span *span, const Term *term) {
    for (Ingredient i = 0; i < KEPT_COUNT; i++) {
        if (span->panel->kept[i] && term_equal(term, &span->panel->fit->recipe.ingredients[i])) {
            return span->panel->kept[i] + span->first;
        }
    }
    return NULL;
}

const double *span_term(Span *span, const Term *term) {
    for (guint i = span->filled; i-- > 0;) {
        const Entry *entry = &g_array_index(span->entries, Entry, i);
        if (term_equal(&entry->term, term)) {
            return entry->values;
        }
    }
    double *out = add_entry(span, term);
    const float *kept = find_kept(span, term);
    if (kept || !term->column) {
        for (int64_t i = 0; i < span->count; i++) {
            out[i] = kept ? kept[i] : NAN;
        }
    } else if (term->times_link) {
        fill_linked(out, span, term);
    } else if (term->of_market) {
        fill_from_market(out, span, term);
    } else {
        term->column->fill(out, span, term);
    }
    return out;
}

const double *span_column(Span *span, const Column *column, double argument) {
    return span_term(span, &(Term){.column = column, .argument = argument, .input = -1});
}

const double *span_ingredient(Span *span, Ingredient ingredient) {
    return span_term(span, &span->panel->fit->recipe.ingredients[ingredient]);
}

void span_decay(double *out, const Span *span, const double *x, double half_life) {
    memmove(out, x, sizeof *x * (size_t)span->count);
    if (half_life > 0) {
        averages_decay(out, span->count, averages_half_life(half_life), span->scratch);
    }
}
