/* From what a job says, and leaves unsaid, to the columns to read and the features to make.
 * `resolved` starts as a copy of the given job, and ends as one that leaves nothing unsaid. */
#pragma once

#include "data/fit.h"
#include "data/read/bars.h"
#include "data/read/table.h"

/* Before reading: the defaults that depend on the table's columns, and the features, of which those
 * that the job leaves to the defaults are provisional. */
bool resolve_columns(Job *resolved, Fit *fit, const SourceTable *table, Error *error);

/* Checks that the table has every column that the job and the features need, and asks for them.
 * The target is columns 0 and 1: a price and its adjusted price, or a high and a low. */
bool resolve_reading(Bars *bars, const Fit *fit, const Job *job, const SourceTable *table,
                     Error *error);

/* Once the bars and the fit's interval are there: drops defaults that do not suit the data, and
 * gives each feature its type. */
bool resolve_features(Job *resolved, Fit *fit, const Bars *bars, Error *error);
