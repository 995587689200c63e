/* One try at a command under "auto". Each try after a failure of the GPU asks less of it. */
#pragma once

#include "ops/ops.h"

/* Each rung also gives up what those above it did. */
typedef enum Rung { RUNG_FULL, RUNG_NO_GRAPH, RUNG_STANDARD_LSTM, RUNG_FP32, RUNG_CPU } Rung;

/* How far the GPU has come, which says what a failure means. */
typedef enum Stage {
    STAGE_UNUSED,   /* there is none, or no longer: a failure is not its fault */
    STAGE_OPENING,  /* nothing that a rung changes has been used yet */
    STAGE_OPEN,     /* a failure is its fault only if it says so itself */
    STAGE_TRIAL,    /* a lower rung may do better */
    STAGE_TRAINING, /* it passed its trial, so no lower rung could be shown to be safer */
} Stage;

/* It lies in memory that the trying process shares with the one that waits for it. */
typedef struct Attempt {
    Rung rung;
    Stage stage;
    bool has_begun;      /* a run's folder holds no checkpoints but this command's */
    uint64_t key;        /* of the card and the job, once both are known: see card_record.h; or 0 */
    char fallback[1024]; /* what was given up and why, or empty */
} Attempt;
