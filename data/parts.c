#include "data/parts.h"

#include <glib.h>
#include <pthread.h>

enum { LEAST_ROWS = 1 << 13 }; /* that repay a thread */

typedef struct Part {
    Panel panel;
    PartWork *work;
    void *context;
    pthread_t thread;
    bool has_thread;
} Part;

static void *run_part(void *argument) {
    Part *part = argument;
    if (part->panel.symbol_count > 0) {
        part->work(&part->panel, part->context);
    }
    return NULL;
}

/* The first symbol of part `index`, of `count` with about as many rows each. */
static int first_symbol(const Panel *p, int index, int count) {
    return index == count ? p->symbol_count
                          : (int)(panel_symbol_of(p, p->rows * index / count) - p->symbols);
}

void parts_run(const Panel *panel, PartWork *work, void *context) {
    int count = (int)MAX(MIN(panel->rows / LEAST_ROWS, panel->threads), 1);
    Part *parts = g_new(Part, count);
    for (int i = 0; i < count; i++) {
        int first = first_symbol(panel, i, count);
        parts[i] = (Part){.panel = *panel, .work = work, .context = context};
        parts[i].panel.symbols += first;
        parts[i].panel.symbol_count = first_symbol(panel, i + 1, count) - first;
        parts[i].has_thread =
            i > 0 && pthread_create(&parts[i].thread, NULL, run_part, &parts[i]) == 0;
    }
    for (Part *part = parts; part < parts + count; part++) {
        if (part->has_thread) {
            pthread_join(part->thread, NULL);
        } else {
            run_part(part);
        }
    }
    g_free(parts);
}
