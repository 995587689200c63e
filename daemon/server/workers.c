#include "daemon/server/workers.h"

Child *workers_start(Workers *workers, json_t *words, ChildEvents events) {
    return child_start(workers->loop, words, events, workers->limits);
}

Child *workers_start_helper(Workers *workers, json_t *words, ChildEvents events) {
    Child *child = workers_start(workers, words, events);
    workers->helpers += child != NULL;
    return child;
}

void workers_end_helper(Workers *workers) {
    workers->helpers--;
}
