/* The table of parameters: where each lies in one flat vector, its name, and how it starts. */
#pragma once

#include "base/error.h"
#include "ops/tensor.h"

/* The weights are the first two regions, end to end; a gradient is all three. */
typedef enum Region {
    REGION_TABLES,  /* weights that only the making of tables reads, once a step */
    REGION_SHARDS,  /* weights that every shard reads */
    REGION_DERIVED, /* the tables and folds made from the first region, which shards read too */
    REGION_COUNT
} Region;

typedef struct Param {
    Region region;
    int64_t offset;
    int64_t rows, columns; /* no rows is a vector; no columns is a parameter that is left out */
} Param;

typedef enum Distribution { START_CONSTANT, START_UNIFORM, START_NORMAL } Distribution;

typedef struct Start {
    Distribution distribution;
    float scale;
} Start;

typedef struct Name {
    char text[64];
} Name;

typedef struct Weight {
    Name name;
    Param param;
    Start start;
} Weight;

/* Start from {0}. */
typedef struct Params {
    Weight *weights;
    int64_t count, capacity;
    int64_t sizes[REGION_COUNT];
    uint32_t dropout_sites;
} Params;

Name name_of(const char *format, ...) PRINTF_LIKE(1, 2);

/* Room with no name, which is never saved. */
Param params_reserve(Params *params, Region region, int64_t rows, int64_t columns);
void params_name(Params *params, Name name, Param param, Start start);
Param params_add(Params *params, Name name, Region region, int64_t rows, int64_t columns,
                 Start start);
void params_free(Params *params);

/* The length of the flat vector, and how much of it is not padding. */
int64_t params_size(const Params *params);
int64_t params_count(const Params *params);

/* A parameter's view of its region, and of the whole flat vector. */
Tensor param_view(Param param, Tensor region);
Tensor params_view(const Params *params, Param param, Tensor flat);

/* A weight's first values depend only on the seed and its name. */
void params_initialise(float *flat, const Params *params, uint32_t seed);
