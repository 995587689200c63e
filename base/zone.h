/* A time zone as a value: its changes of offset, which are searched for every bar. {0} is UTC. */
#pragma once

#include "base/date.h"
#include "base/error.h"

typedef struct ZoneChange {
    Time at, offset;
} ZoneChange;

typedef struct Zone {
    ZoneChange *changes;
    int64_t count;
} Zone;

bool zone_exists(const char *name);

/* Loads an IANA zone's rules for 1900 to 2100, from the system's files. */
bool zone_load(Zone *zone, const char *name, Error *error);
void zone_free(Zone *zone);

/* A local time is a Time that shows the wall clock when formatted. */
Time zone_to_local(const Zone *zone, Time utc);

/* A wall time that happens twice means its first turn; one that is skipped falls after the skip. */
Time zone_to_utc(const Zone *zone, Time local);
