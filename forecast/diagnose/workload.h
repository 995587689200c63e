/* A network with something to train on, for timing and for comparing devices. */
#pragma once

#include "forecast/source.h"
#include "model/trainer.h"

typedef struct Workload {
    const char *name;
    ModelShape shape;
    int64_t batch;
    float dropout;
    float label_margin; /* random labels lie at least this far from zero */
    HostSource source;
    const int32_t *origins; /* of the source's windows */
} Workload;

/* Those of docs/performance.md, as yet without data. */
bool workload_exists(const char *name);
Workload workload_named(const char *name);
const char *workload_names(void);

/* Gives it random data, to be emptied whether or not this succeeds. */
bool workload_fill(Workload *workload, Error *error);
void workload_empty(Workload *workload);

/* A workload's trainer at step 0, with every weight random. Close it whether or not it opens. */
typedef struct Rig {
    Network *network;
    Trainer *trainer;
    SharedSource source;
    Tensor origins;
} Rig;

bool rig_open(Rig *rig, Ops *ops, const Workload *workload, Error *error);
bool rig_rewind(Rig *rig, Error *error); /* back to step 0 */
void rig_close(Rig *rig, Ops *ops);
