#include "forecast/weights.h"

#include <string.h>

#include "ops/contiguous.h"

static Tensor view_of(const Network *network, int64_t index, const float *flat) {
    const Params *params = &network->params;
    Tensor whole = tensor_wrap((float *)flat, DTYPE_F32, SHAPE(params_size(params)));
    return params_view(params, params->weights[index].param, whole);
}

static Name full_name(const Network *network, int64_t index, const char *prefix) {
    return name_of("%s%s", prefix, network->params.weights[index].name.text);
}

void weights_add(TensorFile *file, const char *prefix, const Network *network, const float *flat) {
    for (int64_t i = 0; i < network->params.count; i++) {
        tensor_file_add(file, full_name(network, i, prefix).text, view_of(network, i, flat));
    }
}

static bool read_one(Ops *cpu, Tensor out, Tensor stored, const char *name, Error *error) {
    if (!shape_equal(tensor_shape(stored), tensor_shape(out)) || stored.type == DTYPE_I32) {
        return error_input(error, "the tensor %s is %s, but must be %s", name,
                           tensor_describe(stored).text, tensor_describe(out).text);
    }
    Contiguous floats = contiguous_f32(cpu, stored);
    bool ok = ops_download(cpu, out, floats.tensor, error);
    contiguous_release(cpu, &floats);
    const float *values = tensor_floats(&out);
    for (int64_t i = tensor_count(out) - 1; ok && i >= 0; i--) {
        ok = isfinite(values[i]) ||
             error_input(error, "the tensor %s holds a value that is not finite", name);
    }
    return ok;
}

bool weights_read_tensor(Tensor out, const TensorFile *file, const char *name, Error *error) {
    Ops *cpu = ops_open(&(OpsOptions){.threads = 1}, error);
    bool ok = cpu && read_one(cpu, out, tensor_file_find(file, name), name, error);
    ops_close(cpu);
    return ok;
}

bool weights_read(float *flat, const TensorFile *file, const char *prefix, const Network *network,
                  Error *error) {
    Ops *cpu = ops_open(&(OpsOptions){.threads = 1}, error);
    bool ok = cpu != NULL;
    for (int64_t i = 0; ok && i < network->params.count; i++) {
        Name name = full_name(network, i, prefix);
        ok = read_one(cpu, view_of(network, i, flat), tensor_file_find(file, name.text), name.text,
                      error);
    }
    ops_close(cpu);
    return ok;
}

void weights_inherit(float *flat, const Network *network, const float *from,
                     const Network *parent) {
    for (int64_t i = 0; i < network->params.count; i++) {
        Tensor old = view_of(parent, i, from);
        Tensor now = view_of(network, i, flat);
        size_t row = (size_t)old.shape[old.rank - 1] * sizeof(float);
        memcpy(tensor_data(now), tensor_data(old), (size_t)tensor_count(old) * sizeof(float));
        for (int64_t r = old.shape[0]; r < now.shape[0]; r++) {
            memcpy(tensor_data(tensor_select(now, 0, r)), tensor_data(old), row);
        }
    }
}
