#include "forecast/diagnose/workload.h"

#include <string.h>

#include "base/macros.h"
#include "base/memory.h"

enum { SYMBOLS = 31, RANDOM_ROWS = 1 << 15 };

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
            for (int64_t i = column; i < (int64_t)RANDOM_ROWS * columns; i += columns) {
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

bool workload_fill(Workload *b, Error *error) {
    float *values = NULL;
    float *labels = NULL;
    int32_t *origins = NULL;
    int64_t windows = RANDOM_ROWS - b->shape.lookback - b->shape.horizon;
    bool ok = MEMORY_NEW(values, (int64_t)RANDOM_ROWS * source_columns(&b->shape), error) &&
              MEMORY_NEW(labels, windows * b->shape.horizon, error) &&
              MEMORY_NEW(origins, windows, error);
    b->source =
        (HostSource){.values = values, .labels = labels, .rows = RANDOM_ROWS, .windows = windows};
    b->origins = origins;
    if (ok) {
        fill_randomly(values, labels, origins, b);
    }
    return ok;
}

void workload_empty(Workload *b) {
    free((void *)b->source.values);
    free((void *)b->source.labels);
    free((void *)b->origins);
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
    return rig->trainer && rig_rewind(rig, error);
}

bool rig_rewind(Rig *rig, Error *error) {
    float *weights = NULL;
    if (!MEMORY_NEW(weights, params_size(&rig->network->params), error)) {
        return false;
    }
    network_initialise(weights, rig->network, 1, false);
    trainer_start(rig->trainer, weights, 1);
    free(weights);
    return true;
}

void rig_close(Rig *rig, Ops *ops) {
    trainer_destroy(rig->trainer);
    network_destroy(rig->network);
    ops_unshare(ops, &rig->origins);
    source_unshare(ops, &rig->source);
}
