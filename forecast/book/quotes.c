#include "forecast/book/quotes.h"

#include "forecast/published.h"

static void quote_clear(void *quote) {
    Quote *q = quote;
    g_free(q->times);
    g_free(q->statuses);
    g_free(q->moves);
}

GArray *quotes_create(void) {
    GArray *quotes = g_array_new(false, false, sizeof(Quote));
    g_array_set_clear_func(quotes, quote_clear);
    return quotes;
}

/* The inverse of risk_loss(), as a size. */
static double move_of(const Job *job, double loss) {
    return job->risk.side == SIDE_LONG ? -log1p(-loss) : log1p(loss);
}

static Risk *find_moves(const Forecast *f) {
    const Job *job = f->panel->job;
    int cells = job->risk.steps.count * job->risk.levels.count;
    Risk *moves = g_new(Risk, cells);
    risk_find(moves, f, NULL);
    for (int i = 0; i < cells; i++) {
        moves[i] = (Risk){.var = move_of(job, moves[i].var), .es = move_of(job, moves[i].es)};
        if (!isfinite(moves[i].var + moves[i].es)) {
            g_free(moves);
            return NULL;
        }
    }
    return moves;
}

void quotes_add(GArray *quotes, const Forecast *f) {
    const Steps *steps = &f->panel->job->risk.steps;
    Quote q = {.row = f->row,
               .origin = f->panel->times[f->row],
               .times = g_new(Time, steps->count),
               .statuses = g_new(Status, steps->count),
               .moves = find_moves(f)};
    q.scale = q.moves ? f->scales[0] : NAN;
    for (int s = 0; s < steps->count; s++) {
        q.times[s] = f->times[steps->items[s] - 1];
        q.statuses[s] = published_status(f, steps->items[s]);
    }
    g_array_append_val(quotes, q);
}

const Quote *quotes_at(const GArray *quotes, Time time) {
    guint low = 0;
    for (guint high = quotes->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(quotes, Quote, middle).origin <= time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low ? &g_array_index(quotes, Quote, low - 1) : NULL;
}
