/* Opening tftd.db. docs/formats.md describes it, and sql/schema_*.sql define it. */
#pragma once

#include "base/sql.h"

/* Opens the one connection that writes, and creates the tables or migrates older ones. A database
 * that is newer, or not ours, or that a stray log would damage, is left untouched. Close `*db`
 * whether or not this succeeds. */
bool database_open(sqlite3 **db, const char *path, Error *error);
