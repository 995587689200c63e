#include "data/anchor/sources.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/target/stretch.h"

#define SHOCK_LIMIT 8
#define RANGE_TO_DEVIATION 0.6005612043932249

enum { ARRAYS = 8 };

bool sources_create(Sources *s, const Panel *panel, int64_t room, Error *error) {
    *s = (Sources){.panel = panel, .has_bar = panel->candles != NULL};
    if (!MEMORY_NEW(s->held, ARRAYS * room, error) ||
        (s->has_bar && !whole_bar_create(&s->bar, room, error))) {
        return false;
    }
    s->volatility = s->held + room;
    s->base = s->volatility + room;
    s->move = s->base + room;
    s->shock = s->move + room;
    s->size = s->shock + room;
    s->scratch = s->size + room;
    return true;
}

void sources_free(Sources *s) {
    free(s->held);
    whole_bar_free(&s->bar);
    *s = (Sources){0};
}

void sources_input(double *out, const Sources *s, int feature) {
    int width = s->panel->fit->feature_count;
    for (int64_t i = 0; i < s->count; i++) {
        out[i] = s->panel->values[(s->first + i) * width + feature];
    }
}

void sources_decay(double *out, const Sources *s, const double *x, double half_life) {
    memmove(out, x, sizeof *x * (size_t)s->count);
    averages_decay(out, s->count, averages_half_life(half_life), s->scratch);
}

static void find_moves(const Sources *s) {
    const Bar *bars = s->panel->bars + s->first;
    int returns = s->panel->fit->regression.returns;
    bool own = !kind_is_volatility(s->panel->kind);
    for (int64_t i = 0; i < s->count; i++) {
        s->move[i] = own ? bars[i].change : s->has_bar ? s->bar.move[i] : NAN;
    }
    if (returns >= 0) {
        sources_input(s->move, s, returns);
    }
    for (int64_t i = 0; i < s->count; i++) {
        s->size[i] = s->move[i] * s->move[i];
    }
    averages_decay(s->size, s->count, FAST_DECAY, s->scratch);
    for (int64_t i = s->count - 1; i >= 0; i--) {
        double shock = i > 4 && s->size[i - 1] > 0 ? s->move[i] / sqrt(s->size[i - 1]) : NAN;
        s->shock[i] = isnan(shock) ? NAN : CLAMP(shock, -SHOCK_LIMIT, SHOCK_LIMIT);
        s->size[i] = s->size[i] > 0 ? 0.5 * log(s->size[i]) : NAN;
    }
}

/* From the range where there is one. The size of one move says much less, so it is blended with
 * the usual size. */
static void find_volatility(const Sources *s) {
    const Bar *bars = s->panel->bars + s->first;
    const SymbolFit *own = panel_fit(s->panel, s->symbol);
    for (int64_t i = 0; i < s->count; i++) {
        if (kind_is_volatility(s->panel->kind)) {
            s->volatility[i] = s->held[i];
        } else if (s->has_bar && s->panel->kind->prices && s->bar.spread[i] > 0) {
            s->volatility[i] =
                log(s->bar.spread[i] * RANGE_TO_DEVIATION) - own->profile[bars[i].slot];
        } else {
            s->volatility[i] = 0.5 * log(0.7 * s->move[i] * s->move[i] + 0.3 * exp(2 * s->size[i]));
        }
    }
    averages_carry(s->volatility, s->count, WARM_UP_BARS);
}

void sources_read(Sources *s, const PanelSymbol *symbol, int64_t first, int64_t count) {
    s->symbol = symbol;
    s->first = first;
    s->count = count;
    if (s->has_bar) {
        whole_bar_read(&s->bar, s->panel->candles + first, count);
    }
    stretch_hold(s->held, s->panel->bars + first, count, s->panel->fit,
                 panel_fit(s->panel, symbol));
    find_moves(s);
    find_volatility(s);
    sources_decay(s->base, s, s->volatility, 10);
}
