/* What a column's name says of it, in the main European and Asian languages. */
#pragma once

#include <stdbool.h>

typedef struct Heading {
    char text[64];
} Heading;

typedef enum Meaning {
    MEANS_NOTHING,
    MEANS_SYMBOL,
    MEANS_TIME,
    MEANS_OPEN,
    MEANS_HIGH,
    MEANS_LOW,
    MEANS_CLOSE,
    MEANS_ADJ_CLOSE,
    MEANS_VOLUME,
    MEANS_TICK_VOLUME,
    MEANS_OTHER_FIELD, /* something that a series has, rather than a series */

    /* A name has these only by heading_is(), since its cells must bear them out. */
    MEANS_YEAR,
    MEANS_MONTH,
    MEANS_DAY,
    MEANS_HOUR,
    MEANS_PART_OF_HOUR,
    MEANS_PLACE,
    MEANING_COUNT
} Meaning;

typedef struct Sense {
    Meaning meaning;
    int rank; /* of two columns with one meaning, the lower has the better claim */
} Sense;

/* In lower case, without accents, with one _ for whatever lies between words: "Máximo (USD)" gives
 * "maximo_usd". Letters of other scripts stay. The name is UTF-8. */
Heading heading_fold(const char *name);

Sense heading_sense(const char *name);
bool heading_is(const char *name, Meaning meaning);

/* Of a sheet or a list: whether "Volume" or "prices", but not the ticker LOW, is its name. */
bool heading_is_field_word(const char *name);

/* The column of `bars` that has this meaning. */
Heading meaning_name(Meaning meaning);

/* Whether a column of this name holds symbols even if they are numbers. */
bool heading_may_number(Sense sense);

/* A field of a bar joined to something else: "AAPL.Close", "BidOpen", "1a. open (USD)". */
typedef struct Compound {
    Meaning meaning;
    char affix[64];
    bool is_symbol; /* the affix is joined as R joins a symbol */
} Compound;

bool heading_split(Compound *compound, const char *name);
