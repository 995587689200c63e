/* How long the disk under tftd.db will last. */
#pragma once

#include "base/sql.h"

typedef struct Room {
    double free_bytes;  /* on the disk, and inside the file */
    double bytes_a_day; /* by which the file has lately grown; NaN before the first publication */
} Room;

bool room_measure(Room *room, sqlite3 *db, Error *error);

/* INFINITY if the file does not grow. */
double room_days_left(const Room *room);
