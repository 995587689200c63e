#include "data/columns/columns.h"

#define ROW(name) &column_##name,

const Column *const all_columns[] = {COLUMNS(ROW) NULL};
