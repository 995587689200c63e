#include "forecast/diagnose/workload.h"

#include <glib.h>
#include <string.h>

#include "base/macros.h"

enum { SYMBOLS = 31, RANDOM_ROWS = 1 << 15, LEAST_LONG_STEPS = 200 };

static const struct Named {
    const char *name;
    int hidden, heads, lookback, horizon, batch, observed;
    Variables known;
} workloads[] = {
    {"daily", 32, 4, 64, 5, 128, 6, {2, {7, 12}}},
    {"volatility", 160, 1, 252, 5, 64, 2, {5, {0, 7, 31, 53, 12}}},
    {"wide", 256, 8, 60, 10, 32, 10, {2, {24, 7}}},
    {"electricity", 128, 4, 168, 24, 1024, 1, {3, {0, 0, 0}}},
};

static const struct Named *find_workload(const char *name) {
    for (int i = 0; i < COUNT_OF(workloads); i++) {
        if (strcmp(name, workloads[i].name) == 0) {
            return &workloads[i];
        }
    }
    return NULL;
}

bool workload_exists(const char *name) {
    return find_workload(name) != NULL;
}

const char *workload_names(void) {
    return "daily, volatility, wide or electricity";
}

/* A category, or a real that is roughly a standard normal. */
static float random_value(int32_t categories, int64_t counter) {
    uint32_t bits = hash_next(7, (uint32_t)counter);
    uint32_t bytes = (bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24);
    return categories ? (float)(bits % (uint32_t)categories) : ((float)bytes - 510) / 147.8f;
}

static void fill_randomly(float *values, float *labels, int32_t *origins, const Workload *b) {
    const ModelShape *s = &b->shape;
    int columns = source_columns(s);
    const Variables *groups[] = {&s->statics, &s->observed, &s->known};
    for (int g = 0, column = 0; g < COUNT_OF(groups); g++) {
        for (int v = 0; v < groups[g]->count; v++, column++) {
            for (int64_t i = column; i < b->source.rows * columns; i += columns) {
                values[i] = random_value(groups[g]->categories[v], i);
            }
        }
    }
    for (int64_t i = 0; i < b->source.windows * s->horizon; i++) {
        labels[i] = random_value(0, -i);
        labels[i] += copysignf(b->label_margin, labels[i]);
    }
    for (int32_t i = 0; i < b->source.windows; i++) {
        origins[i] = s->lookback + i;
    }
}

bool workload_is_long(const Workload *workload) {
    return workload->steps >= LEAST_LONG_STEPS;
}

void workload_fill(Workload *b) {
    int64_t span = b->shape.lookback + b->shape.horizon;
    int64_t rows = MAX(RANDOM_ROWS, 2 * span);
    int64_t windows = rows - span;
    float *values = g_new0(float, rows *source_columns(&b->shape));
    float *labels = g_new(float, windows * b->shape.horizon);
    int32_t *origins = g_new(int32_t, windows);
    b->source = (HostSource){.values = values, .labels = labels, .rows = rows, .windows = windows};
    b->origins = origins;
    fill_randomly(values, labels, origins, b);
}

void workload_empty(Workload *b) {
    g_free((void *)b->source.values);
    g_free((void *)b->source.labels);
    g_free((void *)b->origins);
}

Workload workload_named(const char *name) {
    const struct Named *w = find_workload(name);
    return (Workload){.name = name,
                      .shape = {w->hidden,
                                w->heads,
                                w->lookback,
                                w->horizon,
                                3,
                                {0.1f, 0.5f, 0.9f},
                                .statics = {1, {SYMBOLS}},
                                .observed = {w->observed, {0}},
                                .known = w->known},
                      .batch = w->batch,
                      .validated_windows = w->batch,
                      .dropout = 0.1f};
}

bool rig_open(Rig *rig, Ops *ops, const Workload *w, Error *error) {
    *rig =
        (Rig){network_create(&w->shape, error), .source = source_share(ops, &w->shape, &w->source)};
    rig->origins =
        ops_share(ops, tensor_wrap((int32_t *)w->origins, DTYPE_I32, SHAPE(w->source.windows)));
    TrainerOptions options = {.batch = w->batch,
                              .source = rig->source.views,
                              .origins = rig->origins,
                              .dropout = w->dropout,
                              .forgetting = 0.02f,
                              .adam = {1e-3f, 1e-2f, 1, 0.99f, 100, INT32_MAX}};
    if (rig->network) {
        rig->trainer = trainer_create(ops, rig->network, &options, error);
    }
    if (rig->trainer) {
        rig_rewind(rig);
    }
    return rig->trainer != NULL;
}

static float *first_weights(const Network *network) {
    float *weights = g_new0(float, params_size(&network->params));
    network_initialise(weights, network, 1, false);
    return weights;
}

void rig_rewind(Rig *rig) {
    g_autofree float *weights = first_weights(rig->network);
    trainer_start(rig->trainer, weights, 1);
}

void rig_close(Rig *rig, Ops *ops) {
    trainer_destroy(rig->trainer);
    network_destroy(rig->network);
    ops_unshare(ops, &rig->origins);
    source_unshare(ops, &rig->source);
}

Predictor *workload_predictor(Ops *ops, const Network *network, Source source, int64_t windows,
                              Error *error) {
    PredictorOptions options = {.batch = predictor_batch(ops, network, windows), .source = source};
    Predictor *predictor = predictor_create(ops, network, &options, error);
    if (predictor) {
        g_autofree float *weights = first_weights(network);
        predictor_load(predictor, weights);
    }
    return predictor;
}
