#include "forecast/risk/account.h"

#include <math.h>

#include "base/json.h"
#include "base/macros.h"

typedef struct Tally {
    Exceptions exceptions;
    BaselRecord basel;
} Tally;

static int cells_of(const Job *job) {
    return job->risk.steps.count * job->risk.levels.count;
}

static Tally *tally_at(const Account *a, const Job *job, int period, int cell) {
    return &g_array_index(a->tallies, Tally, period * cells_of(job) + cell);
}

static int open_year(Account *a, const Job *job, int year) {
    if (!a->tallies) {
        a->tallies = g_array_new(false, true, sizeof(Tally));
        a->first_year = year;
    }
    int period = 1 + year - a->first_year;
    g_array_set_size(a->tallies, (guint)((period + 1) * cells_of(job)));
    return period;
}

static void add_cell(Account *a, const AccountEntry *e, int year_period, int cell) {
    const Job *job = e->job;
    int step = job->risk.steps.items[cell / job->risk.levels.count];
    double level = job->risk.levels.levels[cell % job->risk.levels.count];
    double loss = e->losses[cell / job->risk.levels.count];
    Risk risk = e->risks[cell];
    bool overlaps = a->origins % step != 0;
    if (overlaps || isnan(loss) || isnan(risk.var)) {
        return;
    }
    bool is_basels = e->interval == DAY && step == 1 && level == BASEL_LEVEL;
    if (is_basels) {
        exceptions_slide(&a->window, loss > risk.var);
    }
    Tally *tallies[] = {tally_at(a, job, 0, cell), tally_at(a, job, year_period, cell)};
    for (int i = 0; i < COUNT_OF(tallies); i++) {
        exceptions_add(&tallies[i]->exceptions, loss, risk.var, risk.es);
        if (is_basels) {
            exceptions_record(&tallies[i]->basel, &a->window, e->origin);
        }
    }
}

void account_add(Account *a, const AccountEntry *e) {
    int year_period = open_year(a, e->job, date_of(e->origin).year);
    for (int cell = 0; cell < cells_of(e->job); cell++) {
        add_cell(a, e, year_period, cell);
    }
    a->origins++;
}

static json_t *describe_tests(const Exceptions *t, double level) {
    return json_pack("{si si so so so so}", "observations", t->observations, "exceptions",
                     t->exceptions, "kupiec_p", json_figure(exceptions_kupiec_p(t, level)),
                     "christoffersen_p", json_figure(exceptions_independence_p(t)), "conditional_p",
                     json_figure(exceptions_conditional_p(t, level)), "es_z",
                     json_figure(exceptions_es_z(t, level)));
}

static json_t *describe_zones(const BaselRecord *r) {
    if (!r->exists) {
        return json_pack("{sn}", "zone");
    }
    return json_pack("{ss si ss si ss}", "zone", exceptions_zone(r->latest), "zone_exceptions",
                     r->latest, "worst_zone", exceptions_zone(r->worst), "worst_exceptions",
                     r->worst, "worst_through", time_brief(r->worst_through).text);
}

void account_describe(json_t **rows, const Account *a, const Job *job, const char *key,
                      const char *name) {
    int periods = a->tallies ? (int)a->tallies->len / cells_of(job) : 0;
    for (int cell = 0; cell < cells_of(job); cell++) {
        int step = job->risk.steps.items[cell / job->risk.levels.count];
        double level = job->risk.levels.levels[cell % job->risk.levels.count];
        for (int period = 0; period < periods; period++) {
            const Tally *t = tally_at(a, job, period, cell);
            if (t->exceptions.observations == 0) {
                continue;
            }
            json_t *year = period ? json_integer(a->first_year + period - 1) : json_null();
            json_t *row = json_pack("{so sf si so}", key, json_text(name), "level", level, "step",
                                    step, "year", year);
            json_object_update_new(row, describe_tests(&t->exceptions, level));
            json_object_update_new(row, describe_zones(&t->basel));
            json_push(rows, row);
        }
    }
}

void account_free(Account *a) {
    g_clear_pointer(&a->tallies, g_array_unref);
}

void risk_chart_add(RiskChart *chart, Time origin, double loss, double var) {
    if (isnan(loss) || isnan(var)) {
        return;
    }
    int64_t at = chart->count++ % CHART_POINTS;
    chart->points[at].origin = origin;
    chart->points[at].loss = (float)loss;
    chart->points[at].var = (float)var;
}

json_t *risk_chart_describe(const RiskChart *chart, bool dates_only) {
    json_t *points = json_array();
    for (int64_t i = MAX(chart->count - CHART_POINTS, 0); i < chart->count; i++) {
        int64_t at = i % CHART_POINTS;
        json_push(&points,
                  json_pack("[soo]", time_format(chart->points[at].origin, dates_only).text,
                            json_figure(chart->points[at].loss),
                            json_figure(chart->points[at].var)));
    }
    return points;
}
