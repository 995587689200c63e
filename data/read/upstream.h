/* The tables that a query or view reads, and stand-ins for them that hide or alter later rows. */
#pragma once

#include "data/read/table.h"

typedef struct Upstream {
    sqlite3 *db;
    GPtrArray *timed; /* the tables that have a column of times */
    GPtrArray *views; /* their names */
    bool aggregates;  /* it calls an aggregate or a window function */
    bool is_random;
} Upstream;

typedef enum LaterRows { LATER_ROWS_HIDDEN, LATER_ROWS_ALTERED } LaterRows;

/* Free it whether or not this succeeds. */
bool upstream_find(Upstream *upstream, const SourceTable *table, const Job *job, Error *error);
void upstream_free(Upstream *upstream);

/* Puts a temporary view in the place of each table that has times, in which the rows from `cut` on
 * are hidden, or have other real numbers. The views last until the connection rolls them back.
 * `*from`, for g_free(), is what follows FROM to read through them; or NULL, with nothing changed,
 * if the query does not work on views. */
bool upstream_cut(char **from, const Upstream *upstream, const SourceTable *table, Time cut,
                  LaterRows later, Error *error);
