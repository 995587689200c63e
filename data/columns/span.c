#include "data/columns/span.h"

#include <string.h>

typedef struct Entry {
    Term term;
    int64_t from;    /* the first row that is filled */
    int64_t lead;    /* the most that it has been wanted before the span's `from`, in any move */
    double values[]; /* for each bar of the whole span */
} Entry;

/* What the whole span shares with the parts of it that columns are given. */
struct Shelf {
    int64_t room, first, from; /* the last two are rows of the panel */
    GPtrArray *entries;
    guint used;
};

void span_create(Span *span, const Panel *panel, int64_t room, const Column *link) {
    *span = (Span){
        .panel = panel, .scratch = g_new(double, 2 * room), .link = link, .shelf = g_new(Shelf, 1)};
    *span->shelf = (Shelf){.room = room, .entries = g_ptr_array_new_with_free_func(g_free)};
}

void span_free(Span *span) {
    g_ptr_array_unref(span->shelf->entries);
    g_free(span->shelf);
    g_free(span->scratch);
}

void span_move(Span *span, const PanelSymbol *symbol, int64_t first, int64_t from, int64_t end) {
    span->symbol = symbol;
    span->fit = panel_fit(span->panel, symbol);
    span->bars = span->panel->bars + first;
    span->first = first;
    span->count = end - first;
    span->from = from - first;
    span->shelf->first = first;
    span->shelf->from = from;
    span->shelf->used = 0;
}

static Entry *entry_of(Shelf *shelf, const Term *term) {
    for (guint i = shelf->used; i-- > 0;) {
        Entry *entry = shelf->entries->pdata[i];
        if (term_equal(&entry->term, term)) {
            return entry;
        }
    }
    if (shelf->used == shelf->entries->len) {
        Entry *added = g_malloc(sizeof(Entry) + sizeof(double) * shelf->room);
        *added = (Entry){.term = *term, .lead = -shelf->room};
        g_ptr_array_add(shelf->entries, added);
    }
    Entry *entry = shelf->entries->pdata[shelf->used++];
    if (!term_equal(&entry->term, term)) {
        *entry = (Entry){.term = *term, .lead = -shelf->room};
    }
    entry->from = INT64_MAX;
    return entry;
}

/* A symbol that the market leads sees it as it stood at the bar before. */
static void fill_from_market(double *out, Span *span, const Term *term) {
    int source = span->market ? market_find(span->market, term) : -1;
    int lag = span->fit->market_lag == MARKET_LAGGED;
    int64_t unknown = span->first == span->symbol->first ? lag : 0;
    if (source < 0) {
        unknown = span->count;
    }
    for (int64_t i = 0; i < unknown; i++) {
        out[i] = NAN;
    }
    if (source >= 0) {
        market_means(out + unknown, span->market, source, span->panel, span->first + unknown - lag,
                     span->count - unknown);
    }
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
            return span->panel->kept[i];
        }
    }
    return NULL;
}

/* The part of the whole span from a row on, all of which is wanted. */
static Span part_from(const Span *span, int64_t row) {
    Span part = *span;
    part.first = MAX(row, span->shelf->first);
    part.count = span->first + span->count - part.first;
    part.bars = span->panel->bars + part.first;
    part.from = 0;
    return part;
}

static void fill_entry(Entry *entry, const Span *span, int64_t from) {
    const Term *term = &entry->term;
    const float *kept = find_kept(span, term);
    bool is_own = term->column && !kept && !term->times_link && !term->of_market;
    int reach = is_own && term->column->reach ? term->column->reach(span, term) : 0;
    Span part = part_from(span, from - reach);
    double *out = entry->values + (part.first - span->shelf->first);
    if (is_own) {
        term->column->fill(out, &part, term);
    } else if (kept || !term->column) {
        for (int64_t i = 0; i < part.count; i++) {
            out[i] = kept ? kept[part.first + i] : NAN;
        }
    } else if (term->times_link) {
        fill_linked(out, &part, term);
    } else {
        fill_from_market(out, &part, term);
    }
    entry->from = part.first == span->shelf->first ? part.first : from;
}

/* A column is filled again if it is then wanted from further back. So it is filled as far as
 * it was for the symbols before, and whole if that is most of it. */
const double *span_term(Span *span, const Term *term) {
    int64_t first = span->shelf->first;
    int64_t from = span->first + span->from;
    Entry *entry = entry_of(span->shelf, term);
    if (from < entry->from) {
        entry->lead = MAX(entry->lead, span->shelf->from - from);
        from = span->shelf->from - entry->lead;
        bool is_most = 4 * (from - first) < span->first + span->count - first;
        fill_entry(entry, span, is_most ? first : from);
    }
    return entry->values + (span->first - first);
}

const double *span_column(Span *span, const Column *column, double argument) {
    return span_term(span, &(Term){.column = column, .argument = argument, .input = -1});
}

const double *span_ingredient(Span *span, Ingredient ingredient) {
    return span_term(span, &span->panel->fit->recipe.ingredients[ingredient]);
}

int reach_of_half_life(const Span *span, const Term *term) {
    (void)span;
    return term->argument > 0 ? averages_half_life(term->argument).bars : 0;
}

int reach_of_fast_decay(const Span *span, const Term *term) {
    (void)span, (void)term;
    return FAST_DECAY.bars;
}

int reach_of_slow_decay(const Span *span, const Term *term) {
    (void)span, (void)term;
    return SLOW_DECAY.bars;
}

int reach_of_carry(const Span *span, const Term *term) {
    (void)span, (void)term;
    return CARRY_BARS + 1;
}

void span_decay(double *out, const Span *span, const double *x, double half_life) {
    memmove(out, x, sizeof *x * (size_t)span->count);
    if (half_life > 0) {
        averages_decay(out, span->count, averages_half_life(half_life), span->scratch);
    }
}
