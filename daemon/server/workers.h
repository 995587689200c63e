/* Starting tft. Trainers wait for a device; helpers, which probe, publish or compare, for one of a
 * few places. */
#pragma once

#include "base/file.h"
#include "daemon/server/child.h"

enum { MOST_HELPERS = 4 };

typedef struct Workers {
    uv_loop_t *loop;
    Path program;
    ChildLimits limits;
    int helpers;
    int staying;      /* between publications; they take no place */
    bool is_scanning; /* in the background, which one does at a time */
} Workers;

static inline bool workers_have_room(const Workers *workers) {
    return workers->helpers < MOST_HELPERS;
}

/* The first words of a command of tft. */
GPtrArray *workers_command(const Workers *workers, const char *command);

/* As child_start(). A trainer gives way to helpers for the CPU. `launcher` is a list of words to
 * put first, or NULL. A helper's on_end calls workers_end_helper(). */
Child *workers_start(Workers *workers, const json_t *launcher, GPtrArray *words,
                     ChildEvents events);
Child *workers_start_helper(Workers *workers, GPtrArray *words, ChildEvents events);
void workers_end_helper(Workers *workers);
