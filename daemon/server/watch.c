#include "daemon/server/watch.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/date.h"

/* A file's time moves in ticks, so a commit just after a stamp may leave it as it was. */
#define FINE_TICK_SECONDS 0.012
#define COARSE_TICK_SECONDS 2.0

#define MOST_WRITING_SECONDS 1.0

/* For what a stamp cannot show, such as a view that reads the clock. */
#define MOST_TRUSTED_SECONDS 900.0

/* A reader may leave an empty log, which says nothing. */
static void add_file(Stamp *stamp, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || status.st_size == 0) {
        return;
    }
    struct timespec time = status.st_mtim;
    int64_t facts[] = {(int64_t)status.st_ino, status.st_size, time.tv_sec, time.tv_nsec};
    stamp->hash = XXH3_64bits_withSeed(facts, sizeof facts, stamp->hash);
    stamp->modified_at =
        fmax(stamp->modified_at, (double)time.tv_sec + 1e-9 * (double)time.tv_nsec);
    stamp->is_coarse |= time.tv_nsec == 0;
}

static Stamp take_now(const char *database) {
    Stamp stamp = {.taken_at = clock_now()};
    char *path = realpath(database, NULL); /* the log lies beside a link's target */
    if (path) {
        g_autofree char *log = g_strconcat(path, "-wal", NULL);
        add_file(&stamp, path);
        add_file(&stamp, log);
    }
    free(path);
    return stamp;
}

static bool is_fresh(Stamp stamp) {
    return fabs(stamp.taken_at - stamp.modified_at) <
           (stamp.is_coarse ? COARSE_TICK_SECONDS : FINE_TICK_SECONDS);
}

Stamp stamp_take(const char *database) {
    Stamp stamp = take_now(database);
    double age = stamp.taken_at - stamp.modified_at;
    if (age < 0 || age >= FINE_TICK_SECONDS) {
        return stamp;
    }
    g_usleep((gulong)(G_USEC_PER_SEC * (FINE_TICK_SECONDS - age)) + 1);
    return take_now(database);
}

void watch_note(Watch *watch, Stamp stamp) {
    if (stamp.hash != watch->seen.hash && watch->changed_at == 0) {
        watch->changed_at = stamp.modified_at;
    }
}

bool watch_has_news(const Watch *watch, Stamp stamp, double next_due) {
    const Stamp *seen = &watch->seen;
    bool has_fallen_due = seen->taken_at < next_due && next_due <= stamp.taken_at;
    return stamp.hash != seen->hash || is_fresh(*seen) || has_fallen_due ||
           fabs(stamp.taken_at - seen->taken_at) > MOST_TRUSTED_SECONDS;
}

bool watch_is_writing(Watch *watch, Stamp stamp) {
    if (watch->writing_since == 0) {
        watch->writing_since = stamp.taken_at;
    }
    if (is_fresh(stamp) && fabs(stamp.taken_at - watch->writing_since) < MOST_WRITING_SECONDS) {
        return true;
    }
    watch->writing_since = 0;
    return false;
}
