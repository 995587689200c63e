/* The steps that loading a dataset to train on shares with recalling one to forecast from. */
#pragma once

#include "data/dataset.h"
#include "data/read/table.h"

/* Copies the job into the dataset, and opens its table. Close that whether or not this succeeds,
 * passing whether all has gone well. */
bool loading_open(Dataset *dataset, SourceTable *table, const Job *job, Time as_of, Error *error);
bool loading_close(SourceTable *table, bool ok, Error *error);

/* Asks for the columns that the fit's features need. */
bool loading_plan(Dataset *dataset, const Fit *fit, const SourceTable *table, Error *error);

/* Makes the job's bars of those that were read: resamples them, and adds its baskets. */
bool loading_build(Dataset *dataset, Time as_of, Error *error);

/* Sets unfinished bars aside, and finds the newest. */
bool loading_finish(Dataset *dataset, const Fit *fit, Time as_of, Error *error);

/* `stride` is that of data/spread.h. */
bool loading_lay_out(Dataset *dataset, const Fit *fit, int stride, Error *error);
