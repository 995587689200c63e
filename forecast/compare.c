#include "forecast/compare.h"

#include <glib.h>

#include "base/macros.h"
#include "base/text.h"
#include "forecast/score/score_json.h"
#include "forecast/stream.h"

const char *const compared_dates_names[] = {"test", "validation", NULL};

/* A forecast of the first model. */
typedef struct Kept {
    Time origin;
    guint first_move;
} Kept;

/* The first model's forecasts are kept, and then stand in the baseline's place beside another's. */
typedef struct Comparison {
    int64_t outputs;
    GHashTable *kept; /* for each symbol, an array of Kept, by rising origin */
    GArray *moves;    /* each level less its origin's */
    double *levels;
    Score scores[2]; /* the first model's and the other's, on the origins that both have */
} Comparison;

static bool keep(void *comparison, const Forecast *f, Error *error) {
    (void)error;
    Comparison *c = comparison;
    if (f->author == BY_NOBODY) {
        return true;
    }
    GArray *own = g_hash_table_lookup(c->kept, f->symbol->name);
    if (!own) {
        own = g_array_new(false, false, sizeof(Kept));
        g_hash_table_insert(c->kept, g_strdup(f->symbol->name), own);
    }
    Kept kept = {.origin = f->panel->times[f->row], .first_move = c->moves->len};
    g_array_append_val(own, kept);
    for (int64_t i = 0; i < c->outputs; i++) {
        double move = f->levels[i] - f->panel->bars[f->row].level;
        g_array_append_val(c->moves, move);
    }
    return true;
}

static int order_by_origin(const void *a, const void *b) {
    Time first = ((const Kept *)a)->origin;
    Time second = ((const Kept *)b)->origin;
    return (first > second) - (first < second);
}

static bool meet(void *comparison, const Forecast *f, Error *error) {
    Comparison *c = comparison;
    GArray *own = g_hash_table_lookup(c->kept, f->symbol->name);
    Kept wanted = {.origin = f->panel->times[f->row]};
    guint found = 0;
    if (!own || !g_array_binary_search(own, &wanted, order_by_origin, &found)) {
        return true;
    }
    const double *moves =
        &g_array_index(c->moves, double, g_array_index(own, Kept, found).first_move);
    for (int64_t i = 0; i < c->outputs; i++) {
        c->levels[i] = moves[i] + f->panel->bars[f->row].level;
    }
    Forecast second = *f;
    memset(second.rivals, 0, sizeof second.rivals);
    second.rivals[f->model->members->baseline->index] = c->levels;
    Forecast first = second;
    first.levels = c->levels;
    return score_add(&c->scores[0], &first, error) && score_add(&c->scores[1], &second, error);
}

static bool check_alike(const Job *first, const Job *other, Error *error) {
    static const char *const keys[] = {"target.kind", "target.column", "horizon", "quantiles",
                                       "data.resample"};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        const json_t *a = json_at(first->document, keys[i]);
        const json_t *b = json_at(other->document, keys[i]);
        if (a != b && !json_equal(a, b)) {
            return error_input(error, "the models differ in %s, so their losses cannot be compared",
                               keys[i]);
        }
    }
    return true;
}

/* Keys that say when and where a job runs, and change no forecast. */
static bool is_incidental(const char *key) {
    static const char *const keys[] = {"training.device", "training.threads",
                                       "training.checkpoint_every", "training.keep_checkpoints",
                                       NULL};
    return g_str_has_prefix(key, "schedule.") || g_strv_contains(keys, key);
}

static json_t *describe_differences(const Job *first, const Job *other) {
    json_t *list = json_array();
    for (const Setting *s = job_settings; s->key; s++) {
        json_t *a = json_at(first->document, s->key);
        json_t *b = json_at(other->document, s->key);
        if (a != b && !json_equal(a, b) && !is_incidental(s->key)) {
            json_array_append_new(list, json_pack("{ss sO? sO?}", "key", s->key, "a", a, "b", b));
        }
    }
    return list;
}

static json_t *describe_figures(const json_t *score) {
    return json_pack("{sO sO}", "loss", json_at(score, "loss.model"), "coverage",
                     json_at(score, "coverage"));
}

/* `name` is what the verdict calls the other model. */
static json_t *describe_pair(Comparison *c, const char *name) {
    Verdict verdict;
    json_auto_t *a = score_describe(&verdict, &c->scores[0]);
    json_auto_t *b = score_describe(&verdict, &c->scores[1]);
    json_t *p = json_at(b, "diebold_mariano.p");
    json_t *pair = json_object();
    json_object_set_new(pair, "from", json_string(time_brief(c->scores[1].dates[0]).text));
    json_object_set(pair, "windows", json_at(b, "windows"));
    json_object_set_new(pair, "a", describe_figures(a));
    json_object_set_new(pair, "b", describe_figures(b));
    json_object_set(pair, "skill", json_at(b, "skill"));
    json_object_set(pair, "p", p);
    json_object_set_new(pair, "outcome", json_string(outcome_name(verdict.outcome)));
    json_object_set_new(pair, "verdict",
                        json_is_number(p) ? json_sprintf("%s is %s", name, verdict.text)
                                          : json_sprintf("there are %s", verdict.text));
    return pair;
}

static void create_scores(Comparison *c, const Panel *panel, const Model *model, Time from) {
    for (Score *score = c->scores; score < c->scores + COUNT_OF(c->scores); score++) {
        *score = score_create(panel, from, TIME_MAX);
        score->job = &model->job;
        score->as_served = true;
        score->baseline = model->members->baseline->index;
        score->names[score->baseline] = "the first";
    }
}

static bool run(Comparison *c, Ops *ops, const Model *model, CompareRequest dates,
                ForecastSink *sink, Error *error) {
    StreamRequest request = {.as_of = dates.to, .from = dates.from, .to = dates.to};
    Model scored = *model;
    if (dates.on == COMPARE_ON_VALIDATION) {
        scored.refit_from = TIME_MAX; /* a refit has trained on these dates */
    }
    Stream stream;
    bool ok = stream_open(&stream, ops, &scored, &request, error);
    if (ok && stream.data.newest <= request.from) {
        ok = error_input(error,
                         "one of the models has seen all dates to %s, so none are left; wait for "
                         "newer bars, or train without training.refit",
                         time_brief(request.from - 1).text);
    }
    if (ok && sink == meet) {
        create_scores(c, &stream.data.panel, model, request.from);
    }
    ok = ok && stream_forecast(&stream, sink, c, error);
    stream_close(&stream);
    return ok;
}

static bool narrow(CompareRequest *dates, const Model *models, int count, Error *error) {
    for (const Model *model = models; model < models + count; model++) {
        if (!check_alike(&models->job, &model->job, error)) {
            return false;
        }
        if (dates->on == COMPARE_ON_VALIDATION) {
            dates->from = MAX(dates->from, model->seen.scored + 1);
            dates->to = MIN(dates->to, model->about.test_from - 1);
        } else {
            dates->from = MAX(dates->from, MAX(model_trained_through(model, model->about.test_from),
                                               model->seen.validated) +
                                               1);
        }
    }
    if (dates->on == COMPARE_ON_VALIDATION && dates->from >= dates->to) {
        return error_input(error, "the models have no validation dates in common; give them the "
                                  "same split, or compare them with --on test");
    }
    return true;
}

static json_t *compare_with_first(Comparison *c, Ops *ops, const Model *models, int other,
                                  CompareRequest dates, Error *error) {
    g_autofree char *name =
        other == 1 ? g_strdup("the second") : g_strdup_printf("model %d", other + 1);
    json_t *pair = NULL;
    bool ok = run(c, ops, &models[other], dates, meet, error);
    if (ok && c->scores[1].windows == 0) {
        ok = error_input(error,
                         "the models have no forecast with an outcome in common on those dates");
    }
    if (ok) {
        pair = describe_pair(c, name);
    }
    if (pair) {
        json_object_set_new(pair, "differences",
                            describe_differences(&models->job, &models[other].job));
    }
    for (int i = 0; i < COUNT_OF(c->scores); i++) {
        score_free(&c->scores[i]);
        c->scores[i] = (Score){0};
    }
    return pair;
}

json_t *compare(Ops *ops, const Model *models, int count, CompareRequest request, Error *error) {
    if (!narrow(&request, models, count, error)) {
        return NULL;
    }
    g_autoptr(GHashTable) kept =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) moves = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) levels =
        g_array_sized_new(false, false, sizeof(double), (guint)model_outputs(models));
    Comparison c = {.outputs = model_outputs(models),
                    .kept = kept,
                    .moves = moves,
                    .levels = (double *)levels->data};
    if (!run(&c, ops, models, request, keep, error)) {
        return NULL;
    }
    json_auto_t *pairs = json_array();
    for (int other = 1; other < count; other++) {
        json_t *pair = compare_with_first(&c, ops, models, other, request, error);
        if (!pair) {
            return NULL;
        }
        json_array_append_new(pairs, pair);
    }
    json_t *result = json_copy(json_array_get(pairs, 0));
    json_object_set_new(result, "on", json_string(compared_dates_names[request.on]));
    json_object_set(result, "pairs", pairs);
    return result;
}
