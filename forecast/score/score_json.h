/* A score as the report gives it. */
#pragma once

#include "forecast/score/score.h"

typedef struct Verdict {
    Outcome outcome;
    char text[200];
} Verdict;

/* Every figure, with "verdict" in words and "outcome" as "better", "same" or "worse". */
json_t *score_describe(Verdict *verdict, const Score *score, Error *error);
