/* Published rows, for a terminal or as CSV. */
#pragma once

#include "daemon/client/views.h"

View view_forecast, view_risk, view_book, view_scores;

/* The columns end with NULL. */
void view_csv_heading(const char *const *columns);
void view_csv_rows(const json_t *rows, const char *const *columns);
