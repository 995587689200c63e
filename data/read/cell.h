/* One cell of a query's row, as data/read/bars.h keeps it. */
#pragma once

#include <sqlite3.h>

#include "data/read/bars.h"

/* Leaves `*cell` as it is for an empty one; in a target, such words as "none" are empty too. */
bool cell_read(double *cell, BarColumn *column, bool is_target, sqlite3_stmt *row, int index,
               Error *error);
