/* Which columns give a row's time, its zone and its symbol. */
#include <string.h>
#include <xxhash.h>

#include "data/import/sheet.h"

/* A date that is written out beats an epoch, and a fitting name beats none. */
static bool choose_time(Sheet *s, Error *error) {
    for (int i = 0, best = INT32_MAX; i < s->width && !s->years; i++) {
        const SheetColumn *c = &s->columns[i];
        bool is_named = c->sense.meaning == MEANS_TIME;
        bool is_other = c->is_key || (!is_named && c->sense.meaning);
        int cost = (is_named ? c->sense.rank : 1000) + 100 * (c->epochs > c->dates);
        if (c->dates + c->epochs > 0 && !is_other && cost < best) {
            best = cost;
            s->time = i;
        }
    }
    return (s->time != NO_COLUMN && s->time < s->width) ||
           error_input(error, "no column of times was found; name the columns with --columns");
}

static int claim(Sheet *s, int column) {
    s->columns[column].is_key = true;
    return column;
}

/* The first free column with such a name, and if `least` is not 0, a count from there to `most`. */
static int claim_count(Sheet *s, Meaning meaning, int least, int most) {
    for (int i = 0; i < s->width; i++) {
        int count = sheet_count(row_text(&s->sample[s->dated], i));
        if (!s->columns[i].is_key && count >= least && count <= most &&
            heading_is(s->columns[i].name, meaning)) {
            return claim(s, i);
        }
    }
    return NO_COLUMN;
}

/* What the sample's stamps show, by the columns that are chosen so far. */
typedef struct Stamps {
    int count, plain_dates, intervals, repeats;
} Stamps;

static Stamps look_at_stamps(const Sheet *s) {
    Stamps seen = {0};
    Stamp before = {0};
    for (const Row *row = s->sample + s->dated; row < s->sample + s->sampled; row++) {
        Stamp stamp;
        if (sheet_stamp(&stamp, s, row)) {
            seen.count++;
            seen.plain_dates += !stamp.is_epoch && !stamp.clock && !stamp.has_offset;
            seen.intervals += stamp.may_be_interval;
            seen.repeats += memcmp(stamp.dates, before.dates, sizeof stamp.dates) == 0;
            before = stamp;
        }
    }
    return seen;
}

/* Beside plain dates there may be clocks; or, if dates repeat, the numbers of the day's hours. */
static void choose_clock(Sheet *s) {
    Stamps seen = look_at_stamps(s);
    for (int i = 0; i < s->width && seen.plain_dates == seen.count && s->clock == NO_COLUMN; i++) {
        const SheetColumn *c = &s->columns[i];
        Cell cell = row_cell(&s->sample[s->dated], i);
        bool is_named = c->sense.meaning == MEANS_TIME || heading_is(c->name, MEANS_HOUR);
        bool is_count = sheet_count(cell.text) >= 0 && heading_is(c->name, MEANS_HOUR);
        if (!c->is_key && !is_count && (is_named || (i == s->time + 1 && strchr(cell.text, ':'))) &&
            stamp_add_clock(&(Stamp){0}, cell)) {
            s->clock = claim(s, i);
        }
    }
    if (s->clock == NO_COLUMN && seen.plain_dates == seen.count &&
        (seen.repeats > 0 || s->options->columns)) {
        s->clock = claim_count(s, MEANS_HOUR, 0, 300);
        s->counts = s->clock != NO_COLUMN;
        s->part = s->counts ? claim_count(s, MEANS_PART_OF_HOUR, 1, 12) : NO_COLUMN;
    }
    seen = look_at_stamps(s);
    s->intervals = 2 * seen.intervals > seen.count;
}

/* A column of zones has words such as CEST; but EAST and WEST are a grid's zones. */
static void choose_season(Sheet *s) {
    for (int i = 0; i < s->width && s->season == NO_COLUMN; i++) {
        const char *name = s->columns[i].name;
        const char *word = row_text(&s->sample[s->dated], i);
        if (stamp_season(word) && strcmp(word, "EAST") != 0 && strcmp(word, "WEST") != 0 &&
            (strcasestr(name, "zone") || strcasecmp(name, "tz") == 0)) {
            s->season = claim(s, i);
        }
    }
}

static bool varies(const Sheet *s, int column) {
    bool found = false;
    for (const Row *row = s->sample + s->dated + 1; row < s->sample + s->sampled; row++) {
        found |= *row_text(row, column) &&
                 strcmp(row_text(row, column), row_text(&s->sample[s->dated], column)) != 0;
    }
    return found;
}

/* A place, such as a region, may only describe the one series of a table with a close. */
static void choose_symbol(Sheet *s) {
    bool has_close = s->options->symbol != NULL;
    for (int i = 0; i < s->width; i++) {
        has_close |= s->columns[i].sense.meaning == MEANS_CLOSE;
    }
    for (int i = 0, best = INT32_MAX; i < s->width; i++) {
        const SheetColumn *c = &s->columns[i];
        Cell cell = row_cell(&s->sample[s->dated], i);
        bool is_word = !number_is_missing(cell) && !number_is_in(cell) && !c->dates;
        int cost = INT32_MAX;
        if (c->sense.meaning == MEANS_SYMBOL && (is_word || heading_may_number(c->sense))) {
            cost = c->sense.rank;
        } else if (is_word && heading_is(c->name, MEANS_PLACE) &&
                   (!has_close || varies(s, i) || (i == 0 && !s->options->symbol))) {
            cost = 1000;
        } else if (is_word && !s->header && !s->options->columns && i < 2) {
            cost = i;
        }
        if (cost < best && !c->is_key && !c->symbol) {
            best = cost;
            s->symbol = i;
        }
    }
    if (s->symbol != NO_COLUMN) {
        claim(s, s->symbol);
    }
}

/* A zone's name in the stamps is sure, as is UTC. --timezone comes before any other statement. */
static bool choose_zone(Sheet *s, Error *error) {
    Stamp stamp = {0};
    sheet_stamp(&stamp, s, &s->sample[s->dated]);
    const char *stated = stamp_zone_named(stamp.zone);
    bool is_full_name = !stated && strchr(stamp.zone, '/');
    const char *clues[] = {s->header ? row_text(s->header, MAX(s->time, 0)) : "",
                           s->header ? row_text(s->header, s->clock) : "", s->table->zone};
    for (size_t i = 0; i < G_N_ELEMENTS(clues) && !stated && !*stamp.zone && clues[i]; i++) {
        stated = stamp_zone_named(clues[i]);
    }
    s->in_utc = g_strcmp0(stated, "UTC") == 0;
    if (is_full_name) {
        s->zone_name = sheet_keep(s, stamp.zone, -1);
    } else if (s->options->timezone) {
        s->zone_name = s->options->timezone;
    } else if (!s->in_utc) {
        s->zone_name = stated ? stated : s->table->zone;
    }
    if (*stamp.zone && !s->zone_name) {
        return error_input(
            error,
            "its times are in %s, which is not one zone; name that, as in --timezone "
            "America/New_York, or Etc/GMT+5 if the clocks never change",
            stamp.zone);
    }
    return !s->zone_name || zone_load(&s->zone, s->zone_name, error);
}

bool sheet_keys(Sheet *s, Error *error) {
    if (!choose_time(s, error)) {
        return false;
    }
    claim(s, s->time);
    s->month = s->years ? claim_count(s, MEANS_MONTH, 1, 12) : NO_COLUMN;
    s->day = s->month != NO_COLUMN ? claim_count(s, MEANS_DAY, 1, 31) : NO_COLUMN;
    choose_clock(s);
    choose_season(s);
    choose_symbol(s);
    return choose_zone(s, error);
}

/* Of the first rows: how many there are, and how many differ in their time, in a column, and in
 * both. */
typedef struct Variety {
    guint rows, times, cells, pairs;
} Variety;

static size_t hash_cell(const Row *row, int column, size_t seed) {
    return XXH3_64bits_withSeed(row_text(row, column), strlen(row_text(row, column)), seed);
}

static Variety measure(const Sheet *s, int column) {
    const int time_columns[] = {s->time, s->month, s->day, s->clock, s->part, s->symbol};
    GHashTable *seen = g_hash_table_new(NULL, NULL);
    Variety v = {0};
    Row row = sheet_start(s);
    for (; v.rows < 1 << 18 && table_next(s->table, &row); v.rows++) {
        size_t time = 1;
        for (size_t i = 0; i < G_N_ELEMENTS(time_columns); i++) {
            time = hash_cell(&row, time_columns[i], time);
        }
        v.times += g_hash_table_add(seen, GSIZE_TO_POINTER(time));
        v.cells += g_hash_table_add(seen, GSIZE_TO_POINTER(hash_cell(&row, column, 0)));
        v.pairs += g_hash_table_add(seen, GSIZE_TO_POINTER(hash_cell(&row, column, time)));
    }
    row_free(&row);
    g_hash_table_unref(seen);
    return v;
}

/* Rows of one time that a column tells apart are several series, whatever that column is called. */
bool sheet_check_key(const Sheet *s, Error *error) {
    bool is_chosen = s->symbol != NO_COLUMN && s->options->duplicates != DUPLICATES_REFUSE;
    for (int i = 0, tried = 0; s->unordered && !is_chosen && i < s->width && tried < 12; i++) {
        const SheetColumn *c = &s->columns[i];
        if (!sheet_is_used(s, i) || c->sense.meaning >= MEANS_OPEN) {
            continue;
        }
        tried++;
        Variety v = measure(s, i);
        if (10 * (v.rows - v.times) < v.rows) {
            break;
        }
        if (2 * v.cells <= v.rows && 10 * (v.rows - v.pairs) <= v.rows - v.times) {
            return error_input(
                error,
                "column %d (%.40s) tells rows of one time apart; with --columns, "
                "name it symbol%s",
                i + 1, *c->name ? c->name : "unnamed",
                s->symbol == NO_COLUMN
                    ? " or hour, or - if it is neither"
                    : "; or if they are duplicates, choose with --duplicates first or last");
        }
    }
    return true;
}
