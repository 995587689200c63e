/* Which symbols a job forecasts. */
#pragma once

#include "config/job.h"

/* Those that match data.symbols and not data.exclude. A series that is an input is left out, unless
 * data.symbols has its very name. */
bool choice_takes(const Job *job, const char *symbol);

/* Whether a symbol matches one of a list of GLOB patterns, or is one of them. */
bool choice_matches(const json_t *patterns, const char *symbol);

bool choice_is_in_basket(const Job *job, const char *symbol);

/* Whether it is taken, or is a member of a basket. */
bool choice_reads(const Job *job, const char *symbol);
