/* A time zone, by GLib. {0} is UTC. Threads may share one. */
#pragma once

#include <stdatomic.h>

#include "base/date.h"
#include "base/error.h"

typedef struct Zone {
    struct _GTimeZone *rules;
    atomic_int *weeks; /* GLib's answers, which are too slow to ask for at every bar */
} Zone;

bool zone_exists(const char *name);

/* An IANA zone, from the system's files. */
bool zone_load(Zone *zone, const char *name, Error *error);
void zone_free(Zone *zone);

/* A local time is a Time that shows the wall clock when formatted. */
Time zone_to_local(const Zone *zone, Time utc);

/* A wall time that happens twice means its first turn; one that is skipped falls after the skip. */
Time zone_to_utc(const Zone *zone, Time local);

/* The same, but its second turn. */
Time zone_to_later_utc(const Zone *zone, Time local);
