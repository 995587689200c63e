#include "forecast/risk/ledger.h"

#include <assert.h>

#include "base/macros.h"
#include "base/memory.h"
#include "data/doubt.h"

enum { CHART_POINTS = 250, CHART_SYMBOLS = 600 };

typedef struct Point {
    Time time;
    float loss, var;
} Point;

typedef struct Account {
    int64_t origins;
    int first_year, years;
    Exceptions *tallies; /* [all dates and then each year, RiskModel, steps, levels] */
    int64_t capacity;

    /* At the first step and the highest level. */
    Point points[CHART_POINTS]; /* a ring */
    int64_t point_count;
    Risk latest, before;
    Time origin;
    double volatility;
    const char *status;
    bool dates_only;
} Account;

static int64_t cells_of(const Job *job) {
    return (int64_t)job->risk.steps.count * job->risk.levels.count;
}

static Exceptions *tallies_of(const Account *a, const Job *job, int period, RiskModel model) {
    return a->tallies + ((int64_t)period * RISK_MODEL_COUNT + model) * cells_of(job);
}

static Account *account_of(Ledger *l, const char *symbol, int year, Error *error) {
    int count = l->symbols.count;
    int index = MEMORY_RESERVE(l->accounts, l->capacity, count + 1, error)
                    ? names_add(&l->symbols, symbol, error)
                    : -1;
    if (index < 0) {
        return NULL;
    }
    Account *a = &l->accounts[index];
    if (index == count) {
        *a = (Account){.first_year = year, .years = -1, .latest = {.var = NAN, .es = NAN}};
    }
    int64_t size = RISK_MODEL_COUNT * cells_of(l->job);
    if (!MEMORY_RESERVE(a->tallies, a->capacity, (year - a->first_year + 2) * size, error)) {
        return NULL;
    }
    assert(a->tallies);
    for (; a->years <= year - a->first_year; a->years++) {
        for (int64_t i = 0; i < size; i++) {
            a->tallies[(a->years + 1) * size + i] = (Exceptions){0};
        }
    }
    return a;
}

static double loss_at(const Forecast *f, int step) {
    double level = panel_outcome(f->panel, f->row, step, f->symbol->first + f->symbol->count);
    return risk_loss(f->panel->job, level - f->panel->bars[f->row].level);
}

static void note_latest(Account *a, const Forecast *f, Risk risk) {
    const Doubt *doubt = doubt_at(f->panel, f->symbol, f->row);
    double loss = loss_at(f, f->panel->job->risk.steps.items[0]);
    a->before = a->latest;
    a->latest = risk;
    a->origin = f->panel->times[f->row];
    a->volatility = risk_volatility(f);
    a->status = f->author != BY_NETWORK ? "baseline"
                : doubt                 ? doubt->status
                : f->symbol->number < 0 ? "new_symbol"
                                        : "ok";
    a->dates_only = f->panel->fit->dates_only;
    if (!isnan(loss)) {
        a->points[a->point_count++ % CHART_POINTS] =
            (Point){.time = a->origin, .loss = (float)loss, .var = (float)risk.var};
    }
}

bool ledger_add(void *ledger, const Forecast *f, Error *error) {
    Ledger *l = ledger;
    const Job *job = l->job;
    int levels = job->risk.levels.count;
    if (levels == 0 || f->author == BY_NOBODY) {
        return true;
    }
    int year = date_of(f->panel->times[f->row]).year;
    Account *a = account_of(l, f->symbol->name, year, error);
    Risk risks[MAX_RISKS];
    if (!a) {
        return false;
    }
    for (RiskModel model = 0; model < RISK_MODEL_COUNT; model++) {
        risk_find(risks, f, model);
        if (model == RISK_MODEL) {
            note_latest(a, f, risks[levels - 1]);
        }
        for (int i = 0; i < cells_of(job); i++) {
            int step = job->risk.steps.items[i / levels];
            double loss =
                a->origins % step == 0 ? loss_at(f, step) : NAN; /* so that none overlap */
            if (!isnan(loss) && !isnan(risks[i].var)) {
                exceptions_add(tallies_of(a, job, 0, model) + i, loss, risks[i].var, risks[i].es);
                exceptions_add(tallies_of(a, job, 1 + year - a->first_year, model) + i, loss,
                               risks[i].var, risks[i].es);
            }
        }
    }
    a->origins++;
    return true;
}

static json_t *describe_tally(const Exceptions *t, const char *symbol, double level, int step,
                              json_t *year) {
    return json_pack("{so sf si so si si so so so ss so}", "symbol", json_text(symbol), "level",
                     level, "step", step, "year", year, "observations", t->observations,
                     "exceptions", t->exceptions, "kupiec_p",
                     json_figure(exceptions_kupiec_p(t, level)), "christoffersen_p",
                     json_figure(exceptions_independence_p(t)), "conditional_p",
                     json_figure(exceptions_conditional_p(t, level)), "zone",
                     exceptions_zone(t, level), "es_z", json_figure(exceptions_es_z(t, level)));
}

static json_t *describe_model(const Ledger *l, RiskModel model) {
    const Job *job = l->job;
    json_t *rows = json_array();
    for (int s = 0; s < l->symbols.count; s++) {
        const Account *a = &l->accounts[s];
        for (int64_t n = 0; n < cells_of(job) * (a->years + 1); n++) {
            int i = (int)(n / (a->years + 1));
            int period = (int)(n % (a->years + 1));
            const Exceptions *t = tallies_of(a, job, period, model) + i;
            if (t->observations > 0) {
                json_push(&rows, describe_tally(t, l->symbols.items[s],
                                                job->risk.levels.levels[i % job->risk.levels.count],
                                                job->risk.steps.items[i / job->risk.levels.count],
                                                period ? json_integer(a->first_year + period - 1)
                                                       : json_null()));
            }
        }
    }
    return rows;
}

static json_t *describe_latest(const Account *a, const char *symbol, const Job *job) {
    return json_pack("{so ss si sf so so so so ss}", "symbol", json_text(symbol), "origin",
                     time_format(a->origin, a->dates_only).text, "step", job->risk.steps.items[0],
                     "level", job->risk.levels.levels[job->risk.levels.count - 1], "var",
                     json_figure(a->latest.var), "es", json_figure(a->latest.es), "volatility",
                     json_figure(a->volatility), "change",
                     json_figure(a->latest.var - a->before.var), "status", a->status);
}

static json_t *describe_chart(const Account *a) {
    json_t *points = json_array();
    for (int64_t i = MAX(a->point_count - CHART_POINTS, 0); i < a->point_count; i++) {
        const Point *p = &a->points[i % CHART_POINTS];
        json_push(&points, json_pack("[soo]", time_format(p->time, a->dates_only).text,
                                     json_figure(p->loss), json_figure(p->var)));
    }
    return points;
}

void ledger_describe(json_t **report, const Ledger *l) {
    static const char *const names[RISK_MODEL_COUNT] = {
        [RISK_EWMA] = "EWMA", [RISK_GARCH] = "garch", [RISK_HISTORY] = "historical"};
    if (l->job->risk.levels.count == 0) {
        return;
    }
    json_t *rivals = json_array();
    json_t *latest = json_array();
    json_t *charts = json_object();
    for (RiskModel model = RISK_EWMA; model < RISK_MODEL_COUNT; model++) {
        json_push(&rivals,
                  json_pack("{ss so}", "name", names[model], "risk", describe_model(l, model)));
    }
    for (int s = 0; s < l->symbols.count; s++) {
        json_push(&latest, describe_latest(&l->accounts[s], l->symbols.items[s], l->job));
        if (s < CHART_SYMBOLS) {
            json_put(&charts, l->symbols.items[s], describe_chart(&l->accounts[s]));
        }
    }
    json_put(report, "risk", describe_model(l, RISK_MODEL));
    json_put(report, "risk_rivals", rivals);
    json_put(report, "risk_latest", latest);
    json_put(report, "risk_charts", charts);
}

void ledger_free(Ledger *l) {
    for (int s = 0; s < l->symbols.count; s++) {
        free(l->accounts[s].tallies);
    }
    free(l->accounts);
    names_free(&l->symbols);
}
