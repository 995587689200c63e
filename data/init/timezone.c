/* The market's zone: the one that the import noted, or else one on whose clock the market always
 * opens at the same time, while in UTC its open moves by an hour twice a year. */
#include <string.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/sorted.h"
#include "base/zone.h"
#include "data/calendar.h"
#include "data/init/suggestion.h"

/* Of those that change their clocks on the same days, the likeliest is first. */
static const char *const candidates[] = {
    "America/New_York", "America/Chicago",    "America/Denver",   "America/Los_Angeles",
    "Europe/Berlin",    "Europe/London",      "Europe/Athens",    "Australia/Sydney",
    "Pacific/Auckland", "Asia/Jerusalem",     "America/Santiago", "America/Sao_Paulo",
    "Africa/Cairo",     "America/Mexico_City"};

/* How steadily a market opens, on one zone's clock. */
typedef struct Opening {
    const char *zone;
    Time usual;    /* time of day */
    int64_t count; /* of the opens that are at that time */
} Opening;

/* The first bar after each pause. */
static GArray *find_opens(const Specimen *specimen) {
    const Time *times = (const Time *)specimen->times->data;
    GArray *opens = g_array_new(false, false, sizeof(Time));
    for (guint i = 1; i < specimen->times->len; i++) {
        if (times[i] - times[i - 1] >= specimen->interval + MAX(specimen->interval, HOUR)) {
            g_array_append_val(opens, times[i]);
        }
    }
    return opens;
}

static Opening opening_in(const char *name, const Zone *zone, const GArray *opens) {
    int64_t counts[DAY / MINUTE] = {0};
    Opening opening = {.zone = name};
    for (guint i = 0; i < opens->len; i++) {
        Time minute = time_of_day(zone_to_local(zone, g_array_index(opens, Time, i))) / MINUTE;
        if (++counts[minute] > opening.count) {
            opening.count = counts[minute];
            opening.usual = minute * MINUTE;
        }
    }
    return opening;
}

static bool is_in_the_morning(Opening opening) {
    return opening.usual >= 8 * HOUR && opening.usual <= 10 * HOUR;
}

static bool is_likelier(Opening a, Opening b) {
    return a.count > b.count ||
           (a.count == b.count && is_in_the_morning(a) && !is_in_the_morning(b));
}

/* Its zone is NULL unless one does clearly better than UTC. `offset`, which may be NULL, is what
 * the first bars were stamped with. */
static bool find_zone(Opening *best, const Specimen *specimen, const char *offset, Error *error) {
    g_autoptr(GArray) opens = find_opens(specimen);
    Opening in_utc = opening_in(NULL, &(Zone){0}, opens);
    Time first = g_array_index(specimen->times, Time, 0);
    Time stated = 0;
    bool is_stated = offset && time_parse_offset(&stated, offset);
    *best = (Opening){0};
    for (int i = 0; i < COUNT_OF(candidates); i++) {
        Zone zone = {0};
        if (!zone_load(&zone, candidates[i], error)) {
            return false;
        }
        Opening opening = opening_in(candidates[i], &zone, opens);
        if ((!is_stated || zone_to_local(&zone, first) - first == stated) &&
            is_likelier(opening, *best)) {
            *best = opening;
        }
        zone_free(&zone);
    }
    if (best->count < in_utc.count + MAX(in_utc.count / 10, 4) || 4 * best->count < opens->len) {
        best->zone = NULL;
    }
    return true;
}

/* A zone's name, an offset, or NULL. */
static bool find_imported(char **zone, const Suggestion *s, Error *error) {
    g_autofree char *has_notes = NULL;
    if (!sql_ask(&has_notes, s->db, error,
                 "SELECT 1 FROM sqlite_master WHERE name = 'tft_zones' AND %Q = 'bars'",
                 s->schema.table)) {
        return false;
    }
    return !has_notes || sql_ask(zone, s->db, error,
                                 "SELECT zone FROM tft_zones GROUP BY 1 ORDER BY count(*) DESC, 1");
}

bool suggest_zone(Suggestion *s, Error *error) {
    g_autofree char *imported = NULL;
    Opening found = {0};
    bool is_intraday = s->specimen.interval > 0 && interval_is_intraday(s->specimen.interval);
    if (!find_imported(&imported, s, error)) {
        return false;
    }
    if (imported && !strchr("+-", *imported)) {
        log_info("most symbols were imported in the zone %s", imported);
        return suggestion_put(s, "data.timezone", imported, error);
    }
    if (is_intraday && !find_zone(&found, &s->specimen, imported, error)) {
        return false;
    }
    if (found.zone) {
        log_info("the zone is %s: the open moves by an hour in UTC, and stays at %.5s there; "
                 "correct data.timezone if the market only shares its changes of the clocks",
                 found.zone, time_format(found.usual, false).text + strlen("1970-01-01 "));
        return suggestion_put(s, "data.timezone", found.zone, error);
    }
    if (imported) {
        log_warning("the bars were stamped with offsets such as %s; set data.timezone to their "
                    "market's zone",
                    imported);
    } else if (is_intraday) {
        log_warning("the times do not show the market's zone; if they are in UTC and the market "
                    "keeps another clock, set data.timezone to its zone");
    }
    return true;
}
