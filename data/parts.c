#include "data/parts.h"

#include <pthread.h>

#include "base/macros.h"
#include "base/memory.h"

enum { LEAST_ROWS = 1 << 14 }; /* that repay a thread */

typedef struct Part {
    Panel panel;
    PartWork *work;
    void *context;
    pthread_t thread;
    bool has_thread, ok;
    Error error;
} Part;

static void *run_part(void *argument) {
    Part *part = argument;
    part->ok =
        part->panel.symbol_count == 0 || part->work(&part->panel, part->context, &part->error);
    return NULL;
}

/* The first symbol of part `index`, of `count` with about as many rows each. */
static int first_symbol(const Panel *p, int index, int count) {
    return index == count ? p->symbol_count
                          : (int)(panel_symbol_of(p, p->rows * index / count) - p->symbols);
}

bool parts_run(const Panel *panel, PartWork *work, void *context, Error *error) {
    int count = (int)MAX(MIN(panel->rows / LEAST_ROWS, panel->threads), 1);
    Part *parts = NULL;
    if (!MEMORY_NEW(parts, count, error)) {
        return false;
    }
    for (int i = 0; i < count; i++) {
        int first = first_symbol(panel, i, count);
        parts[i] = (Part){.panel = *panel, .work = work, .context = context};
        parts[i].panel.symbols += first;
        parts[i].panel.symbol_count = first_symbol(panel, i + 1, count) - first;
        parts[i].has_thread =
            i > 0 && pthread_create(&parts[i].thread, NULL, run_part, &parts[i]) == 0;
    }
    bool ok = true;
    for (Part *part = parts; part < parts + count; part++) {
        if (part->has_thread) {
            pthread_join(part->thread, NULL);
        } else {
            run_part(part);
        }
        if (ok && !part->ok) {
            *error = part->error;
            ok = false;
        }
    }
    free(parts);
    return ok;
}
