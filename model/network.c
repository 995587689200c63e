#include "model/network.h"

#include "model/tables.h"
#include <glib.h>

static const char *const context_names[CONTEXT_COUNT] = {"selection", "enrichment", "hidden",
                                                         "cell"};

static void embed(Param *embeddings, Network *n, const char *group, const Variables *variables) {
    for (int i = 0; i < variables->count; i++) {
        embeddings[i] = embedding_create(&n->params, name_of("embed.%s.%d", group, i),
                                         variables->categories[i], n->shape.hidden);
    }
}

static void create_inputs(Network *n) {
    const ModelShape *shape = &n->shape;
    embed(n->embeddings[GROUP_STATIC], n, "static", &shape->statics);
    embed(n->embeddings[GROUP_PAST], n, "observed", &shape->observed);
    embed(n->embeddings[GROUP_FUTURE], n, "known", &shape->known);
    Variables past = shape->observed;
    for (int i = 0; i < shape->known.count; i++) {
        n->embeddings[GROUP_PAST][past.count] = n->embeddings[GROUP_FUTURE][i];
        past.categories[past.count++] = shape->known.categories[i];
    }
    selection_create(&n->selections[GROUP_STATIC], &n->params, name_of("select.static"),
                     &shape->statics, shape->hidden, false);
    selection_create(&n->selections[GROUP_PAST], &n->params, name_of("select.past"), &past,
                     shape->hidden, true);
    selection_create(&n->selections[GROUP_FUTURE], &n->params, name_of("select.future"),
                     &shape->known, shape->hidden, true);
}

static void create_body(Network *n) {
    const Region region = REGION_SHARDS;
    const int64_t d = n->shape.hidden;
    Params *params = &n->params;
    for (int i = 0; i < CONTEXT_COUNT; i++) {
        n->contexts[i] = grn_create(params, name_of("context.%s", context_names[i]), d, region);
    }
    n->lstms[ENCODER] = lstm_create(params, name_of("encoder"), d);
    n->lstms[DECODER] = lstm_create(params, name_of("decoder"), d);
    n->enrichment = enrichment_create(params, d);
    n->attention = attention_create(params, d, n->shape.heads);
    n->attention_site = params->dropout_sites++;
    n->after_attention = gate_create(params, name_of("after_attention"), d, d, region, region);
    n->feedforward = grn_create(params, name_of("feedforward"), d, region);
    n->after_feedforward = gate_create(params, name_of("after_feedforward"), d, d, region, region);
    n->head = linear_create(params, name_of("head"), d, n->shape.quantile_count, region, region);
    n->loss = params_reserve(params, REGION_DERIVED, 0, 1);
}

static bool check_shape(const ModelShape *s, Error *error) {
    if (s->hidden < 2 || s->heads < 1 || s->hidden % s->heads != 0) {
        return error_input(error, "a hidden size of %d cannot be shared out among %d heads",
                           s->hidden, s->heads);
    }
    if (s->lookback < 1 || s->horizon < 1 || s->quantile_count < 1 || s->statics.count < 1 ||
        s->observed.count < 1 || s->known.count < 1) {
        return error_input(error, "a network needs a lookback, a horizon, a quantile, and a "
                                  "static, an observed and a known input");
    }
    if (s->observed.count + s->known.count > MAX_VARIABLES) {
        return error_input(error, "there are %d observed and known inputs, and the limit is %d",
                           s->observed.count + s->known.count, MAX_VARIABLES);
    }
    return true;
}

Network *network_create(const ModelShape *shape, Error *error) {
    if (!check_shape(shape, error)) {
        return NULL;
    }
    Network *network = g_new0(Network, 1);
    network->shape = *shape;
    create_inputs(network);
    create_body(network);
    return network;
}

void network_destroy(Network *network) {
    if (network) {
        params_free(&network->params);
        g_free(network);
    }
}

int64_t network_steps(const Network *network, Group group) {
    const int64_t steps[GROUP_COUNT] = {1, network->shape.lookback, network->shape.horizon};
    return steps[group];
}

void network_scale_output(float *weights, const Network *network, float share) {
    const Params *params = &network->params;
    const Param head[] = {network->head.weight, network->head.bias};
    Tensor flat = tensor_wrap(weights, DTYPE_F32, SHAPE(params_size(params)));
    for (int i = 0; i < 2; i++) {
        Tensor view = params_view(params, head[i], flat);
        float *x = tensor_floats(&view);
        for (int64_t k = 0; k < tensor_count(view); k++) {
            x[k] = share == 0 ? 0 : share * x[k];
        }
    }
}

bool network_is_silent(const float *weights, const Network *network) {
    const Params *params = &network->params;
    const Param head[] = {network->head.weight, network->head.bias};
    Tensor flat = tensor_wrap((float *)weights, DTYPE_F32, SHAPE(params_size(params)));
    for (int i = 0; i < 2; i++) {
        Tensor view = params_view(params, head[i], flat);
        for (int64_t k = 0; k < tensor_count(view); k++) {
            if (tensor_floats(&view)[k] != 0) {
                return false;
            }
        }
    }
    return true;
}

void network_initialise(float *weights, const Network *network, uint32_t seed, bool zero_head) {
    params_initialise(weights, &network->params, seed);
    network_scale_output(weights, network, zero_head ? 0 : 1);
}

/* The lookback's rows of a whole window, for the encoder; or the horizon's, for the decoder. */
static Tensor part_of(const Pass *pass, const Network *n, Tensor x, int lstm) {
    return lstm == ENCODER ? pass_steps(pass, x, 0, n->shape.lookback)
                           : pass_steps(pass, x, n->shape.lookback, n->shape.horizon);
}

static void contexts_forward(Pass *pass, Tensor contexts[CONTEXT_COUNT], NetworkState *s,
                             const Network *n, Tensor values) {
    Tensor selected = pass_take(pass, pass->windows, n->shape.hidden);
    selection_forward(pass, selected, &s->selections[GROUP_STATIC], &n->selections[GROUP_STATIC],
                      values, TENSOR_NONE);
    ops_fork(pass->ops);
    for (int i = 0; i < CONTEXT_COUNT; i++) {
        ops_branch(pass->ops);
        contexts[i] = grn_forward(pass, pass_take_like(pass, selected), &s->contexts[i],
                                  &n->contexts[i], selected, TENSOR_NONE);
    }
    ops_join(pass->ops);
}

static void contexts_backward(Pass *pass, const Tensor d[CONTEXT_COUNT], const NetworkState *s,
                              const Network *n) {
    Pass branch = *pass;
    branch.forked = true;
    ops_fork(pass->ops);
    for (int i = 0; i < CONTEXT_COUNT; i++) {
        ops_branch(pass->ops);
        grn_backward(&branch, d[i], TENSOR_NONE, &s->contexts[i], &n->contexts[i]);
    }
    ops_join(pass->ops);
    for (int i = 1; i < CONTEXT_COUNT; i++) {
        ops_add(pass->ops, &(AddArgs){d[0], d[i]});
    }
    selection_backward(pass, d[0], TENSOR_NONE, &s->selections[GROUP_STATIC],
                       &n->selections[GROUP_STATIC]);
}

/* Attention and all that follows it, which is for the horizon only. */
static Tensor horizon_forward(Pass *pass, NetworkState *s, const Network *n) {
    const Epilogue drop = {.dropout = pass_dropout(pass, n->attention_site)};
    Tensor x = attention_forward(pass, &s->attention, &n->attention, s->enrichment.enriched,
                                 n->shape.horizon, &drop);
    x = gate_forward(pass, pass_take_like(pass, x), &s->after_attention, &n->after_attention, x,
                     s->attention.asking);
    x = grn_forward(pass, pass_take_like(pass, x), &s->feedforward, &n->feedforward, x,
                    TENSOR_NONE);
    x = gate_forward(pass, pass_take_like(pass, x), &s->after_feedforward, &n->after_feedforward, x,
                     part_of(pass, n, s->enrichment.temporal, DECODER));
    return linear_forward(pass, &n->head, x, NULL);
}

static void horizon_backward(Pass *pass, EnrichmentGradients *d, const NetworkState *s,
                             const Network *n, Tensor d_prediction) {
    const Epilogue undrop = {.dropout = pass_dropout(pass, n->attention_site)};
    Tensor last = s->after_feedforward.out;
    Tensor d_x = pass_take_like(pass, last);
    Tensor d_attended = pass_take_like(pass, last);
    d->temporal = pass_take_like(pass, last);
    linear_bias_backward(pass, &n->head, d_prediction);
    linear_backward(pass, d->temporal, &n->head, last, d_prediction, NULL);
    gate_backward(pass, d->temporal, d_x, &s->after_feedforward, &n->after_feedforward, NULL);
    grn_backward(pass, d_x, TENSOR_NONE, &s->feedforward, &n->feedforward);
    gate_backward(pass, d_x, d_attended, &s->after_attention, &n->after_attention, &undrop);
    d->enriched = pass_take_like(pass, s->enrichment.enriched);
    attention_backward(pass, d->enriched, &s->attention, &n->attention, d_attended);
    ops_add(pass->ops, &(AddArgs){part_of(pass, n, d->enriched, DECODER), d_x});
}

/* A bar's selection depends on nothing else of its window but the static context, so it is made
 * once for all the windows that hold the bar. Each row is computed just as it would be in its
 * window. */
static void select_sliding(Pass *pass, Tensor out, NetworkState *s, const Network *n, Tensor values,
                           Tensor context) {
    Pass one = *pass;
    one.windows = 1;
    Tensor bars = pass_take(pass, values.shape[1], n->shape.hidden);
    selection_forward(&one, bars, &s->selections[GROUP_PAST], &n->selections[GROUP_PAST], values,
                      tensor_narrow(context, 0, 0, 1));
    Tensor steps = tensor_slide(bars, pass->windows);
    ops_copy(pass->ops, &(CopyArgs){.out = tensor_reshape(out, tensor_shape(steps)), .x = steps});
}

Tensor network_forward(Pass *pass, NetworkState *s, const Network *n,
                       const Tensor values[GROUP_COUNT], const Tensor packed[LSTM_COUNT]) {
    Tensor contexts[CONTEXT_COUNT];
    contexts_forward(pass, contexts, s, n, values[GROUP_STATIC]);

    int64_t rows = (n->shape.lookback + n->shape.horizon) * pass->windows;
    Tensor selected = pass_take(pass, rows, n->shape.hidden);
    Tensor recurrent = pass_take_like(pass, selected);
    LstmMemory memory = {contexts[CONTEXT_HIDDEN], contexts[CONTEXT_CELL]};
    for (int i = ENCODER; i <= DECODER; i++) {
        int group = GROUP_PAST + i;
        Tensor x = part_of(pass, n, selected, i);
        if (group == GROUP_PAST && pass->sliding) {
            select_sliding(pass, x, s, n, values[group], contexts[CONTEXT_SELECTION]);
        } else {
            selection_forward(pass, x, &s->selections[group], &n->selections[group], values[group],
                              contexts[CONTEXT_SELECTION]);
        }
        memory = lstm_forward(pass, part_of(pass, n, recurrent, i), &s->lstms[i], &n->lstms[i],
                              packed[i], x, memory);
    }
    enrichment_forward(pass, &s->enrichment, &n->enrichment, recurrent, selected,
                       contexts[CONTEXT_ENRICHMENT]);
    return horizon_forward(pass, s, n);
}

void network_backward(Pass *pass, const NetworkState *s, const Network *n, Tensor d_prediction) {
    Tensor d_contexts[CONTEXT_COUNT];
    ops_fork(pass->ops);
    for (int i = 0; i < CONTEXT_COUNT; i++) {
        ops_branch(pass->ops);
        d_contexts[i] = pass_take_zeros(pass, s->enrichment.context);
    }
    ops_join(pass->ops);
    EnrichmentGradients d = {.context = d_contexts[CONTEXT_ENRICHMENT]};
    horizon_backward(pass, &d, s, n, d_prediction);
    d.recurrent = s->enrichment.enriched; /* which attention has now finished with */
    enrichment_backward(pass, &d, &s->enrichment, &n->enrichment);

    LstmMemory d_memory = {d_contexts[CONTEXT_HIDDEN], d_contexts[CONTEXT_CELL]};
    for (int i = DECODER; i >= ENCODER; i--) {
        int group = GROUP_PAST + i;
        Tensor d_selected = part_of(pass, n, d.enriched, i);
        lstm_backward(pass, d_selected, d_memory, &s->lstms[i], &n->lstms[i],
                      part_of(pass, n, d.recurrent, i));
        selection_backward(pass, d_selected, d_contexts[CONTEXT_SELECTION], &s->selections[group],
                           &n->selections[group]);
    }
    contexts_backward(pass, d_contexts, s, n);
}
