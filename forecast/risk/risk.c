#include "forecast/risk/risk.h"

#define LEAST_EXCESS 1e-9

double risk_loss(const Job *job, double log_return) {
    return job->risk.side == SIDE_LONG ? -expm1(log_return) : expm1(log_return);
}

double risk_outcome(const Forecast *f, int step) {
    double gain = panel_return(f->panel, f->row, step, f->symbol->first + f->symbol->count);
    return f->panel->job->risk.side == SIDE_LONG ? -gain : gain;
}

double risk_volatility(const Forecast *f) {
    if (f->author == BY_NOBODY) {
        return NAN;
    }
    return f->scales[0] * sqrt(panel_fit(f->panel, f->symbol)->rhythm.per_year);
}

bool risk_has_rival(const MemberFit *m) {
    return m->member && m->member->name && m != m->all->regression && m->index != MEMBER_naive;
}

/* The tail beyond a quantile has the shape that it had on the training dates. */
static Risk from_quantile(const Forecast *f, const MemberFit *rival, int step, int level) {
    const Job *job = f->panel->job;
    const Members *members = f->model->members;
    const MemberFit *shape = rival;
    if (!rival) {
        shape = f->author == BY_NETWORK ? members->regression : members->baseline;
    }
    int i = (step - 1) * job->quantiles.count + job->risk.quantiles[level];
    double move = (rival ? f->rivals[rival->index] : f->levels)[i] - f->panel->bars[f->row].level;
    double excess = (job->risk.side == SIDE_LONG ? -1 : 1) * (shape->tails[i] - 1) * fabs(move);
    return (Risk){.var = risk_loss(job, move), .es = risk_loss(job, move + excess)};
}

static void keep_above(Risk *risk, Risk other) {
    if (other.var > risk->var) {
        risk->var = other.var;
    }
    if (other.es > risk->es) {
        risk->es = other.es;
    }
}

void risk_find(Risk *risks, const Forecast *f, const MemberFit *rival) {
    const Job *job = f->panel->job;
    int levels = job->risk.levels.count;
    for (int s = 0; s < job->risk.steps.count; s++, risks += levels) {
        int step = job->risk.steps.items[s];
        if (f->author != BY_NOBODY && rival && rival->member->risks) {
            Origin origin = {.panel = f->panel, .symbol = f->symbol, .row = f->row};
            rival->member->risks(risks, &origin, step);
            continue;
        }
        for (int level = 0; level < levels; level++) {
            Risk *own = &risks[level];
            if (f->author == BY_NOBODY) {
                *own = (Risk){.var = NAN, .es = NAN};
                continue;
            }
            *own = from_quantile(f, rival, step, level);
            if (level > 0) {
                keep_above(own, own[-1]);
            }
            if (s > 0) {
                keep_above(own, own[-levels]);
            }
            keep_above(own, (Risk){.var = 0, .es = own->var + LEAST_EXCESS});
        }
    }
}
