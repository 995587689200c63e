/* The sheets of an .xlsx file as tables. A cell gives its stored value, and a date's format makes
 * that a date. */
#pragma once

#include "data/import/unpacked.h"

/* Does nothing to an archive that is no workbook. See data/import/packing.h for the allowance. */
bool workbook_each(bool *is_workbook, FILE *archive, int64_t *allowance, TableVisitor *visit,
                   void *context, Error *error);
