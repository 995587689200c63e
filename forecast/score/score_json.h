/* A score as the report gives it. */
#pragma once

#include "forecast/score/verdict.h"

/* Every figure, with "verdict" in words and "outcome" as "better", "same" or "worse". */
json_t *score_describe(Verdict *verdict, const Score *score);
