#pragma once

#include "forecast/paths/paths.h"
#include "forecast/rows.h"

/* A DrawSink, of which `rows` are Rows: by path, from 1, then by symbol and step. */
bool paths_output_add(void *rows, const Draw *draw, Error *error);
