/* A network with something to train on, for timing and for comparing devices. */
#pragma once

#include "forecast/source.h"
#include "model/predictor.h"
#include "model/trainer.h"

typedef struct Workload {
    const char *name;
    ModelShape shape;
    int64_t batch;
    int64_t steps;             /* of the whole run; 0 if it is not one */
    int64_t validated_windows; /* forecast at a time */
    float dropout;
    float label_margin; /* random labels lie at least this far from zero */
    HostSource source;
    const int32_t *origins; /* of the source's windows */
} Workload;

/* Those of docs/performance.md, as yet without data. */
bool workload_exists(const char *name);
Workload workload_named(const char *name);
const char *workload_names(void);

/* Whether the run is long enough to repay the steps that timing a GPU's variants takes. */
bool workload_is_long(const Workload *workload);

/* Gives it random data. */
void workload_fill(Workload *workload);
void workload_empty(Workload *workload);

/* A workload's trainer at step 0, with every weight random. Close it whether or not it opens. */
typedef struct Rig {
    Network *network;
    Trainer *trainer;
    SharedSource source;
    Tensor origins;
} Rig;

bool rig_open(Rig *rig, Ops *ops, const Workload *workload, Error *error);
void rig_rewind(Rig *rig); /* back to step 0 */
void rig_close(Rig *rig, Ops *ops);

/* A predictor with a rig's first weights, for so many windows at a time. */
Predictor *workload_predictor(Ops *ops, const Network *network, Source source, int64_t windows,
                              Error *error);
