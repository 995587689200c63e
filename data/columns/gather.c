#include "data/columns/gather.h"

#include <pthread.h>

#include "data/columns/columns.h"

enum { LEAST_MARKET_AGE = 6 };

static const Term shock = {.column = &column_shock, .input = -1};

typedef struct Gathering {
    Market *market;
    bool bounded;
    Time from;            /* from which all terms are wanted; before it, only the link's shocks */
    pthread_mutex_t lock; /* and not GLib's, which the thread sanitizer cannot see */
} Gathering;

/* The row of the symbol's bar that stands at this time; or its first. */
static int64_t row_standing_at(const Panel *p, const PanelSymbol *s, Time time) {
    return MAX(panel_row_at(p, s, time) - 1, s->first);
}

/* A bar that is left out stays nowhere. */
static Stay *find_stays(const Gathering *g, const Span *span) {
    Stay *stays = g_new(Stay, span->count);
    market_stays(stays + span->from, span->panel, span->symbol, span->first + span->from,
                 span->count - span->from);
    for (int64_t i = span->from; i < span->count; i++) {
        const Bar *bar = &span->bars[i];
        if (bar->marks & MARK_COARSE || (g->bounded && bar->age < LEAST_MARKET_AGE)) {
            stays[i] = (Stay){0};
        }
    }
    return stays;
}

static void gather_term(Gathering *g, Span *span, int place, Stay *stays) {
    const double *source = span_term(span, &g->market->terms[place]);
    double *values = span->scratch;
    for (int64_t i = span->from; i < span->count; i++) {
        values[i] = g->bounded ? term_bounded(source[i]) : source[i];
        if (isnan(values[i])) {
            values[i] = 0;
            stays[i] = (Stay){0};
        }
    }
    pthread_mutex_lock(&g->lock);
    market_add(g->market, span->panel, place, stays + span->from, values + span->from,
               span->count - span->from);
    pthread_mutex_unlock(&g->lock);
}

static void gather(void *gathering, Span *span) {
    Gathering *g = gathering;
    if (span->symbol->number < 0) {
        return;
    }
    Stay *stays = find_stays(g, span);
    Span recent = *span;
    recent.from =
        MAX(row_standing_at(span->panel, span->symbol, g->from) - span->first, span->from);
    for (int place = 0; place < g->market->width; place++) {
        if (term_equal(&g->market->terms[place], &shock)) {
            gather_term(g, span, place, stays);
        } else if (recent.from < recent.count) {
            gather_term(g, &recent, place, stays);
        }
    }
    pthread_mutex_lock(&g->lock);
    market_count(g->market, span->panel, stays + span->from, span->count - span->from);
    pthread_mutex_unlock(&g->lock);
    g_free(stays);
}

/* The earliest time that is so many bars before the first that the reader visits. */
static Time first_read(const Sweep *reader, int64_t back) {
    const Panel *p = reader->panel;
    Time first = reader->skips_history ? TIME_MAX : TIME_MIN;
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        if (!s->is_idle && !s->is_passed_over) {
            first = MIN(first, p->times[MAX(panel_first_seen(s) - back, s->first)]);
        }
    }
    return first;
}

void gather_market(Market *market, const Sweep *reader, const Term *terms, int count,
                   bool bounded) {
    *market = (Market){0};
    for (const Term *term = terms; term < terms + count; term++) {
        if (term->of_market) {
            market_want(market, term);
        }
        if (term->times_link) {
            market_want(market, &shock);
        }
    }
    if (market->width == 0) {
        return;
    }
    /* One bar more, for a symbol that the market leads. */
    bool has_link = market_find(market, &shock) >= 0;
    Gathering gathering = {.market = market,
                           .bounded = bounded,
                           .from = first_read(reader, 1),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    Sweep sweep = sweep_of(reader->panel, NULL);
    sweep.from = first_read(reader, 1 + (has_link ? SLOW_DECAY.bars : 0));
    sweep.starts_standing = true;
    market_start(market, reader->panel);
    sweep_visit(&sweep, gather, &gathering);
    market_settle(market, reader->panel);
}
