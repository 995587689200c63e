#include "forecast/book/book_ledger.h"

#include "base/json.h"
#include "forecast/book/rivals.h"
#include "forecast/risk/account.h"

enum { LARGEST_SHOWN = 10 };

typedef struct Page {
    char *name;
    Account own, rivals[BOOK_RIVAL_COUNT];
    bool dates_only;

    /* At the first step and the highest level. */
    RiskChart chart;
    json_t *latest;
} Page;

static void page_free(void *page) {
    Page *p = page;
    account_free(&p->own);
    for (int i = 0; i < BOOK_RIVAL_COUNT; i++) {
        account_free(&p->rivals[i]);
    }
    json_decref(p->latest);
    g_free(p->name);
    g_free(p);
}

static int compare_names(const void *a, const void *b, void *unused) {
    (void)unused;
    return strcmp(a, b);
}

static Page *page_of(BookLedger *l, const char *name) {
    if (!l->pages) {
        l->pages = g_tree_new_full(compare_names, NULL, NULL, page_free);
    }
    Page *p = g_tree_lookup(l->pages, name);
    if (!p) {
        p = g_new0(Page, 1);
        p->name = g_strdup(name);
        g_tree_insert(l->pages, p->name, p);
    }
    return p;
}

static int compare_sizes(const void *first, const void *second) {
    const BookRow *a = first;
    const BookRow *b = second;
    int order = (fabs(a->risk.var) < fabs(b->risk.var)) - (fabs(a->risk.var) > fabs(b->risk.var));
    return order ? order : strcmp(a->line->symbol, b->line->symbol);
}

static json_t *describe_largest(const BookFigures *f, int level) {
    g_autofree BookRow *rows = g_new(BookRow, f->count);
    for (int i = 0; i < f->count; i++) {
        rows[i] = book_row(f, 0, level, i);
    }
    qsort(rows, (size_t)f->count, sizeof *rows, compare_sizes);
    json_t *largest = json_array();
    for (const BookRow *row = rows; row < rows + MIN(f->count, LARGEST_SHOWN); row++) {
        json_push(&largest, json_pack("{so so so so}", "symbol", json_text(row->line->symbol),
                                      "value", json_figure(row->value), "var",
                                      json_figure(row->risk.var), "es", json_figure(row->risk.es)));
    }
    return largest;
}

static void note_latest(Page *p, const BookFigures *f) {
    int level = f->job->risk.levels.count - 1;
    Risk risk = f->totals[level];
    double before = json_figure_at(p->latest, "var");
    json_decref(p->latest);
    p->dates_only = f->fit->dates_only;
    p->latest =
        json_pack("{so ss si sf so so so so so ss si so}", "book", json_text(f->name), "origin",
                  time_format(f->origin, p->dates_only).text, "step", f->job->risk.steps.items[0],
                  "level", f->job->risk.levels.levels[level], "value", json_figure(f->net), "gross",
                  json_figure(f->gross), "var", json_figure(risk.var), "es", json_figure(risk.es),
                  "change", json_figure(risk.var - before), "status", status_name(f->statuses[0]),
                  "holdings", f->count, "contributions", describe_largest(f, level));
    risk_chart_add(&p->chart, f->origin, f->losses[0], risk.var);
}

bool book_ledger_add(void *ledger, const BookFigures *f, Error *error) {
    (void)error;
    Page *p = page_of(ledger, f->name);
    note_latest(p, f);
    if (f->gross == 0) { /* a day with nothing at risk tests nothing */
        return true;
    }
    AccountEntry entry = {.job = f->job,
                          .origin = f->origin,
                          .interval = f->fit->interval,
                          .risks = f->totals,
                          .losses = f->losses};
    account_add(&p->own, &entry);
    Risk risks[MAX_RISKS];
    entry.risks = risks;
    for (int i = 0; i < BOOK_RIVAL_COUNT; i++) {
        book_rival_find(risks, &book_rivals[i], f);
        account_add(&p->rivals[i], &entry);
    }
    return true;
}

void book_ledger_describe(json_t **report, const BookLedger *l, const Job *job) {
    json_t *own = json_array();
    json_t *latest = json_array();
    json_t *charts = json_object();
    json_t *rivals = json_array();
    GTreeNode *first = l->pages ? g_tree_node_first(l->pages) : NULL;
    for (GTreeNode *node = first; node; node = g_tree_node_next(node)) {
        const Page *p = g_tree_node_value(node);
        account_describe(&own, &p->own, job, "book", p->name);
        json_push(&latest, json_incref(p->latest));
        json_put(&charts, json_text_at(p->latest, "book", ""),
                 risk_chart_describe(&p->chart, p->dates_only));
    }
    for (int i = 0; i < BOOK_RIVAL_COUNT; i++) {
        json_t *rows = json_array();
        for (GTreeNode *node = first; node; node = g_tree_node_next(node)) {
            const Page *p = g_tree_node_value(node);
            account_describe(&rows, &p->rivals[i], job, "book", p->name);
        }
        json_push(&rivals, json_pack("{ss so}", "name", book_rivals[i].name, "books", rows));
    }
    json_put(report, "books", own);
    json_put(report, "book_rivals", rivals);
    json_put(report, "book_latest", latest);
    json_put(report, "book_charts", charts);
}

void book_ledger_free(BookLedger *l) {
    g_clear_pointer(&l->pages, g_tree_unref);
}
