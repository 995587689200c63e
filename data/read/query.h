/* Looking into a job's data.query. */
#pragma once

#include "data/read/table.h"

/* A query that aggregates is made to read no row after `as_of`, so that a bar which it builds is as
 * unfinished as it was then; unless it has known columns, which need the later rows. Warns of a
 * name that is taken for a text. */
bool query_confine(SourceTable *table, const Job *job, Time as_of, Error *error);
