/* From what a job says, and leaves unsaid, to the columns to read and the features to make. */
#pragma once

#include "data/fit.h"
#include "data/read/bars.h"
#include "data/read/table.h"

/* Writes into the job the defaults that depend on the table's columns. */
bool resolve_columns(Job *job, const SourceTable *table, Error *error);

/* Lists the features; those that the job leaves to the defaults are provisional. */
bool resolve_features(Fit *fit, const Job *job, const SourceTable *table, Error *error);

/* Checks that the table has every column that the job and the features need, and asks for them.
 * The target is columns 0 and 1: a price and its adjusted price, or a high and a low. */
bool resolve_reading(Bars *bars, Fit *fit, const Job *job, const SourceTable *table, Error *error);

/* Once the bars and the fit's interval are there: gives each feature its type, drops defaults that
 * do not suit the data, and writes the final lists into the job. */
bool resolve_settle(Fit *fit, Job *job, const Bars *bars, Error *error);
