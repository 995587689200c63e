/* Each of these adds the tables of one kind of file to a spool. */
#pragma once

#include "base/encoding.h"
#include "data/import/table.h"
#include "data/import/zip.h"

enum { MAX_LINE_BYTES = 1 << 20, MAX_CELLS = 19999, MAX_JSON_BYTES = 256 << 20 };

/* CSV and its like. The decoder holds the first MAX_LINE_BYTES. */
bool delimited_read(Spool *spool, Decoder *decoder, Error *error);

/* Whether the text starts as JSON does. */
bool json_tables_fit(const char *text);
bool json_tables_read(Spool *spool, Decoder *decoder, Error *error);

/* Whether the file is an .xlsx workbook. */
bool workbook_fits(const Zip *zip);
bool workbook_read(Spool *spool, const Zip *zip, Error *error);
