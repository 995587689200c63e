/* Every op, forward and backward, on random operands: the same on any device, for comparing them.
 */
#pragma once

#include "ops/ops.h"

enum { MAX_CASE_TENSORS = 32 };

typedef struct CaseSize {
    int64_t steps, windows, width;
} CaseSize;

/* The tensors that a trial made, in order. Start with the first two members set. */
typedef struct CaseRun {
    Ops *ops;
    CaseSize size;
    Tensor tensors[MAX_CASE_TENSORS];
    bool opaque[MAX_CASE_TENSORS]; /* its contents are the back end's own business */
    int count;
} CaseRun;

typedef struct OpCase {
    const char *name;
    void (*run)(CaseRun *trial);
    bool multiplies; /* so the precision matters */
} OpCase;

extern const OpCase op_cases[]; /* ends with {0} */

void op_cases_free(CaseRun *trial);
