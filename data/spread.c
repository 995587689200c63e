#include "data/spread.h"

#include "base/json.h"

/* Enough of both that more would not be drawn, or tell more. */
enum { STUDIED_BARS = 3 << 19, LEAST_STUDIED = 256 };

/* The pool is small, so that one forecast of a large market is cheap. */
enum { MOST_POOLED = 48, MOST_PENDING = 1 << 24 };

/* A risk report is about each of the symbols, and an epoch is of all their windows. */
int spread_stride_of(const Job *job, const Bars *bars) {
    if (job->risk.levels.count > 0 || job->training.epochs > 0 || job->origins.count > 0) {
        return 1;
    }
    int64_t count = 0;
    int symbols = 0;
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        count += s->count;
        symbols += s->count > 0;
    }
    double drawn =
        json_number_value(json_at(job->document, "training.max_steps")) * job->training.batch;
    double stride = (double)count / fmax(STUDIED_BARS, 2 * drawn);
    return MAX(MIN((int)stride, symbols / LEAST_STUDIED), 1);
}

int spread_stride(const Job *job, const Fit *fit, const Bars *bars) {
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        if (f->role == ROLE_STATIC && f->type == INPUT_CATEGORY && !f->family->implicit) {
            return 1;
        }
    }
    return spread_stride_of(job, bars);
}

int spread_pool_stride(const Job *job, const Fit *fit) {
    int64_t pending = 2 * (int64_t)job->horizon * job->horizon * job->quantiles.count;
    int64_t most = CLAMP(MOST_PENDING / pending, 1, MOST_POOLED);
    return (int)MAX(CEIL_DIV(fit->symbols.count, most), 1);
}

void spread_choose(Panel *p) {
    int pool_stride = spread_pool_stride(p->job, p->fit);
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count && p->stride > 1; s++) {
        if (s->number >= 0 && s->number % p->stride != 0 && s->number % pool_stride != 0) {
            s->is_passed_over = true;
            s->unseen = s->count + s->ahead;
            panel_forget_values(p, s);
        }
    }
}

int spread_count(const Panel *p) {
    int count = 0;
    for (int i = 0; i < p->symbol_count; i++) {
        count += !p->symbols[i].is_passed_over;
    }
    return count;
}
