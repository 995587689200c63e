/* The Temporal Fusion Transformer (Lim, Arik, Loeff and Pfister, arXiv:1912.09363, section 4):
 * its blocks, and one shard of windows through them. */
#pragma once

#include "model/attention.h"
#include "model/enrichment.h"
#include "model/lstm.h"
#include "model/selection.h"
#include "model/shape.h"

/* The three groups of inputs that are selected from. The past is the observed and the known. */
typedef enum Group { GROUP_STATIC, GROUP_PAST, GROUP_FUTURE, GROUP_COUNT } Group;

typedef enum Context {
    CONTEXT_SELECTION,
    CONTEXT_ENRICHMENT,
    CONTEXT_HIDDEN,
    CONTEXT_CELL,
    CONTEXT_COUNT
} Context;

enum { ENCODER, DECODER, LSTM_COUNT };

/* A description only: it holds no values. */
typedef struct Network {
    ModelShape shape;
    Params params;
    Param embeddings[GROUP_COUNT][MAX_VARIABLES]; /* the past and the future share the known */
    Selection selections[GROUP_COUNT];
    Grn contexts[CONTEXT_COUNT];
    Lstm lstms[LSTM_COUNT];
    Enrichment enrichment;
    Attention attention;
    Gate after_attention, after_feedforward;
    Grn feedforward;
    Linear head;
    uint32_t attention_site;
    Param loss; /* of no value: shards add their loss to its gradient, to be summed with the rest */
} Network;

typedef struct NetworkState {
    SelectionState selections[GROUP_COUNT];
    GrnState contexts[CONTEXT_COUNT];
    LstmArgs lstms[LSTM_COUNT];
    EnrichmentState enrichment;
    AttentionState attention;
    GateArgs after_attention, after_feedforward;
    GrnState feedforward;
} NetworkState;

Network *network_create(const ModelShape *shape, Error *error);
void network_destroy(Network *network);

int64_t network_steps(const Network *network, Group group);

/* Random first weights. With `zero_head` the network's first output is zero everywhere. */
void network_initialise(float *weights, const Network *network, uint32_t seed, bool zero_head);

/* Makes the flat weights give that share of their output. */
void network_scale_output(float *weights, const Network *network, float share);

/* Whether their output is zero whatever the input. */
bool network_is_silent(const float *weights, const Network *network);

/* From each group's values, [variables, steps * windows], to [horizon * windows, quantiles]. In a
 * sliding pass the past has each bar once: [variables, lookback + windows - 1]. */
Tensor network_forward(Pass *pass, NetworkState *state, const Network *network,
                       const Tensor values[GROUP_COUNT], const Tensor packed[LSTM_COUNT]);

void network_backward(Pass *pass, const NetworkState *state, const Network *network,
                      Tensor d_prediction);
