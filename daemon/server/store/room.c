#include "daemon/server/store/room.h"

#include <math.h>
#include <sys/statvfs.h>

#include "daemon/server/store/query.h"

EMBED_SQL(growth);

static const Field room_fields[] = {
    FIELD_AS("spare_bytes", Room, free_bytes), FIELD(Room, bytes_a_day), {0}};

bool room_measure(Room *room, sqlite3 *db, Error *error) {
    const char *path = sqlite3_db_filename(db, "main");
    struct statvfs disk;
    if (statvfs(path, &disk) != 0) {
        return error_errno(error, ERROR_FAILED, "cannot find the free space under %s", path);
    }
    if (!query_row((Record){room_fields, room}, db, growth_sql, NO_VALUES, error)) {
        return false;
    }
    room->free_bytes += (double)disk.f_bavail * (double)disk.f_frsize;
    return true;
}

double room_days_left(const Room *room) {
    return room->bytes_a_day > 0 ? room->free_bytes / room->bytes_a_day : INFINITY;
}
