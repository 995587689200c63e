/* Numbers as people write them: "$1,234.50", "1.234,5", "(12)", "29.86K", "0,41%", "N/A". */
#pragma once

#include <stdbool.h>

typedef enum Mark { MARK_POINT, MARK_COMMA, MARK_COUNT } Mark; /* the decimal one */

/* What the text is with each decimal mark; NaN where it is no number. */
typedef struct Number {
    double values[MARK_COUNT];
} Number;

Number number_parse(const char *text);

/* With one mark only, which is faster. */
double number_value(const char *text, Mark mark);
