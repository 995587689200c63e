/* Starting tft. Trainers wait for a device; helpers, which probe or publish, for one of a few
 * places. */
#pragma once

#include "base/file.h"
#include "daemon/server/child.h"

enum { MOST_HELPERS = 4 };

typedef struct Workers {
    uv_loop_t *loop;
    Path program;
    ChildLimits limits;
    int helpers;
} Workers;

static inline bool workers_have_room(const Workers *workers) {
    return workers->helpers < MOST_HELPERS;
}

/* As child_start(). A helper's on_end calls workers_end_helper(). */
Child *workers_start(Workers *workers, json_t *words, ChildEvents events);
Child *workers_launch(Workers *workers, const json_t *launcher, json_t *words, ChildEvents events);
Child *workers_start_helper(Workers *workers, json_t *words, ChildEvents events);
void workers_end_helper(Workers *workers);
