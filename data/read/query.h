/* Looking into a job's data.query. */
#pragma once

#include "data/read/table.h"

/* Sets the table's `aggregates`. If the query has any, it is made to read no row after `as_of`; or,
 * where that cannot be done, a warning says so. Another warns of a name that is taken for a text.
 */
bool query_confine(SourceTable *table, const Job *job, Time as_of, Error *error);
