/* From a row's cells to its bar's time, which is the start of its interval. */
#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "data/import/sheet.h"

#define EARLIEST_EPOCH ((Time)-7258118400) /* 1740 */
#define LATEST_EPOCH ((Time)7258118400)    /* 2200 */

int sheet_count(const char *text) {
    const char *digits = text + strcspn(text, "0123456789");
    char *end = NULL;
    long count = strtol(digits, &end, 10);
    bool has_prefix = digits == text || (g_ascii_toupper(*text) == 'H' && digits - text <= 6);
    if (strcmp(end, ".0") == 0) {
        end += 2;
    } else if (*end && strchr("abABxX*", *end)) { /* which turn of an autumn hour */
        end++;
    }
    return has_prefix && *digits && !*end && count <= 300 && strspn(digits, "0123456789") < 4
               ? (int)count
               : -1;
}

static bool read_date(Stamp *stamp, const Sheet *s, const Row *row) {
    char date[32];
    if (!s->years) {
        return stamp_of_cell(stamp, row_cell(row, s->time));
    }
    snprintf(date, sizeof date, "%.5s-%d-%d", row_text(row, s->time),
             s->month == NO_COLUMN ? 1 : sheet_count(row_text(row, s->month)),
             s->day == NO_COLUMN ? 1 : sheet_count(row_text(row, s->day)));
    return !strstr(date, "--") && date[4] == '-' && stamp_parse(stamp, date);
}

static bool read_clock(Stamp *stamp, const Sheet *s, const Row *row) {
    if (!s->counts) {
        return s->clock == NO_COLUMN || stamp_add_clock(stamp, row_cell(row, s->clock));
    }
    int count = sheet_count(row_text(row, s->clock));
    int part = s->part == NO_COLUMN ? 1 : sheet_count(row_text(row, s->part));
    stamp->clock = count * s->step + (part - 1) * s->part_step;
    stamp->has_clock = true;
    return count >= 0 && part >= 1;
}

/* In a table with no times, every row has the same. */
bool sheet_stamp(Stamp *stamp, const Sheet *s, const Row *row) {
    if (s->time == NO_COLUMN) {
        *stamp = (Stamp){.orders = EVERY_ORDER};
        return true;
    }
    if (!read_date(stamp, s, row) || !read_clock(stamp, s, row)) {
        return false;
    }
    if (s->intervals && stamp->may_be_interval) {
        stamp->offset = stamp->has_offset = 0;
    }
    stamp->has_offset |= stamp->is_epoch || (s->in_utc && stamp->has_clock);
    if (stamp->is_epoch) {
        stamp->orders = EVERY_ORDER;
    }
    stamp->clock -= s->shift;
    return true;
}

Season sheet_season(const Sheet *s, const Stamp *stamp, const Row *row) {
    const char *word = *stamp->zone ? stamp->zone : row_text(row, s->season);
    return *word ? stamp_season(word) : SEASON_UNKNOWN;
}

/* An epoch's size tells its unit, except within three years of 1970: there the file's does. */
Time sheet_written_time(const Sheet *s, const Stamp *stamp, Order order) {
    if (!stamp->is_epoch) {
        return stamp->dates[order] + stamp->clock;
    }
    Time time = time_from_epoch(stamp->epoch, time_epoch_unit(stamp->epoch));
    bool doubtful = s->epochs_before_1970 || time < EARLIEST_EPOCH || time > LATEST_EPOCH;
    return doubtful ? time_from_epoch(stamp->epoch, MAX(s->epoch_unit, 1)) : time;
}

/* Of an hour that the clocks repeat, a row is the turn that it names, or else its place tells. */
static bool is_second_turn(const Sheet *s, const Stamp *stamp, const Row *row, Time local,
                           GHashTable *repeated) {
    if (s->seasons & BIT(SEASON_SUMMER) && s->seasons & BIT(SEASON_WINTER)) {
        return sheet_season(s, stamp, row) == SEASON_WINTER;
    }
    char *key = g_strdup_printf("%" PRId64 " %s", local, row_text(row, s->symbol));
    bool was_seen = g_hash_table_remove(repeated, key);
    if (was_seen) {
        g_free(key);
    } else {
        g_hash_table_add(repeated, key);
    }
    return !s->shuffled && was_seen != s->falling;
}

static bool is_in_zone(const Sheet *s, const Stamp *stamp) {
    const char *zone = stamp_zone_named(stamp->zone);
    if (!zone && strchr(stamp->zone, '/')) {
        return g_strcmp0(stamp->zone, s->zone_name) == 0;
    }
    return s->options->timezone || (zone && g_strcmp0(zone, s->zone_name) == 0);
}

bool sheet_time(BarTime *bar, const Sheet *s, const Row *row, GHashTable *repeated) {
    Stamp stamp;
    if (!sheet_stamp(&stamp, s, row) || !(stamp.orders & BIT(s->order)) ||
        (*stamp.zone && !is_in_zone(s, &stamp))) {
        return false;
    }
    Time local = sheet_written_time(s, &stamp, s->order);
    if (stamp.has_offset || !s->zone_name) {
        bar->instant = local - stamp.offset;
    } else if (s->elapsed) {
        bar->instant = zone_to_utc(&s->zone, local - stamp.clock) + stamp.clock;
    } else {
        Time second = zone_to_later_utc(&s->zone, local);
        bar->instant = zone_to_utc(&s->zone, local);
        if (second != bar->instant && is_second_turn(s, &stamp, row, local, repeated)) {
            bar->instant = second;
        }
    }
    if (s->dated_in_zone && s->zone_name) {
        local = zone_to_local(&s->zone, bar->instant);
    }
    if (s->dated_at_open) {
        local = time_midnight(local);
    }
    bar->key = s->dates_only ? time_midnight(local + HOUR) : bar->instant;
    bar->is_open = s->dates_only && local != bar->key && llabs(local - bar->key) != HOUR;
    return !stamp.is_epoch || (bar->key > EARLIEST_EPOCH && bar->key < LATEST_EPOCH);
}

/* The Western year of 00 in the Buddhist, Taiwanese, Heisei and Reiwa eras. */
static const int eras[] = {1957, 1911, 1988, 2018};

/* What the rows with values show, once the order of dates is known. */
typedef struct Span {
    int least, most, most_parts; /* of the counts */
    bool skipped[2];             /* one is an hour that clocks skip, if they start from 0, or 1 */
    Time first, last, date;
    int dates, weekends, era_weekends[COUNT_OF(eras)];
} Span;

static void weigh_date(Span *span, Time date) {
    span->first = MIN(span->first, date);
    span->last = MAX(span->last, date);
    span->date = date;
    span->dates++;
    span->weekends += time_weekday(date) >= 5;
    for (int i = 0; i < COUNT_OF(eras); i++) {
        Date other = date_of(date);
        other.year = eras[i] + other.year % 100;
        bool is_past = date_is_valid(other) && date_to_time(other) < (Time)clock_now() + WEEK;
        span->era_weekends[i] += !is_past || time_weekday(date_to_time(other)) >= 5;
    }
}

static Span measure(const Sheet *s) {
    Span span = {.least = INT32_MAX, .first = TIME_MAX, .last = TIME_MIN};
    Row row = sheet_start(s);
    while (table_next(s->table, &row)) {
        Stamp stamp;
        bool has_value = false;
        for (int i = 0; i < s->width && !has_value; i++) {
            has_value = !s->columns[i].is_key && number_is_in(row_cell(&row, i));
        }
        if (!has_value || !sheet_stamp(&stamp, s, &row) || !(stamp.orders & BIT(s->order))) {
            continue;
        }
        if (stamp.dates[s->order] != span.date) {
            weigh_date(&span, stamp.dates[s->order]);
        }
        int count = sheet_count(row_text(&row, s->clock));
        span.least = MIN(span.least, count);
        span.most = MAX(span.most, count);
        span.most_parts = MAX(span.most_parts, sheet_count(row_text(&row, s->part)));
        for (int from = 0; from < 2; from++) {
            Time wall = span.date + (count - from) * HOUR;
            span.skipped[from] |= zone_to_local(&s->zone, zone_to_utc(&s->zone, wall)) != wall;
        }
    }
    row_free(&row);
    return span;
}

/* Two digits may be a year of another era: by their size, by the header's script, or because only
 * then do the dates keep clear of weekends. */
static bool check_era(const Sheet *s, const Span *span, Error *error) {
    bool is_asian = (unsigned char)*s->columns[s->time].name >= 0xe0;
    bool is_doubtful =
        date_of(span->last).year < 1970 || (is_asian && date_of(span->first).year < 2000);
    for (int i = 0; i < COUNT_OF(eras) && span->dates >= 15; i++) {
        is_doubtful |= 10 * span->weekends > span->dates && 2 * span->weekends < span->dates &&
                       30 * span->era_weekends[i] < span->dates;
    }
    return !is_doubtful ||
           error_input(error,
                       "its two-digit years, as in \"%.40s\", may be those of another era, such as "
                       "the Buddhist, Taiwanese or Japanese; write Western years, in full",
                       row_text(&s->sample[s->dated], s->time));
}

/* A day has 24 hours, or 48, 96 or 288 periods; an hour less or more when the clocks change. */
static bool settle_counts(Sheet *s, const Span *span, bool is_ending, Error *error) {
    const char *name = s->columns[s->clock].name;
    bool is_beginning = strcasestr(name, "begin") || strcasestr(name, "start");
    int per_hour = strcasestr(name, "settlement") ? 2 : is_ending || is_beginning;
    for (const int *n = (const int[]){1, 2, 4, 12, 0}; *n; n++) {
        if (span->most + (span->least == 0) >= 23 * *n && span->most <= 25 * *n) {
            per_hour = *n;
        }
    }
    if (span->least == 0 && span->most <= 24) {
        per_hour = 1;
    }
    int from = span->least > 0 && !is_beginning;
    if (!per_hour || (span->least > 1 && span->most == 23 && !is_ending && !is_beginning)) {
        return error_input(
            error,
            "it is not clear whether its %.40s, from %d to %d, counts hours from 0 or "
            "from 1; with --columns, name it hour_beginning or hour_ending",
            name, span->least, span->most);
    }
    bool has_long_day = span->most - from >= 24 * per_hour;
    s->step = HOUR / per_hour;
    s->part_step = span->most_parts > 4 ? 5 * MINUTE : 15 * MINUTE;
    s->shift = from * s->step;
    s->elapsed = per_hour > 1 || has_long_day || span->skipped[from];
    return s->zone_name || !has_long_day ||
           error_input(error,
                       "its %.40s goes up to %d, as on a day when the clocks go back; name their "
                       "zone with --timezone",
                       name, span->most);
}

bool sheet_times(Sheet *s, Error *error) {
    Heading name = heading_fold(s->columns[s->clock == NO_COLUMN ? s->time : s->clock].name);
    bool is_ending = strcmp(name.text, "he") == 0 || g_pattern_match_simple("*h*r*end*", name.text);
    if (s->has_short_years || s->counts) {
        Span span = measure(s);
        if (span.dates > 0 && s->has_short_years && !check_era(s, &span, error)) {
            return false;
        }
        if (span.dates > 0 && s->counts) {
            return settle_counts(s, &span, is_ending, error);
        }
    }
    if (is_ending && s->has_clocks) {
        s->shift = HOUR;
        s->dates_only = s->rounded = false;
    }
    return true;
}
