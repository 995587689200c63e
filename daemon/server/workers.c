#include "daemon/server/workers.h"

Child *workers_start(Workers *workers, json_t *words, ChildEvents events) {
    return child_start(workers->loop, words, events, workers->limits);
}

/* setpriv has the launcher end with tftd, as a worker would by itself. */
Child *workers_launch(Workers *workers, const json_t *launcher, json_t *words, ChildEvents events) {
    ChildLimits limits = workers->limits;
    json_t *all = json_pack("[ssss]", "setpriv", "--pdeathsig", "TERM", "--");
    for (size_t i = 0; i < json_array_size(launcher); i++) {
        const char *name = path_name(json_string_value(json_array_get(launcher, i)));
        if (text_starts_with(name, "mpirun") || text_starts_with(name, "mpiexec")) {
            limits.stop_signal = SIGUSR1;
        }
    }
    json_array_extend(all, (json_t *)launcher);
    json_array_extend(all, words);
    json_decref(words);
    return child_start(workers->loop, all, events, limits);
}

Child *workers_start_helper(Workers *workers, json_t *words, ChildEvents events) {
    Child *child = workers_start(workers, words, events);
    workers->helpers += child != NULL;
    return child;
}

void workers_end_helper(Workers *workers) {
    workers->helpers--;
}
