/* Writing sheets to the table `bars`, inside the caller's transaction. A value that this import
 * wrote is a duplicate when it comes again, from whichever table; one from before is revised. */
#pragma once

#include "data/import/basis.h"
#include "data/import/sheet.h"

enum { MAX_BATCH = 32 };

/* A value is a number, a text or missing; a missing one leaves what the table has. */
typedef struct SheetBar {
    const char *symbol;
    BarTime time;
    const Cell *values; /* for each of the sheet's fields */
    int64_t line;
} SheetBar;

typedef struct Store {
    sqlite3 *db;
    GHashTable *series; /* by symbol */
    GHashTable *bits;   /* by field: its bit, in the record of what was written */

    /* For the sheet at hand. */
    Sheet *sheet;
    sqlite3_stmt *insert, *batch, *update, *peek, *note, *recall;
    GPtrArray *touched; /* its series */
    uint64_t field_bits[MAX_FIELDS];
    int basis_fields[BASIS_FIELDS];
    int batch_size, waiting; /* bars in the batch */
    TimeText times[MAX_BATCH];
    int64_t added, revised, unchanged;

    /* The bar that was refused as a duplicate; and the other table that had its symbol, or NULL. */
    SheetBar clash;
    const char *rival;
} Store;

/* Close the store, and end a sheet, whether or not these succeed. */
bool store_open(Store *store, sqlite3 *db, Error *error);
bool store_begin(Store *store, Sheet *sheet, Error *error);

bool store_bar(Store *store, const SheetBar *bar, Error *error);

/* Settles each symbol's basis, and adds the counts and any warnings to `report`. */
bool store_settle(json_t *report, Store *store, Error *error);

void store_end(Store *store);
void store_close(Store *store);
