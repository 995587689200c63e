#include "data/read/digest.h"

#include <xxhash.h>

#include "data/read/events.h"

static uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* A text's number depends on the order of reading, so it is the text that counts. */
static uint64_t hash_row(const Bars *bars, const double *row, uint64_t hash) {
    int first = 0; /* of the numbers that are still to be hashed */
    for (int i = 1; i <= bars->column_count; i++) {
        int text = cell_text(row[i]);
        if (text >= 0) {
            hash = XXH3_64bits_withSeed(row + first, sizeof *row * (size_t)(i - first), hash);
            hash = hash_text(bars->columns[i - 1].texts.items[text], hash);
            first = i + 1;
        }
    }
    size_t rest = (size_t)(bars->column_count + 1 - first);
    return XXH3_64bits_withSeed(row + first, sizeof *row * rest, hash);
}

uint64_t digest_rows(const Bars *bars, Time from, Time through, int64_t back) {
    uint64_t sum = 0;
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        uint64_t seed = hash_text(s->symbol, 0);
        int64_t left = back;
        for (int64_t row = s->count + s->ahead - 1; row >= 0; row--) {
            Time time = bars_time(bars, s, row);
            if (time <= from && left-- == 0) {
                break;
            }
            if (time <= through) { /* a row ahead becomes a missing bar once a later one comes */
                sum += hash_row(bars, bars_row(bars, s, row), seed + (row >= s->count));
            }
        }
    }
    return sum;
}

uint64_t digest_shared(const Bars *bars, Time from, Time through, int64_t back) {
    uint64_t sum = 0;
    for (int i = 0; i < bars->shared_count; i++) {
        sum += digest_rows(bars->shared[i].bars, from, through, back);
    }
    return sum;
}

uint64_t digest_events(const Bars *bars, Time through) {
    uint64_t sum = 0;
    for (int i = 0; i < bars->events_count; i++) {
        sum += events_fingerprint(bars->events[i], through);
    }
    return sum;
}
