#include "daemon/server/workers.h"

GPtrArray *workers_command(const Workers *workers, const char *command) {
    GPtrArray *words = words_new();
    words_add(words, "%s", workers->program.text);
    words_add(words, "%s", command);
    return words;
}

Child *workers_start(Workers *workers, const json_t *launcher, GPtrArray *words,
                     ChildEvents events) {
    ChildLimits limits = workers->limits;
    limits.is_nice = true;
    if (!launcher) {
        return child_start(workers->loop, words, events, limits);
    }
    /* setpriv has the launcher end with tftd, as a worker would by itself. */
    static const char *const prefix[] = {"setpriv", "--pdeathsig", "TERM", "--"};
    GPtrArray *all = words_new();
    for (size_t i = 0; i < G_N_ELEMENTS(prefix); i++) {
        words_add(all, "%s", prefix[i]);
    }
    for (size_t i = 0; i < json_array_size(launcher); i++) {
        const char *word = json_string_value(json_array_get(launcher, i));
        if (g_str_has_prefix(path_name(word), "mpirun") ||
            g_str_has_prefix(path_name(word), "mpiexec")) {
            limits.stop_signal = SIGUSR1;
        }
        words_add(all, "%s", word);
    }
    g_ptr_array_extend_and_steal(all, words);
    return child_start(workers->loop, all, events, limits);
}

Child *workers_start_helper(Workers *workers, GPtrArray *words, ChildEvents events) {
    workers->helpers++;
    return child_start(workers->loop, words, events, workers->limits);
}

void workers_end_helper(Workers *workers) {
    workers->helpers--;
}
