/* What a database's tables seem to hold, from their names and first rows. */
#pragma once

#include "base/sql.h"
#include "data/import/heading.h"

enum { MAX_SCHEMA_COLUMNS = 200 };

typedef struct SchemaColumn {
    char name[128];
    Sense sense;
    int numbers, texts, times; /* among the first rows */
    bool counts_up;            /* each is one more than the last */
    double last;
} SchemaColumn;

typedef struct Schema {
    char table[256];
    SchemaColumn columns[MAX_SCHEMA_COLUMNS];
    int count, rows;
    const SchemaColumn *time; /* or NULL */
} Schema;

bool schema_inspect(Schema *schema, sqlite3 *db, const char *table, Error *error);

/* The table `bars` if it has rows, and otherwise the longest that has times and numbers. */
bool schema_choose(Schema *schema, sqlite3 *db, Error *error);

/* The column with the best claim to the meaning that is not empty, or NULL. */
const SchemaColumn *schema_meaning(const Schema *schema, Meaning meaning);

/* The first column that is not empty and whose folded name fits one of the glob patterns, which
 * are separated by spaces; or NULL. */
const SchemaColumn *schema_named(const Schema *schema, const char *patterns);

bool schema_is_numeric(const Schema *schema, const SchemaColumn *column);

/* Whether it numbers rows or things, rather than measures something. */
bool schema_is_key(const SchemaColumn *column);
