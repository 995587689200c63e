/* Whether a tick has anything to publish, judged without opening the market's database: a commit
 * changes the size or the time of the file, or of its log. Times are by the wall clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Stamp {
    uint64_t hash;      /* of both files' identities, sizes and times */
    double modified_at; /* the later of those times; 0 if there is no file */
    double taken_at;
    bool is_coarse; /* the file system keeps only whole seconds */
} Stamp;

/* It blocks, and waits out the moment after a commit in which another would not show. */
Stamp stamp_take(const char *database);

/* Start from {0}. */
typedef struct Watch {
    Stamp seen;           /* before the last attempt that ran; zeroed when that no longer counts */
    double changed_at;    /* the first commit that was noticed since the last publication; or 0 */
    double writing_since; /* when a look first met a commit that had only just been made; or 0 */
} Watch;

void watch_note(Watch *watch, Stamp stamp);

/* After watch_note(). `next_due` is when the clock alone may change a forecast, as a bar that was
 * unfinished then counts. */
bool watch_has_news(const Watch *watch, Stamp stamp, double next_due);

/* Whether to wait a moment for a writer's further commits. */
bool watch_is_writing(Watch *watch, Stamp stamp);
