/* Refusing a query or view that looks ahead, by experiment. The bars are read again with the later
 * rows of its tables hidden, and every bar whose period had ended must be as it was. Known columns
 * are exempt, and so are prices that change by one factor, as an adjustment for splits makes them.
 */
#pragma once

#include "data/read/bars.h"
#include "data/read/table.h"

/* Tries every symbol of `bars`, which were read from `table`, at several times. */
bool look_ahead_check(const Bars *bars, const SourceTable *table, const Job *job, Error *error);

/* Tries one symbol, so that a forecast which reads little stays quick. */
bool look_ahead_check_briefly(const Bars *bars, const SourceTable *table, const Job *job,
                              Error *error);

/* The same for a series that is an input of `bars`. */
bool look_ahead_check_shared(const Bars *bars, const SharedSeries *shared, const SourceTable *table,
                             const Job *job, Error *error);
