#include "model/params.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/macros.h"
#include "ops/formulas.h"
#include <glib.h>

enum { PARAM_ALIGNMENT = 16 };

Name name_of(const char *format, ...) {
    Name name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    return name;
}

static int64_t size_of(Param param) {
    return MAX(param.rows, 1) * param.columns;
}

Param params_reserve(Params *params, Region region, int64_t rows, int64_t columns) {
    Param param = {region, params->sizes[region], rows, columns};
    params->sizes[region] += ROUND_UP(size_of(param), PARAM_ALIGNMENT);
    return param;
}

void params_name(Params *params, Name name, Param param, Start start) {
    if (params->count == params->capacity) {
        params->capacity = 2 * params->capacity + 64;
        params->weights = g_renew(Weight, params->weights, params->capacity);
    }
    params->weights[params->count++] = (Weight){name, param, start};
}

Param params_add(Params *params, Name name, Region region, int64_t rows, int64_t columns,
                 Start start) {
    Param param = params_reserve(params, region, rows, columns);
    params_name(params, name, param, start);
    return param;
}

void params_free(Params *params) {
    g_free(params->weights);
    *params = (Params){0};
}

int64_t params_size(const Params *params) {
    return params->sizes[REGION_TABLES] + params->sizes[REGION_SHARDS];
}

int64_t params_count(const Params *params) {
    int64_t count = 0;
    for (int64_t i = 0; i < params->count; i++) {
        count += size_of(params->weights[i].param);
    }
    return count;
}

Tensor param_view(Param param, Tensor region) {
    if (param.columns == 0) {
        return TENSOR_NONE;
    }
    Tensor view = tensor_narrow(region, 0, param.offset, size_of(param));
    return param.rows ? tensor_reshape(view, SHAPE(param.rows, param.columns)) : view;
}

Tensor params_view(const Params *params, Param param, Tensor flat) {
    for (int region = 0; region < (int)param.region; region++) {
        param.offset += params->sizes[region];
    }
    return param_view(param, flat);
}

/* Strictly between 0 and 1. */
static double uniform(uint32_t key, int64_t counter) {
    return (hash_next(key, (uint32_t)counter) + 0.5) / 4294967296.0;
}

static float draw(Start start, uint32_t key, int64_t index) {
    if (start.distribution == START_CONSTANT) {
        return start.scale;
    }
    double first = uniform(key, 2 * index);
    if (start.distribution == START_UNIFORM) {
        return (float)(2 * first - 1) * start.scale;
    }
    double angle = 2 * M_PI * uniform(key, 2 * index + 1);
    return (float)(sqrt(-2 * log(first)) * cos(angle)) * start.scale;
}

void params_initialise(float *flat, const Params *params, uint32_t seed) {
    Tensor whole = tensor_wrap(flat, DTYPE_F32, SHAPE(params_size(params)));
    for (const Weight *w = params->weights; w < params->weights + params->count; w++) {
        uint32_t key = hash_next(seed, 3);
        for (const char *letter = w->name.text; *letter; letter++) {
            key = hash_next(key, (uint8_t)*letter);
        }
        float *values = tensor_data(params_view(params, w->param, whole));
        for (int64_t i = 0; i < size_of(w->param); i++) {
            values[i] = draw(w->start, key, i);
        }
    }
}
