/* The regression's terms over a whole panel. */
#pragma once

#include "data/anchor/terms.h"

/* What the terms of all symbols share. */
typedef struct TermPlan {
    const Panel *panel;
    Market market; /* if its inputs go across symbols */
    int count;     /* of the terms that every step shares */
} TermPlan;

/* Called for each run of bars; its rows before `from` are only there as history. Runs of different
 * symbols may be visited at the same time. */
typedef void TermsVisitor(void *context, const Terms *terms, int64_t from);

/* Free it whether or not this succeeds. */
bool terms_plan(TermPlan *plan, const Panel *panel, Error *error);
void terms_free_plan(TermPlan *plan);

/* All bars before `until`. */
bool terms_visit(const TermPlan *plan, Time until, TermsVisitor *visit, void *context,
                 Error *error);
