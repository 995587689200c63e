#include "base/zone.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

static const char *zone_folder(void) {
    const char *folder = getenv("TZDIR");
    return folder ? folder : "/usr/share/zoneinfo";
}

static bool has_file(const char *name) {
    Path path;
    Error ignored;
    if (name[0] == '/' || strchr(name, '.') ||
        !path_format(&path, &ignored, "%s/%s", zone_folder(), name)) {
        return false;
    }
    char magic[4] = {0};
    FILE *file = fopen(path.text, "re");
    if (!file) {
        return false;
    }
    bool found = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", 4) == 0;
    fclose(file);
    return found;
}

typedef struct ZoneName {
    char text[128];
} ZoneName;

/* Old names, such as US/Eastern, may have no file; but the system's list of links still has them.
 */
static ZoneName current_name(const char *name) {
    ZoneName found = {""};
    char line[256];
    char old[sizeof found.text];
    Path path;
    if (has_file(name)) {
        snprintf(found.text, sizeof found.text, "%s", name);
        return found;
    }
    FILE *links = path_format(&path, &(Error){0}, "%s/tzdata.zi", zone_folder())
                      ? fopen(path.text, "re")
                      : NULL;
    bool matches = false;
    while (links && !matches && fgets(line, sizeof line, links)) {
        matches = sscanf(line, "L %127s %127s", found.text, old) == 2 && strcmp(old, name) == 0;
    }
    if (links) {
        fclose(links);
    }
    return matches && has_file(found.text) ? found : (ZoneName){""};
}

bool zone_exists(const char *name) {
    return strcmp(name, "UTC") == 0 || *current_name(name).text;
}

static Time offset_at(GTimeZone *rules, Time utc) {
    return g_time_zone_get_offset(rules,
                                  g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, utc));
}

static bool read_changes(Zone *zone, GTimeZone *rules, Error *error) {
    Time end = date_to_time((Date){2100, 1, 1});
    Time at = date_to_time((Date){1900, 1, 1});
    for (int64_t capacity = 0; at < end;) {
        Time offset = offset_at(rules, at);
        if (!MEMORY_RESERVE(zone->changes, capacity, zone->count + 1, error) || !zone->changes) {
            return false;
        }
        zone->changes[zone->count++] = (ZoneChange){at, offset};
        while (at < end && offset_at(rules, at) == offset) {
            at += WEEK;
        }
        for (Time before = at - WEEK; at < end && at - before > 1;) {
            Time middle = before + (at - before) / 2;
            *(offset_at(rules, middle) == offset ? &before : &at) = middle;
        }
    }
    return true;
}

bool zone_load(Zone *zone, const char *name, Error *error) {
    *zone = (Zone){0};
    if (strcmp(name, "UTC") == 0) {
        return true;
    }
    GTimeZone *rules =
        zone_exists(name) ? g_time_zone_new_identifier(current_name(name).text) : NULL;
    if (!rules) {
        return error_input(error, "unknown time zone \"%s\"; use a name like America/New_York",
                           name);
    }
    bool ok = read_changes(zone, rules, error);
    g_time_zone_unref(rules);
    return ok;
}

void zone_free(Zone *zone) {
    free(zone->changes);
    *zone = (Zone){0};
}

Time zone_to_local(const Zone *zone, Time utc) {
    int64_t low = 0;
    for (int64_t high = zone->count; high - low > 1;) {
        int64_t middle = low + (high - low) / 2;
        *(zone->changes[middle].at <= utc ? &low : &high) = middle;
    }
    return zone->count ? utc + zone->changes[low].offset : utc;
}

Time zone_to_utc(const Zone *zone, Time local) {
    if (zone->count == 0) {
        return local;
    }
    Time by_earlier_offset = local - (zone_to_local(zone, local - DAY) - (local - DAY));
    Time by_later_offset = local - (zone_to_local(zone, local + DAY) - (local + DAY));
    bool only_later_fits = zone_to_local(zone, by_earlier_offset) != local &&
                           zone_to_local(zone, by_later_offset) == local;
    return only_later_fits ? by_later_offset : by_earlier_offset;
}
