/* Times as tables hold them. */
#pragma once

#include "base/date.h"
#include "base/sql.h"

/* ISO 8601 text, a date as YYYYMMDD, a Julian day, or an epoch in any unit. */
bool time_from_sql(Time *time, sqlite3_value *value);

/* Binds `time` in the form of `example`, to the day for text: it then compares as a time would. */
void time_to_sql(sqlite3_stmt *statement, int parameter, Time time, sqlite3_value *example);

/* Whether SQL orders times of this form as time does. Epochs that are held as text it does not. */
bool time_compares(sqlite3_value *example);
