#include "data/anchor/walk.h"

#include <pthread.h>

#include "base/macros.h"
#include "base/memory.h"
#include "data/parts.h"

/* Long series are worked through in runs, each with the history that its terms depend on. */
enum { RUN_BARS = 16384, RUN_HISTORY = 1152 };

static bool allocate(Terms *t, const Panel *panel, const Market *market, Error *error) {
    *t = (Terms){.market = *market, .room = MIN(panel->longest, RUN_BARS + RUN_HISTORY)};
    if (!sources_create(&t->sources, panel, t->room, error) ||
        !MEMORY_NEW(t->columns, MAX_TERMS * t->room, error) ||
        !MEMORY_NEW(t->work[0], (COUNT_OF(t->work) + COUNT_OF(t->seasons)) * t->room, error)) {
        return false;
    }
    for (int k = 0; k < COUNT_OF(t->work); k++) {
        t->work[k] = t->work[0] + k * t->room;
    }
    for (int k = 0; k < COUNT_OF(t->seasons); k++) {
        t->seasons[k] = t->work[0] + (COUNT_OF(t->work) + k) * t->room;
    }
    return true;
}

static void release(Terms *t) {
    sources_free(&t->sources);
    free(t->columns);
    free(t->work[0]);
}

typedef struct Walk {
    const Market *market;
    Time until;
    void (*find)(Terms *);
    TermsVisitor *visit;
    void *context;
} Walk;

static bool walk_part(Panel *p, void *walk, Error *error) {
    const Walk *w = walk;
    Terms t;
    bool ok = allocate(&t, p, w->market, error);
    for (const PanelSymbol *s = p->symbols; ok && s < p->symbols + p->symbol_count; s++) {
        int64_t end = panel_row_at(p, s, w->until);
        for (int64_t from = s->first, stop = 0; from < end; from = stop) {
            int64_t first = from - MIN(p->bars[from].age - 1, RUN_HISTORY);
            stop = panel_stretch_end(p, from, MIN(end, from + RUN_BARS));
            sources_read(&t.sources, s, first, stop - first);
            w->find(&t);
            w->visit(w->context, &t, from);
        }
    }
    release(&t);
    return ok;
}

bool terms_visit(const TermPlan *plan, Time until, TermsVisitor *visit, void *context,
                 Error *error) {
    Walk walk = {.market = &plan->market,
                 .until = until,
                 .find = terms_find,
                 .visit = visit,
                 .context = context};
    return parts_run(plan->panel, walk_part, &walk, error);
}

typedef struct Adding {
    Market *market;
    pthread_mutex_t lock;
} Adding;

static void add_to_market(void *adding, const Terms *t, int64_t from) {
    Adding *a = adding;
    const Sources *s = &t->sources;
    pthread_mutex_lock(&a->lock);
    for (int64_t row = from; s->symbol->number >= 0 && row < s->first + s->count; row++) {
        double values[OWN_TERMS];
        for (int k = 0; k < OWN_TERMS; k++) {
            values[k] = t->columns[k * t->room + row - s->first];
        }
        if (s->panel->bars[row].age > 5) {
            market_add(a->market, s->panel, s->symbol, row, values);
        }
    }
    pthread_mutex_unlock(&a->lock);
}

static bool find_market(Market *market, const Panel *panel, Error *error) {
    Adding adding = {.market = market, .lock = PTHREAD_MUTEX_INITIALIZER};
    Walk walk = {.market = &(Market){0},
                 .until = TIME_MAX,
                 .find = terms_find_own,
                 .visit = add_to_market,
                 .context = &adding};
    if (!market_create(market, panel, OWN_TERMS, error) ||
        !parts_run(panel, walk_part, &walk, error)) {
        return false;
    }
    market_settle(market, panel);
    return true;
}

bool terms_plan(TermPlan *plan, const Panel *panel, Error *error) {
    *plan = (TermPlan){.panel = panel};
    if (fit_is_across(panel->fit) && !find_market(&plan->market, panel, error)) {
        return false;
    }
    Terms t;
    bool ok = allocate(&t, panel, &plan->market, error);
    if (ok) {
        sources_read(&t.sources, panel->symbols, 0, 0); /* no bars, only to count the terms */
        terms_find(&t);
        plan->count = t.count;
    }
    release(&t);
    return ok;
}

void terms_free_plan(TermPlan *plan) {
    free(plan->market.totals);
    *plan = (TermPlan){0};
}
