/* What the parts of `tft init` share. Each adds its keys to the job, and logs why. */
#pragma once

#include "base/date.h"
#include "base/json.h"
#include "data/init/schema.h"

/* The latest bars of the longest series, in order of time. */
typedef struct Specimen {
    GArray *times;  /* of Time */
    GArray *values; /* of double: the target's */
    int64_t length; /* of the whole series */
    Time interval;  /* the median gap; 0 if there is none */
    char *last;     /* the newest time of any symbol's target, as an SQL literal; or NULL */
} Specimen;

/* How the target's numbers lie, over the whole table. */
typedef struct Signs {
    int64_t numbers, negatives, zeros;
    int64_t symbols, unsound_symbols; /* the second have a number of zero or less */
} Signs;

typedef struct Suggestion {
    sqlite3 *db;
    Schema schema;
    char *query;        /* the rows that the job reads */
    const char *symbol; /* its column of symbols; or NULL */
    const SchemaColumn *target;
    Signs signs;
    Specimen specimen;
    bool is_seasonal; /* the target repeats itself from day to day */
    json_t *job;
} Suggestion;

/* In this order. `may_unite` lets tables with the same columns be a symbol each. */
bool suggest_source(Suggestion *s, bool may_unite, Error *error);
bool suggest_target(Suggestion *s, Error *error);
bool suggest_zone(Suggestion *s, Error *error);
bool suggest_steps(Suggestion *s, Error *error);
bool suggest_inputs(Suggestion *s, Error *error);

/* Fills `signs` and `specimen` for a column. */
bool suggestion_measure(Suggestion *s, const SchemaColumn *column, Error *error);

/* The median size of the specimen's changes over `lag` bars; NaN if it is too short. */
double suggestion_usual_change(const Suggestion *s, int64_t lag);

bool suggestion_put(Suggestion *s, const char *key, const char *text, Error *error);
