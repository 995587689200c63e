/* A report's files. */
#pragma once

#include "base/json.h"

#define REPORT_MARK "@REPORT@"

/* Writes report.html, which is `page` with the report in place of REPORT_MARK, and then
 * report.json. */
bool report_write(const char *folder, const json_t *report, const char *page, Error *error);
