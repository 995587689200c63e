/* Whether the model beat its rivals, and that in words. */
#pragma once

#include "forecast/score/score.h"
#include "forecast/score/statistics.h"
#include "forecast/serving.h"

/* The model against one rival: Diebold and Mariano's (1995) test on each date's mean loss. */
typedef struct Contest {
    double skill; /* the share of the rival's loss that the model saves */
    MeanTest test;
    Outcome outcome;
} Contest;

Contest contest_with(const Score *score, int rival);

double tally_skill(const Tally *tally, int rival);

/* How many of the following origins have steps in common with one. */
int64_t score_overlap(const Score *score);

/* The rival with the least loss. */
int score_best_rival(const Score *score);

/* The text leads with the best rival. The outcome is against the baseline, which is what would be
 * served in the model's place. */
typedef struct Verdict {
    Outcome outcome;
    char text[200];
} Verdict;

Verdict verdict_of(const Score *score);
