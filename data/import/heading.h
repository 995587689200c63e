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

/* The column of `bars` that has this meaning. */
const char *meaning_name(Meaning meaning);

/* Whether a column of this name holds symbols even if they are numbers. */
bool heading_may_number(Sense sense);

/* A field of a bar joined to something else: "AAPL.Close", "BidOpen", "1a. open (USD)". */
typedef struct Compound {
    Meaning meaning;
    char affix[64];
    bool is_symbol; /* the affix is joined as R joins a symbol */
} Compound;

bool heading_split(Compound *compound, const char *name);
