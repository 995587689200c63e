/* Models of one target, each against the first, on the same dates. */
#pragma once

#include "forecast/model.h"
#include "ops/ops.h"

typedef enum ComparedDates {
    COMPARE_ON_TEST,       /* those after all that any model was trained or chosen on */
    COMPARE_ON_VALIDATION, /* those that are validation dates for every model; no later bar is read
                            */
} ComparedDates;

extern const char *const compared_dates_names[]; /* ends with NULL */

typedef struct CompareRequest {
    ComparedDates on;
    Time from, to; /* these narrow the dates */
} CompareRequest;

/* docs/openapi.json describes the result, as Comparison. */
json_t *compare(Ops *ops, const Model *models, int count, CompareRequest request, Error *error);
