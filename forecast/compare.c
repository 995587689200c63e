#include "forecast/compare.h"

#include "base/macros.h"
#include "base/memory.h"
#include "forecast/predict.h"
#include "forecast/score/score_json.h"

/* The first model's forecasts are kept, and then stand in the baseline's place beside the second's.
 */
typedef struct Comparison {
    int64_t outputs;
    Names symbols;
    struct Key {
        int symbol;
        Time origin;
    } * keys;
    double *moves; /* [keys, outputs]: each level less its origin's */
    int64_t count, key_capacity, move_capacity, next;
    double *levels;
    Score scores[2];
} Comparison;

static bool keep(void *comparison, const Forecast *f, Error *error) {
    Comparison *c = comparison;
    if (f->author == BY_NOBODY) {
        return true;
    }
    int symbol = names_add(&c->symbols, f->symbol->name, error);
    if (symbol < 0 || !MEMORY_RESERVE(c->keys, c->key_capacity, c->count + 1, error) ||
        !MEMORY_RESERVE(c->moves, c->move_capacity, (c->count + 1) * c->outputs, error)) {
        return false;
    }
    for (int64_t i = 0; i < c->outputs; i++) {
        c->moves[c->count * c->outputs + i] = f->levels[i] - f->panel->bars[f->row].level;
    }
    c->keys[c->count++] = (struct Key){.symbol = symbol, .origin = f->panel->times[f->row]};
    return true;
}

/* Both come by symbol and then by time. */
static bool meet(void *comparison, const Forecast *f, Error *error) {
    Comparison *c = comparison;
    struct Key own = {.symbol = names_find(&c->symbols, f->symbol->name),
                      .origin = f->panel->times[f->row]};
    while (c->next < c->count &&
           (c->keys[c->next].symbol < own.symbol ||
            (c->keys[c->next].symbol == own.symbol && c->keys[c->next].origin < own.origin))) {
        c->next++;
    }
    if (c->next == c->count || c->keys[c->next].symbol != own.symbol ||
        c->keys[c->next].origin != own.origin) {
        return true;
    }
    for (int64_t i = 0; i < c->outputs; i++) {
        c->levels[i] = c->moves[c->next * c->outputs + i] + f->panel->bars[f->row].level;
    }
    Forecast second = *f;
    second.baseline = c->levels;
    second.regression = second.garch = NULL;
    Forecast first = second;
    first.levels = c->levels;
    return score_add(&c->scores[0], &first, error) && score_add(&c->scores[1], &second, error);
}

static bool discard(void *context, const Published *published, Error *error) {
    (void)context, (void)published, (void)error;
    return true;
}

static bool check_alike(const Model models[2], Error *error) {
    static const char *const keys[] = {"target.kind", "target.column", "horizon", "quantiles",
                                       "data.resample"};
    for (int i = 0; i < COUNT_OF(keys); i++) {
        const json_t *a = json_at(models[0].job.document, keys[i]);
        const json_t *b = json_at(models[1].job.document, keys[i]);
        if (a != b && !json_equal(a, b)) {
            return error_input(error, "the models differ in %s, so their losses cannot be compared",
                               keys[i]);
        }
    }
    return true;
}

static json_t *describe_differences(const Model models[2]) {
    json_t *list = json_array();
    for (const Setting *s = job_settings; s->key; s++) {
        json_t *a = json_at(models[0].job.document, s->key);
        json_t *b = json_at(models[1].job.document, s->key);
        if (a != b && !json_equal(a, b)) {
            json_push(&list, json_pack("{ss sO? sO?}", "key", s->key, "a", a, "b", b));
        }
    }
    return list;
}

static json_t *describe(Comparison *c, const Model models[2], Time from, Error *error) {
    Verdict verdict;
    c->scores[1].baseline = "the first";
    json_t *a = score_describe(&verdict, &c->scores[0], error);
    json_t *b = a ? score_describe(&verdict, &c->scores[1], error) : NULL;
    json_t *result =
        !b ? NULL
           : json_pack("{ss sO s{sO sO} s{sO sO} sO sO ss so so}", "from", time_brief(from).text,
                       "windows", json_at(b, "windows"), "a", "loss", json_at(a, "loss.model"),
                       "coverage", json_at(a, "coverage"), "b", "loss", json_at(b, "loss.model"),
                       "coverage", json_at(b, "coverage"), "skill", json_at(b, "skill"), "p",
                       json_at(b, "diebold_mariano.p"), "outcome", outcome_name(verdict.outcome),
                       "verdict",
                       json_sprintf("%s%s",
                                    isnan(json_figure_at(b, "diebold_mariano.p"))
                                        ? "there are "
                                        : "the second is ",
                                    verdict.text),
                       "differences", describe_differences(models));
    if (b && !result) {
        error_memory(error);
    }
    json_decref(a);
    json_decref(b);
    return result;
}

static bool run(Comparison *c, Ops *ops, const Model *model, bool is_second, PredictRequest request,
                Error *error) {
    Dataset d = {0};
    request.watch = is_second ? meet : keep;
    bool ok = predict_read(&d, model, &request, error);
    if (ok && d.newest <= request.from) {
        ok = error_input(
            error,
            "one of the models has seen all dates to %s, so none are left; wait for newer bars, "
            "or train without training.refit",
            time_brief(request.from - 1).text);
    }
    for (int i = 0; ok && is_second && i < 2; i++) {
        ok = score_create(&c->scores[i], &d.panel, request.from, TIME_MAX, error);
        c->scores[i].job = &model->job;
        c->scores[i].as_served = true;
    }
    ok = ok && predict_run(ops, model, &d, &request, discard, NULL, error);
    dataset_free(&d);
    return ok;
}

json_t *compare(Ops *ops, const Model models[2], Time from, Time to, Error *error) {
    Comparison c = {.outputs = model_outputs(&models[0])};
    for (int i = 0; i < 2; i++) {
        from = MAX(from, MAX(models[i].seen.trained, models[i].seen.validated) + 1);
    }
    PredictRequest request = {.as_of = to, .from = from, .to = to, .watcher = &c};
    bool ok = check_alike(models, error) && MEMORY_NEW(c.levels, c.outputs, error);
    ok = ok && run(&c, ops, &models[0], false, request, error);
    ok = ok && run(&c, ops, &models[1], true, request, error);
    ok = ok && (c.scores[1].windows > 0 ||
                error_input(error, "the models have no unseen forecast with an outcome in common"));
    json_t *result = ok ? describe(&c, models, c.scores[1].dates[0], error) : NULL;
    score_free(&c.scores[0]);
    score_free(&c.scores[1]);
    names_free(&c.symbols);
    free(c.keys);
    free(c.moves);
    free(c.levels);
    return result;
}
