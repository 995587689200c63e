#include "data/screen/screen.h"

#include <glib.h>

#include "base/sorted.h"
#include "data/parts.h"
#include "data/screen/outliers.h"

/* How long a bar stays suspect: after a move that was doubted, and after one that was counted too.
 * By then the second has left under a tenth of itself in the fast volatility. */
enum { JUMP_BARS = WARM_UP_BARS, COUNTED_BARS = 60 };

enum { HABIT_BARS = 128, LEAST_HABIT = 32, NEGATIVE_BARS = 512, MOST_NEGATIVE = 2, BAD_RUN = 3 };

#define COARSE_MARGIN 0.4 /* in the share of changes that are zero */

/* One symbol's bars, with room for working on them. */
typedef struct Screening {
    const Panel *panel;
    PanelSymbol *symbol;
    Bar *bars;
    int64_t count;
    BarMarks *marks, *candle_marks;
    float *changes, *ranges, *volumes;
} Screening;

void screen_vouch(BarMarks *marks, const Time *times, int64_t count, const Job *job,
                  const char *symbol, const Zone *zone) {
    const json_t *list = json_object_get(job->data.real_jumps, symbol);
    for (size_t i = 0; i < json_array_size(list); i++) {
        Time time = 0;
        bool has_clock = false;
        time_parse(&time, &has_clock, json_string_value(json_array_get(list, i)));
        Time from = has_clock ? time : zone_to_utc(zone, time);
        Time until = has_clock ? time + 1 : zone_to_utc(zone, time + DAY);
        for (int64_t at = times_before(times, count, from); at < count && times[at] < until; at++) {
            marks[at] |= MARK_VOUCHED;
        }
    }
}

/* Rows ahead have slots and restarts too. */
static void mark_gaps(const Screening *s) {
    const Time *times = s->panel->times + s->symbol->first;
    Time limit = panel_fit(s->panel, s->symbol)->gap_limit;
    Notes *notes = &s->symbol->notes;
    for (int64_t i = 0; i < s->count + s->symbol->ahead; i++) {
        Time gap = i > 0 ? times[i] - times[i - 1] : 0;
        s->bars[i].slot = (uint8_t)calendar_slot(&s->panel->calendar, times[i], times[i] - gap);
        s->marks[i] = i == 0 || gap > limit ? MARK_RESTART : 0;
        if (gap > limit && i < s->count) {
            notes->gaps++;
            if (gap > notes->longest_gap) {
                notes->longest_gap = gap;
                notes->gap_end = times[i];
            }
        }
    }
    screen_vouch(s->marks, times, s->count, s->panel->job, s->symbol->name,
                 &s->panel->calendar.zone);
}

/* Leaves the screened ranges in `ranges`. A jump of the close casts doubt on any target. */
static void screen_candles(const Screening *s, Candle *candles) {
    for (int64_t i = 0; i < s->count; i++) {
        s->candle_marks[i] = s->marks[i];
        s->changes[i] = s->marks[i] & MARK_RESTART ? NAN : candles[i].move;
        s->ranges[i] = candles[i].range;
        s->volumes[i] = candles[i].volume;
    }
    screen_ranges(s->ranges, s->changes, s->count);
    screen_volumes(s->volumes, s->ranges, s->count);
    screen_changes(s->changes, s->candle_marks, s->count,
                   (ScreenRules){.split_sized = SPLIT_SIZED});
    for (int64_t i = 0; i < s->count; i++) {
        Candle *candle = &candles[i];
        s->symbol->notes.rejected += isnan(s->ranges[i]) && !isnan(candle->range);
        candle->move = s->changes[i];
        candle->volume = s->volumes[i];
        if (isnan(s->ranges[i]) || s->candle_marks[i] & MARK_JUMP) {
            candle->range = candle->place = candle->body = NAN;
        }
        if (s->candle_marks[i] & MARK_REVERTS) {
            candle->body = NAN;
        }
        s->marks[i] |= s->candle_marks[i] & (MARK_JUMP | MARK_COUNTED);
    }
}

/* Where the target is the range itself, one that is rejected gives way to the last sound one. */
static void screen_target_ranges(const Screening *s) {
    if (!s->panel->candles) {
        for (int64_t i = 0; i < s->count; i++) {
            double value = s->panel->values[s->symbol->first + i];
            s->ranges[i] = value > 0 ? (float)(value / PARKINSON) : NAN;
        }
        screen_ranges(s->ranges, NULL, s->count);
    }
    int run = 0;
    for (int64_t i = 1; i < s->count; i++) {
        bool is_rejected = isnan(s->ranges[i]) && !isnan(s->bars[i].level);
        run = is_rejected ? run + 1 : 0;
        if (is_rejected) {
            s->bars[i].level = s->bars[i - 1].level;
            s->marks[i] |= MARK_REJECTED | MARK_SUSPECT | (run >= BAD_RUN ? MARK_JUMP : 0);
        }
    }
}

static void find_changes(const Screening *s) {
    int64_t last = -1; /* that has a level */
    for (int64_t i = 0; i < s->count; i++) {
        if (s->marks[i] & MARK_RESTART) {
            last = -1;
        }
        bool has_level = !isnan(s->bars[i].level) && !(s->marks[i] & MARK_REJECTED);
        bool follows = has_level && last >= 0 && i - last <= CARRY_BARS + 1;
        s->changes[i] = follows ? (float)(s->bars[i].level - s->bars[last].level) : NAN;
        if (has_level) {
            last = i;
        }
    }
}

/* A basket's changes and marks are those of its members, which have been screened. */
static void take_basket(const Screening *s) {
    const Series *series = s->symbol->series;
    for (int64_t i = 0; i < s->count; i++) {
        s->marks[i] |= series->marks[i];
        s->changes[i] = s->marks[i] & MARK_RESTART ? NAN : series->changes[i];
    }
}

static void store_bars(const Screening *s) {
    Notes *notes = &s->symbol->notes;
    int jump_bars = MAX(s->panel->job->lookback, JUMP_BARS);
    int64_t suspect_until = 0;
    for (int64_t i = 0; i < s->count + s->symbol->ahead; i++) {
        Bar *bar = &s->bars[i];
        BarMarks marks = s->marks[i];
        bar->age = marks & MARK_RESTART ? 1 : bar[-1].age + 1;
        if (i >= s->count) {
            continue;
        }
        if (marks & MARK_RESTART) {
            suspect_until = 0;
        }
        if (marks & (MARK_JUMP | MARK_COUNTED)) {
            int bars = marks & MARK_COUNTED ? MAX(COUNTED_BARS, jump_bars) : jump_bars;
            suspect_until = MAX(suspect_until, i + bars);
        }
        bar->change = s->changes[i];
        bar->marks = marks | (i < suspect_until ? MARK_SUSPECT : 0);
        notes->frozen += (marks & MARK_FROZEN) != 0;
        if (marks & MARK_JUMP && notes->jumps++ == 0) {
            notes->first_jump = s->panel->times[s->symbol->first + i];
        }
    }
}

static void screen_symbol(const Screening *s) {
    const Panel *panel = s->panel;
    mark_gaps(s);
    if (panel->candles) {
        screen_candles(s, panel->candles + s->symbol->first);
    }
    if (!panel->job->target.column) {
        screen_target_ranges(s);
    }
    if (s->symbol->series->changes) {
        take_basket(s);
    } else {
        find_changes(s);
        screen_changes(s->changes, s->marks, s->count, panel->kind->screen);
    }
    store_bars(s);
}

static void screen_part(Panel *part, void *context) {
    (void)context;
    int64_t room = part->longest;
    Screening s = {
        .panel = part, .marks = g_new0(BarMarks, 2 * room), .changes = g_new(float, 3 * room)};
    s.candle_marks = s.marks + room;
    s.ranges = s.changes + room;
    s.volumes = s.ranges + room;
    for (s.symbol = part->symbols; s.symbol < part->symbols + part->symbol_count; s.symbol++) {
        s.bars = part->bars + s.symbol->first;
        s.count = s.symbol->count;
        screen_symbol(&s);
    }
    g_free(s.marks);
    g_free(s.changes);
}

void screen_panel(Panel *panel) {
    parts_run(panel, screen_part, NULL);
    if (panel->kind->prepare) {
        panel->kind->prepare(panel);
    }
}

double screen_unchanged_share(const Panel *panel, const PanelSymbol *symbol, int64_t end) {
    double zeros = 0;
    double present = 0;
    for (int64_t row = symbol->first; row < end; row++) {
        zeros += panel->bars[row].change == 0;
        present += !isnan(panel->bars[row].change);
    }
    return zeros / fmax(present, 1);
}

static void mark_coarse(Bar *bars, int64_t count, double usual_share) {
    int zeros = 0;
    int present = 0;
    for (int64_t i = 0; i < count; i++) {
        zeros += bars[i].change == 0;
        present += !isnan(bars[i].change);
        if (i >= HABIT_BARS) {
            zeros -= bars[i - HABIT_BARS].change == 0;
            present -= !isnan(bars[i - HABIT_BARS].change);
        }
        if (present >= LEAST_HABIT && fabs((double)zeros / present - usual_share) > COARSE_MARGIN) {
            bars[i].marks |= MARK_COARSE;
        }
    }
}

/* Adds `if_none` where no recent value was below zero, and `if_often` where several were. */
static void mark_signs(Bar *bars, const double *values, int64_t count, BarMarks if_none,
                       BarMarks if_often) {
    int negatives = 0;
    for (int64_t i = 0; i < count; i++) {
        negatives += values[i] < 0;
        if (i >= NEGATIVE_BARS) {
            negatives -= values[i - NEGATIVE_BARS] < 0;
        }
        if (negatives == 0) {
            bars[i].marks |= if_none;
        } else if (negatives > MOST_NEGATIVE) {
            bars[i].marks |= if_often;
        }
    }
}

static void screen_part_against_fit(Panel *panel, void *context) {
    (void)context;
    bool may_be_negative = !isnan(panel->kind->encode(-1, 1));
    for (const PanelSymbol *s = panel->symbols; s < panel->symbols + panel->symbol_count; s++) {
        Bar *bars = panel->bars + s->first;
        if (!isnan(panel->fit->unchanged_share)) {
            mark_coarse(bars, s->count, panel->fit->unchanged_share);
        }
        if (!may_be_negative) {
            mark_signs(bars, panel->values + s->first, s->count, 0,
                       panel->job->target.column ? MARK_NO_PRICE : 0);
        } else if (s->number < 0 || panel_fit(panel, s)->never_negative) {
            mark_signs(bars, panel->values + s->first, s->count, MARK_FLOORED, 0);
        }
    }
}

void screen_against_fit(Panel *panel) {
    parts_run(panel, screen_part_against_fit, NULL);
}
