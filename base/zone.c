#include "base/zone.h"

#include <glib.h>
#include <string.h>

/* Weeks from 1970 to 2100 are remembered: each as its offset plus a day, or as one of these. */
enum { WEEKS = 6800, WEEK_UNKNOWN = 0, WEEK_CHANGES = -1 };

/* GLib would also take a path, or a POSIX rule such as UTC+2, which lies west of Greenwich. */
static GTimeZone *rules_of(const char *name) {
    const char *folder = g_getenv("TZDIR");
    char *path = g_build_filename(folder ? folder : "/usr/share/zoneinfo", name, NULL);
    bool is_listed =
        g_ascii_isupper(*name) && !strchr(name, '.') && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_free(path);
    return is_listed ? g_time_zone_new_identifier(name) : NULL;
}

bool zone_load(Zone *zone, const char *name, Error *error) {
    *zone = (Zone){0};
    if (strcmp(name, "UTC") == 0) {
        return true;
    }
    zone->rules = rules_of(name);
    if (!zone->rules) {
        return error_input(error,
                           "unknown time zone \"%s\"; use a name like America/New_York, or for "
                           "old ones like US/Eastern install tzdata-legacy",
                           name);
    }
    zone->weeks = g_new0(atomic_int, WEEKS);
    return true;
}

void zone_free(Zone *zone) {
    g_clear_pointer(&zone->rules, g_time_zone_unref);
    g_clear_pointer(&zone->weeks, g_free);
}

bool zone_exists(const char *name) {
    Zone zone;
    bool exists = zone_load(&zone, name, &(Error){0});
    zone_free(&zone);
    return exists;
}

static int interval_at(const Zone *zone, Time utc) {
    return g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, utc);
}

static int recall_week(const Zone *zone, int64_t week) {
    int known = atomic_load_explicit(&zone->weeks[week], memory_order_relaxed);
    if (known == WEEK_UNKNOWN) {
        int interval = interval_at(zone, week * WEEK);
        known = interval == interval_at(zone, (week + 1) * WEEK - 1)
                    ? g_time_zone_get_offset(zone->rules, interval) + (int)DAY
                    : WEEK_CHANGES;
        atomic_store_explicit(&zone->weeks[week], known, memory_order_relaxed);
    }
    return known;
}

static Time offset_at(const Zone *zone, Time utc) {
    if (!zone->rules) {
        return 0;
    }
    int known = utc >= 0 && utc < WEEKS * WEEK ? recall_week(zone, utc / WEEK) : WEEK_CHANGES;
    return known == WEEK_CHANGES ? g_time_zone_get_offset(zone->rules, interval_at(zone, utc))
                                 : known - DAY;
}

Time zone_to_local(const Zone *zone, Time utc) {
    return utc + offset_at(zone, utc);
}

Time zone_to_utc(const Zone *zone, Time local) {
    Time earlier = local - offset_at(zone, local - DAY);
    return zone_to_local(zone, earlier) == local ? earlier : zone_to_later_utc(zone, local);
}

Time zone_to_later_utc(const Zone *zone, Time local) {
    Time later = local - offset_at(zone, local + DAY);
    return zone_to_local(zone, later) == local ? later : local - offset_at(zone, local - DAY);
}
