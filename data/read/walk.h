/* Steps through a table's index from symbol to symbol. */
#pragma once

#include "data/read/reader.h"

typedef struct SymbolWalk {
    sqlite3_stmt *first, *next;
    sqlite3_stmt *rows; /* of the symbol in hand, from the latest back */
    sqlite3_value *symbol;
} SymbolWalk;

/* Whether the table has an index by symbol and time, which a walk needs. */
bool walk_is_quick(bool *indexed, const Reader *reader, Error *error);

/* Over the rows before `until`. Close it whether or not it opens. */
bool walk_open(SymbolWalk *walk, const Reader *reader, Time until, Error *error);
void walk_close(SymbolWalk *walk);

/* The next symbol's name, or NULL. `*ok` is as for sql_next(). */
const char *walk_next(SymbolWalk *walk, bool *ok, Error *error);
