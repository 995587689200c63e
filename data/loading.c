#include "data/loading.h"

#include "data/baskets.h"
#include "data/lay_out.h"
#include "data/read/query.h"
#include "data/read/read.h"
#include "data/read/resample.h"
#include "data/read/unfinished.h"
#include "data/resolve.h"
#include "data/target/kinds.h"

bool loading_open(Dataset *d, SourceTable *table, const Job *job, Time as_of, Error *error) {
    d->job = job_copy(job);
    if (!table_open(table, job, error)) {
        return false;
    }
    if (job->data.query && !query_confine(table, job, as_of, error)) {
        return false;
    }
    return job->data.resample == 0 || zone_load(&d->zone, job->data.timezone, error);
}

/* A write in the meantime is the likelier cause of any other failure. */
bool loading_close(SourceTable *table, bool ok, Error *error) {
    ok = table_check_unchanged(table, error) && ok;
    table_close(table);
    return ok;
}

/* A table that keeps future rows is its own calendar, at every origin. */
bool loading_plan(Dataset *d, const Fit *fit, const SourceTable *table, Error *error) {
    return resolve_reading(&d->bars, fit, &d->job, table, error) &&
           (d->job.data.resample > 0 ||
            read_has_future_rows(&d->bars.reads_ahead, table, &d->job, error));
}

bool loading_build(Dataset *d, Time as_of, Error *error) {
    Time now = as_of == AS_OF_NOW ? (Time)clock_now() : as_of;
    for (int i = -1; d->job.data.resample > 0 && i < d->bars.shared_count; i++) {
        if (!resample(i < 0 ? &d->bars : d->bars.shared[i].bars, &d->job, now, i >= 0, error)) {
            return false;
        }
    }
    return !json_object_size(d->job.data.baskets) ||
           baskets_add(&d->bars, &d->job, as_of != AS_OF_NOW, error);
}

bool loading_finish(Dataset *d, const Fit *fit, Time as_of, Error *error) {
    const Job *job = &d->job;
    if (job->data.resample == 0) {
        unfinished_set_aside(&d->bars, fit->interval,
                             as_of == AS_OF_NOW ? (Time)clock_now() : TIME_MAX);
    }
    d->newest = bars_newest(&d->bars);
    if (d->newest != TIME_MIN) {
        return true;
    }
    error_input(error, "%s has no bar with a value of %s%s%s%s; import some, or check the job",
                job->data.database, d->bars.columns[0].name,
                job->data.symbols   ? " for a symbol that data.symbols names, in the same case"
                : job->data.exclude ? " for a symbol that data.exclude leaves"
                                    : "",
                as_of == AS_OF_NOW ? "" : " by ", as_of == AS_OF_NOW ? "" : time_brief(as_of).text);
    error->passing = d->bars.row_count == 0; /* a loader may be refilling the table */
    return false;
}

bool loading_lay_out(Dataset *d, const Fit *fit, int stride, Error *error) {
    d->fingerprint = bars_fingerprint(&d->bars);
    d->panel = (Panel){.job = &d->job,
                       .kind = target_kind_of(&d->job),
                       .fit = fit,
                       .stride = stride,
                       .threads = d->threads};
    return lay_out_panel(&d->panel, &d->bars, error);
}
