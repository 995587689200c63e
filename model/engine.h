/* A batch through the network, on any device, in three phases: prepare makes the tables and packs
 * the weights; shards take ranges of windows forward, and in training backward; finish sums the
 * workers' gradients in a fixed order, and then the ranks', and takes them back through the tables.
 * All memory is sized and taken in engine_create(). */
#pragma once

#include "model/network.h"

/* Where windows are gathered from: [rows, variables] views on the device. A window's origin is
 * the row of its last past step; its future is the rows after its future origin. */
typedef struct Source {
    Tensor groups[GROUP_COUNT];
    Tensor labels; /* [windows, horizon], NaN where there is none; training only */
} Source;

typedef struct EngineOptions {
    int64_t batch;
    Source source;
    Tensor weights;      /* flat, on the device; borrowed */
    const float *anchor; /* [horizon, quantiles], added to the network's output; NULL for zeros */
    bool training;
    Tensor clock;      /* training only */
    float dropout;     /* of activations */
    float forgetting;  /* of categories, so that the row for an unknown one is trained too */
    bool predictions;  /* keep them */
    bool explanations; /* keep the attention and the selection weights */
} EngineOptions;

/* Window-major, and none unless asked for. A selection of one variable has no weights. */
typedef struct Outputs {
    Tensor prediction;              /* [batch, horizon, quantiles] */
    Tensor attention;               /* [batch, horizon, lookback + horizon] */
    Tensor selections[GROUP_COUNT]; /* [batch, steps, variables] */
} Outputs;

typedef struct Worker Worker;
typedef struct TableTask TableTask;

typedef struct Engine {
    Ops *ops;
    const Network *network;
    EngineOptions options;
    Tensor origins,
        future_origins;  /* I32 [batch], for the caller to fill; one tensor in training */
    Tensor places;       /* the same, in training: of the windows among the labels */
    const bool *follows; /* [batch] on the host, or NULL: see WindowList */
    int64_t filled;      /* if not 0, shards past so many windows are left out */
    Tensor gradient;     /* all regions, after engine_finish() */
    Outputs outputs;

    Tensor derived, packed[LSTM_COUNT];
    Tensor knots, anchor, quantiles, labels, label_count;
    Worker *workers;
    TableTask *tables;
    int worker_count, table_count;
} Engine;

Engine *engine_create(Ops *ops, const Network *network, const EngineOptions *options, Error *error);
void engine_destroy(Engine *engine);

void engine_prepare(Engine *engine);
void engine_shards(Engine *engine);
void engine_finish(Engine *engine);

/* [1]: the batch's mean pinball loss, after engine_finish(). */
Tensor engine_loss(const Engine *engine);

/* Part `index` of `count` nearly equal, aligned parts of a vector. It may be empty. */
Tensor vector_part(Tensor vector, int index, int count);
