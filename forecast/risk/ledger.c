#include "forecast/risk/ledger.h"

#include "data/doubt.h"
#include "forecast/risk/account.h"

enum { CHART_SYMBOLS = 600 };

typedef struct Page {
    char *symbol;
    Account own, rivals[MEMBER_COUNT];

    /* At the first step and the highest level. */
    RiskChart chart;
    Risk latest, before;
    Time origin;
    double volatility;
    const char *status;
    bool dates_only;
} Page;

static void page_free(void *page) {
    Page *p = page;
    account_free(&p->own);
    for (int i = 0; i < MEMBER_COUNT; i++) {
        account_free(&p->rivals[i]);
    }
    g_free(p->symbol);
    g_free(p);
}

static Page *page_of(Ledger *l, const char *symbol) {
    if (!l->pages) {
        l->pages = g_ptr_array_new_with_free_func(page_free);
        l->by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
    }
    Page *p = g_hash_table_lookup(l->by_symbol, symbol);
    if (!p) {
        p = g_new0(Page, 1);
        p->symbol = g_strdup(symbol);
        p->latest = (Risk){.var = NAN, .es = NAN};
        g_ptr_array_add(l->pages, p);
        g_hash_table_insert(l->by_symbol, p->symbol, p);
    }
    return p;
}

static void note_latest(Page *p, const Forecast *f, Risk risk, double loss) {
    p->before = p->latest;
    p->latest = risk;
    p->origin = f->panel->times[f->row];
    p->volatility = risk_volatility(f);
    p->status = status_name(forecast_doubt(f).status);
    p->dates_only = f->panel->fit->dates_only;
    risk_chart_add(&p->chart, p->origin, loss, risk.var);
}

bool ledger_add(void *ledger, const Forecast *f, Error *error) {
    (void)error;
    Ledger *l = ledger;
    const Job *job = l->job;
    if (job->risk.levels.count == 0 || f->author == BY_NOBODY) {
        return true;
    }
    Page *p = page_of(l, f->symbol->name);
    Risk risks[MAX_RISKS];
    double losses[MAX_HORIZON] = {0};
    for (int s = 0; s < job->risk.steps.count; s++) {
        losses[s] = risk_outcome(f, job->risk.steps.items[s]);
    }
    AccountEntry entry = {.job = job,
                          .origin = f->panel->times[f->row],
                          .interval = f->panel->fit->interval,
                          .risks = risks,
                          .losses = losses};
    risk_find(risks, f, NULL);
    account_add(&p->own, &entry);
    note_latest(p, f, risks[job->risk.levels.count - 1], losses[0]);
    for (int i = 0; i < MEMBER_COUNT; i++) {
        const MemberFit *rival = &f->model->members->fits[i];
        if (risk_has_rival(rival)) {
            l->rivals[i] = rival->member->name;
            risk_find(risks, f, rival);
            account_add(&p->rivals[i], &entry);
        }
    }
    return true;
}

/* `rival` is -1 for the model's own. */
static json_t *describe_accounts(const Ledger *l, int rival) {
    json_t *rows = json_array();
    for (guint s = 0; l->pages && s < l->pages->len; s++) {
        const Page *p = l->pages->pdata[s];
        account_describe(&rows, rival < 0 ? &p->own : &p->rivals[rival], l->job, "symbol",
                         p->symbol);
    }
    return rows;
}

static json_t *describe_latest(const Page *p, const Job *job) {
    return json_pack("{so ss si sf so so so so ss}", "symbol", json_text(p->symbol), "origin",
                     time_format(p->origin, p->dates_only).text, "step", job->risk.steps.items[0],
                     "level", job->risk.levels.levels[job->risk.levels.count - 1], "var",
                     json_figure(p->latest.var), "es", json_figure(p->latest.es), "volatility",
                     json_figure(p->volatility), "change",
                     json_figure(p->latest.var - p->before.var), "status", p->status);
}

void ledger_describe(json_t **report, const Ledger *l) {
    if (l->job->risk.levels.count == 0) {
        return;
    }
    json_t *rivals = json_array();
    json_t *latest = json_array();
    json_t *charts = json_object();
    for (int i = 0; i < MEMBER_COUNT; i++) {
        if (l->rivals[i]) {
            json_push(&rivals,
                      json_pack("{ss so}", "name", l->rivals[i], "risk", describe_accounts(l, i)));
        }
    }
    for (guint s = 0; l->pages && s < l->pages->len; s++) {
        const Page *p = l->pages->pdata[s];
        json_push(&latest, describe_latest(p, l->job));
        if (s < CHART_SYMBOLS) {
            json_put(&charts, p->symbol, risk_chart_describe(&p->chart, p->dates_only));
        }
    }
    json_put(report, "risk", describe_accounts(l, -1));
    json_put(report, "risk_rivals", rivals);
    json_put(report, "risk_latest", latest);
    json_put(report, "risk_charts", charts);
}

void ledger_free(Ledger *l) {
    g_clear_pointer(&l->by_symbol, g_hash_table_unref);
    g_clear_pointer(&l->pages, g_ptr_array_unref);
}
