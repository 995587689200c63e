/* Tables in JSON: lists of records or of candles, records by date, or columns, at any depth; or a
 * record on each line. */
#pragma once

#include "data/import/unpacked.h"

#define MAX_JSON_BYTES ((int64_t)256 << 20)

/* Whether the text starts as JSON does. */
bool json_tables_fit(FILE *text);

bool json_tables_each(const Unpacked *text, TableVisitor *visit, void *context, Error *error);
