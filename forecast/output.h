/* Published forecasts as text, written as they come. */
#pragma once

#include <stdio.h>

#include "base/grid.h"
#include "forecast/published.h"

typedef enum Format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

extern const char *const format_names[]; /* ends with NULL */

/* Start with the first five set as need be, and the rest zero. */
typedef struct Output {
    FILE *stream;
    Format format;
    bool exact; /* for a program: every digit, and symbols with no guard against formulas */
    bool risk;  /* VaR and ES, in place of the quantiles */
    int fold;   /* of a backtest, from 1, whose CSV says more; or 0 */
    int64_t rows;
    Grid grid; /* a table is held back until its widths are known */
} Output;

/* A PublishedSink. */
bool output_add(void *output, const Published *published, Error *error);

/* Ends the text if `ok`, frees the output, and returns whether all went well. */
bool output_finish(Output *output, bool ok, Error *error);
