#include "forecast/risk/risk.h"

#include "base/macros.h"
#include "base/sorted.h"

enum { HISTORY_DAYS = 250 };

#define LEAST_EXCESS 1e-9

double risk_loss(const Job *job, double log_return) {
    return job->risk.side == SIDE_LONG ? -expm1(log_return) : expm1(log_return);
}

double risk_volatility(const Forecast *f) {
    return f->author == BY_NOBODY ? NAN : f->scales[0] * sqrt(f->panel->fit->rhythm.per_year);
}

/* The tail beyond a quantile has the shape that it had on the training dates. */
static Risk from_quantile(const Forecast *f, RiskModel model, int step, int level) {
    const Job *job = f->panel->job;
    const double *levels = model == RISK_MODEL  ? f->levels
                           : model == RISK_EWMA ? f->baseline
                                                : f->garch;
    Tail tail = model == RISK_GARCH                              ? TAIL_GARCH
                : model == RISK_MODEL && f->author == BY_NETWORK ? TAIL_REGRESSION
                                                                 : TAIL_BASELINE;
    int i = (step - 1) * job->quantiles.count + job->risk.quantiles[level];
    double ratio =
        f->panel->fit->regression.tails[(int)tail * job->horizon * job->quantiles.count + i];
    double move = levels[i] - f->panel->bars[f->row].level;
    double excess = (job->risk.side == SIDE_LONG ? -1 : 1) * (ratio - 1) * fabs(move);
    return (Risk){.var = risk_loss(job, move), .es = risk_loss(job, move + excess)};
}

/* The last 250 returns over that many bars, which overlap. */
static void from_history(Risk *risks, const Forecast *f, int step) {
    const Job *job = f->panel->job;
    double losses[HISTORY_DAYS];
    int count = 0;
    for (int back = 0; back < HISTORY_DAYS && f->panel->bars[f->row].age >= HISTORY_DAYS + step;
         back++) {
        int64_t origin = f->row - back - step;
        losses[count] = risk_loss(job, panel_outcome(f->panel, origin, step, f->row + 1) -
                                           f->panel->bars[origin].level);
        count += !isnan(losses[count]);
    }
    for (int level = 0; level < job->risk.levels.count; level++) {
        double var = quantile_of(losses, count, job->risk.levels.levels[level]);
        double sum = 0;
        double beyond = 0;
        for (int i = 0; i < count; i++) {
            sum += losses[i] >= var ? losses[i] : 0;
            beyond += losses[i] >= var;
        }
        risks[level] = (Risk){.var = var, .es = sum / beyond};
    }
}

static void keep_above(Risk *risk, Risk other) {
    risk->var = other.var > risk->var ? other.var : risk->var;
    risk->es = other.es > risk->es ? other.es : risk->es;
}

void risk_find(Risk *risks, const Forecast *f, RiskModel model) {
    const Job *job = f->panel->job;
    int levels = job->risk.levels.count;
    bool exists = f->author != BY_NOBODY && f->garch;
    for (int s = 0; s < job->risk.steps.count; s++, risks += levels) {
        if (exists && model == RISK_HISTORY) {
            from_history(risks, f, job->risk.steps.items[s]);
            continue;
        }
        for (int level = 0; level < levels; level++) {
            Risk *own = &risks[level];
            *own = exists ? from_quantile(f, model, job->risk.steps.items[s], level)
                          : (Risk){.var = NAN, .es = NAN};
            keep_above(own, level > 0 ? own[-1] : *own);
            keep_above(own, s > 0 ? own[-levels] : *own);
            keep_above(own, (Risk){.var = 0, .es = own->var + LEAST_EXCESS});
        }
    }
}
