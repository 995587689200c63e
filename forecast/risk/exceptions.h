/* The tests that regulators ask for, on a run of losses against their VaR and ES. Start from {0}.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/date.h"

typedef struct Exceptions {
    int32_t observations, exceptions;
    int32_t transitions[2][2]; /* from whether the last was an exception, to whether this is */
    bool last;
    double shortfalls; /* each exception's loss over its ES */
} Exceptions;

void exceptions_add(Exceptions *tally, double loss, double var, double es);

/* `level` is the VaR's, such as 0.99. */

/* Kupiec (1995): whether their share is right. */
double exceptions_kupiec_p(const Exceptions *tally, double level);

/* Christoffersen (1998): whether one makes the next more likely; and that together with Kupiec's.
 */
double exceptions_independence_p(const Exceptions *tally);
double exceptions_conditional_p(const Exceptions *tally, double level);

/* Acerbi and Szekely's Z2 (2014): 0 is right, and below -0.7 in 250 days at 97.5% is too little. */
double exceptions_es_z(const Exceptions *tally, double level);

/* Basel's traffic light (MAR32) counts the exceptions to one-day 99% VaR in the latest 250 days. */
enum { BASEL_DAYS = 250 };

#define BASEL_LEVEL 0.99

/* "green", "yellow" from 5 exceptions, or "red" from 10. */
const char *exceptions_zone(int exceptions);

typedef struct BaselWindow {
    uint8_t days[BASEL_DAYS]; /* a ring: whether each had an exception */
    int64_t count;            /* of all days so far */
    int exceptions;           /* in the ring */
} BaselWindow;

/* The windows that ended in some period. */
typedef struct BaselRecord {
    bool exists; /* a window was full */
    int latest, worst;
    Time worst_through;
} BaselRecord;

void exceptions_slide(BaselWindow *window, bool is_exception);

/* Notes the window that ends at `day`, if it is full. */
void exceptions_record(BaselRecord *record, const BaselWindow *window, Time day);
