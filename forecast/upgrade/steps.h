/* Each step edits a file's metadata from its own format to the next. */
#pragma once

#include <jansson.h>

void upgrade_format1(json_t *metadata);
void upgrade_format2(json_t *metadata);
