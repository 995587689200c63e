/* The GPUs' figures, from NVML, which needs no CUDA context. It is read off the loop. */
#pragma once

#include <uv.h>

#include "base/json.h"

typedef struct Gpus Gpus;

/* Reads once, and blocks for that. A machine without NVML just has no GPUs. */
Gpus *gpus_open(uv_loop_t *loop);

/* Starts another reading, if the last is a second old. */
void gpus_refresh(Gpus *gpus);

/* An object for each, without the figures that could not be read. */
json_t *gpus_list(const Gpus *gpus);
json_t *gpus_find(const Gpus *gpus, const char *bus_id);

/* Once the loop has ended. */
void gpus_close(Gpus *gpus);
