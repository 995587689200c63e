#include "model/enrichment.h"

#include "base/macros.h"

Enrichment enrichment_create(Params *params, int64_t width) {
    Enrichment e;
    e.after_lstm =
        gate_create(params, name_of("after_lstm"), width, width, REGION_SHARDS, REGION_SHARDS);
    e.grn = grn_create(params, name_of("enrichment"), width, REGION_SHARDS);
    e.context =
        linear_create(params, name_of("enrichment.context"), width, width, REGION_SHARDS, NO_BIAS);
    e.site = params->dropout_sites++;
    return e;
}

/* The rows of x for the block that begins at the pass's first time. */
static Tensor block_of(const Pass *pass, const EnrichmentState *state, Tensor x) {
    int64_t first = pass->first_time;
    return pass_steps(pass, x, first, MIN(state->block_steps, state->steps - first));
}

void enrichment_forward(Pass *pass, EnrichmentState *state, const Enrichment *e, Tensor recurrent,
                        Tensor selected, Tensor context) {
    int64_t rows = selected.shape[0];
    int64_t blocks = MIN(MAX_BLOCKS, CEIL_DIV(rows, ops_block_rows(pass->ops, selected.shape[1])));
    state->steps = rows / pass->windows;
    state->block_steps = CEIL_DIV(state->steps, MAX(blocks, 1));
    state->context = context;
    state->temporal = pass_take_like(pass, selected);
    state->enriched = pass_take_like(pass, selected);
    Tensor mapped = linear_forward(pass, &e->context, context, NULL);
    Pass block = *pass;
    for (int64_t i = 0; i * state->block_steps < state->steps; i++) {
        int64_t used = pass->arena->used;
        block.first_time = i * state->block_steps;
        Tensor x = block_of(&block, state, recurrent);
        if (pass->dropout > 0) { /* the LSTMs' backward pass needs x as it is */
            DropoutArgs drop = {pass_take_like(pass, x), x, pass_dropout(&block, e->site)};
            ops_dropout(pass->ops, &drop);
            x = drop.out;
        }
        x = gate_forward(&block, block_of(&block, state, state->temporal), &state->gates[i],
                         &e->after_lstm, x, block_of(&block, state, selected));
        grn_forward(&block, block_of(&block, state, state->enriched), &state->grns[i], &e->grn, x,
                    mapped);
        if (!pass->training) {
            pass_give_back(pass, used);
        }
    }
}

/* Adds `last`, which holds the final rows of the window, to those of them that lie in the block. */
static void add_overlap(Pass *block, Tensor d, const EnrichmentState *state, Tensor last) {
    int64_t windows = block->windows;
    int64_t begins = (state->steps - block->first_time) * windows - last.shape[0];
    int64_t first = MAX(begins, 0);
    int64_t rows = d.shape[0] - first;
    if (rows > 0) {
        ops_add(block->ops, &(AddArgs){tensor_narrow(d, 0, first, rows),
                                       tensor_narrow(last, 0, first - begins, rows)});
    }
}

void enrichment_backward(Pass *pass, const EnrichmentGradients *d, const EnrichmentState *state,
                         const Enrichment *e) {
    int64_t used = pass->arena->used;
    Tensor d_mapped = pass_take_zeros(pass, d->context);
    Pass block = *pass;
    for (int64_t i = CEIL_DIV(state->steps, state->block_steps) - 1; i >= 0; i--) {
        block.first_time = i * state->block_steps;
        Tensor d_x = block_of(&block, state, d->enriched);
        grn_backward(&block, d_x, d_mapped, &state->grns[i], &e->grn);
        add_overlap(&block, d_x, state, d->temporal);
        gate_backward(&block, d_x, block_of(&block, state, d->recurrent), &state->gates[i],
                      &e->after_lstm, &(Epilogue){.dropout = pass_dropout(&block, e->site)});
    }
    linear_backward_into(pass, d->context, &e->context, state->context, d_mapped);
    pass_give_back(pass, used);
}
