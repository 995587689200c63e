/* Writing one sheet's bars to the table `bars`, inside the caller's transaction. */
#pragma once

#include "base/sql.h"
#include "data/import/basis.h"
#include "data/import/sheet.h"

/* A field is a number, or else text, or else missing. */
typedef struct Value {
    double number;
    const char *text;
} Value;

typedef struct StoredSymbol {
    bool with_clock;
    Time first, last; /* in this sheet */
    Basis basis;
} StoredSymbol;

typedef struct Store {
    sqlite3 *db;
    Sheet *sheet;
    sqlite3_stmt *insert, *update, *peek, *note, *recall;
    int basis_fields[BASIS_FIELDS]; /* among the sheet's, or NO_COLUMN */
    Names symbols;
    StoredSymbol *states;
    int64_t state_capacity;
    int64_t added, revised, unchanged;
    Time first, last;
} Store;

/* Makes the table and any columns that it lacks. Close the store whether or not this succeeds. */
bool store_open(Store *store, sqlite3 *db, Sheet *sheet, Error *error);

/* A missing value leaves what the table has. */
bool store_bar(Store *store, const char *symbol, BarTime time, const Value *values, int64_t line,
               Error *error);

/* Adds the counts and any warnings to `report`. */
bool store_describe(json_t **report, Store *store, Error *error);
void store_close(Store *store);
