/* The rows of an understood sheet, as bars, into the store. */
#pragma once

#include "data/import/store.h"

/* Adds what was understood and stored to the list `reports`. */
bool load_sheet(json_t *reports, Store *store, Sheet *sheet, Error *error);
