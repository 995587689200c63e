/* A digest tells whether rows have changed. It is a sum of their hashes, so those of two runs of
 * rows add up to that of both. */
#pragma once

#include "data/read/bars.h"

/* Of each series' rows after `from` and up to `through`, and of the `back` rows before those. */
uint64_t digest_rows(const Bars *bars, Time from, Time through, int64_t back);

/* The same of the shared series. */
uint64_t digest_shared(const Bars *bars, Time from, Time through, int64_t back);

/* Of all the events up to `through`. */
uint64_t digest_events(const Bars *bars, Time through);
