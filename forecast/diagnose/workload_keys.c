#include "forecast/diagnose/workload_keys.h"

#include "base/macros.h"
#include "base/text.h"

static bool bears_on_step(const char *assignment, Error *error) {
    static const char *const keys[] = {
        "lookback=",       "horizon=",         "quantiles=",          "observed=",        "model.",
        "training.batch=", "training.device=", "training.precision=", "training.threads="};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        if (g_str_has_prefix(assignment, keys[i])) {
            return true;
        }
    }
    return error_input(error,
                       "--set %s means nothing to a workload, which takes lookback, horizon, "
                       "quantiles, observed, model.*, and training.batch, device, precision and "
                       "threads",
                       assignment);
}

bool workload_set(Workload *w, Job *job, const char *const *assignments, int count, Error *error) {
    ModelShape *s = &w->shape;
    *job = (Job){.document = json_pack("{s{ss} si si s{si si} s{sI}}", "data", "database", "none",
                                       "lookback", s->lookback, "horizon", s->horizon, "model",
                                       "hidden", s->hidden, "heads", s->heads, "training", "batch",
                                       (json_int_t)w->batch)};
    for (int i = 0; job->document && i < count; i++) {
        if (!bears_on_step(assignments[i], error) ||
            !settings_assign(job->document, job_settings, assignments[i], false, error)) {
            return false;
        }
    }
    if (!job_parse(job, job->document, error)) {
        return false;
    }
    s->hidden = job->model.hidden;
    s->heads = job->model.heads;
    s->lookback = job->lookback;
    s->horizon = job->horizon;
    s->quantile_count = job->quantiles.count;
    for (int q = 0; q < s->quantile_count; q++) {
        s->quantiles[q] = (float)job->quantiles.levels[q];
    }
    if (job->inputs[ROLE_OBSERVED].given) { /* a random real for each, beside the target */
        s->observed.count = 1 + job->inputs[ROLE_OBSERVED].count;
    }
    w->batch = job->training.batch;
    w->dropout = (float)job->model.dropout;
    return true;
}
