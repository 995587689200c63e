/* The dashboard's files, compiled into the programs. */
#pragma once

#include "base/text.h"

typedef struct Asset {
    const char *path, *type, *text;
} Asset;

const Asset *assets_find(const char *path); /* or NULL */

/* report.html with its style and scripts inside it, and REPORT_MARK where its data goes. */
void assets_report_page(Text *page);
