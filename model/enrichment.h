/* The gate after the LSTMs, and static enrichment (sections 4.5.1 and 4.5.2). Both work row by
 * row, so they take a block of time steps all the way through while it is in the cache. */
#pragma once

#include "model/grn.h"

enum { MAX_BLOCKS = 32 };

typedef struct Enrichment {
    Gate after_lstm;
    Grn grn;
    Linear context;
    uint32_t site;
} Enrichment;

typedef struct EnrichmentState {
    Tensor context;
    Tensor temporal, enriched; /* the outputs of the gate and of the GRN */
    int64_t steps, block_steps;
    GateArgs gates[MAX_BLOCKS];
    GrnState grns[MAX_BLOCKS];
} EnrichmentState;

Enrichment enrichment_create(Params *params, int64_t width);

/* `recurrent` is the LSTMs' output and `selected` their input. */
void enrichment_forward(Pass *pass, EnrichmentState *state, const Enrichment *enrichment,
                        Tensor recurrent, Tensor selected, Tensor context);

typedef struct EnrichmentGradients {
    Tensor enriched;  /* in; it becomes the gradient of `selected` */
    Tensor temporal;  /* in, for the last steps only */
    Tensor recurrent; /* out */
    Tensor context;   /* added to */
} EnrichmentGradients;

void enrichment_backward(Pass *pass, const EnrichmentGradients *d, const EnrichmentState *state,
                         const Enrichment *enrichment);
