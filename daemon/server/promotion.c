#include "daemon/server/promotion.h"

#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "daemon/server/jobs.h"
#include "daemon/server/runs.h"

static bool forecasts_the_same(const Run *a, const Run *b) {
    static const char *const keys[] = {"target.kind", "target.column", "horizon",
                                       "quantiles",   "risk.levels",   "risk.steps",
                                       "risk.side",   "data.baskets",  NULL};
    json_auto_t *first = json_loads(a->document, 0, NULL);
    json_auto_t *second = json_loads(b->document, 0, NULL);
    return !jobs_differ(first, second, keys);
}

static Time last_bar_of(const Run *run) {
    Time last = 0;
    time_parse(&last, NULL, run->result.last_bar);
    return last;
}

Decision promotion_decide(const Run *run) {
    const JobState *job = run->job;
    const Run *current = runs_find(job->server, job->standing.current);
    Candidate candidate = {.model = run->id,
                           .outcome = run->result.outcome,
                           .interval = run->result.interval,
                           .lead = TIME_MAX};
    if (current && !job->publishing.lost_model && forecasts_the_same(run, current)) {
        candidate.lead = last_bar_of(run) - last_bar_of(current);
    }
    return serving_decide(&job->standing, &candidate);
}

void promotion_apply(Run *run, Decision decision) {
    JobState *job = run->job;
    Standing before = job->standing;
    serving_apply(&job->standing, run->id, decision);
    switch (decision) {
    case DECISION_PROMOTE:
        runs_succeed(run, "promoted, as the %s model", before.current ? "fresher" : "first");
        break;
    case DECISION_FALL_BACK:
        runs_succeed(run, "not promoted, and the baseline is published");
        break;
    case DECISION_KEEP_PINNED:
        runs_succeed(run, "not promoted, as run %" PRId64 " is pinned", before.current);
        break;
    case DECISION_KEEP_SOUND:
        runs_succeed(run, "not promoted, and run %" PRId64 " goes on serving", before.current);
        break;
    case DECISION_UNSCORED:
        runs_succeed(run, "not promoted, as its report has no outcome");
        break;
    case DECISION_KEEP_NEWER:
        runs_succeed(run, "not promoted, as run %" PRId64 " is newer", serving_model(&before));
        break;
    }
    job->last_success = run->ended_at;
    memcpy(job->fingerprint, run->fingerprint, sizeof job->fingerprint);
}
