#include "data/read/resample.h"

#include <glib.h>

#include "base/macros.h"
#include "base/sorted.h"
#include "data/calendar.h"
#include "data/read/sessions.h"
#include "data/rhythm.h"

#define FIRST_MONDAY (4 * DAY)

enum { BARS_PER_SPARE = 10, MOST_SPARE = 64, LATEST_GAPS = 15 };

typedef enum Rule {
    RULE_LAST,
    RULE_FIRST,
    RULE_HIGHEST,
    RULE_LOWEST,
    RULE_SUM,
    RULE_VARIANCE
} Rule;

typedef struct Resampler {
    Bars *bars;
    Time span, now;
    Time interval; /* of most bars */
    Calendar fine;
    Rule rules[MAX_COLUMNS];
    int open, close, adjusted; /* columns, or -1 */
    Time *times;               /* of the series in hand */
    Sessions sessions;         /* likewise */
} Resampler;

static Rule rule_of(const char *column) {
    static const char *const names[] = {"",  "open", "high", "low", "volume", REALIZED_VARIANCE,
                                        NULL};
    return (Rule)MAX(settings_choose(names, column), RULE_LAST);
}

static Time first_date_of_period(Time span, Time date) {
    return date - ((date - FIRST_MONDAY) % span + span) % span;
}

Time resample_start(Time span, const Zone *zone, Time time) {
    return time - time_of_day(zone_to_local(zone, time)) % span;
}

/* Its start: an instant for a span of under a day, so that a repeated hour is two; else a date. */
static Time period_of(const Resampler *r, Time time) {
    if (r->span < DAY) {
        return resample_start(r->span, &r->fine.zone, time);
    }
    Time local = zone_to_local(&r->fine.zone, time);
    return first_date_of_period(r->span, sessions_date(&r->sessions, local));
}

Time resample_end(const Job *job, const Zone *zone, Time stamp) {
    Time span = (Time)job->data.resample;
    if (span < DAY) {
        return stamp + MAX(span - 1, 0);
    }
    return zone_to_utc(zone, first_date_of_period(span, stamp) + span) - 1;
}

static double cell_at(const Resampler *r, const Series *s, int64_t row, int column) {
    double cell = column < 0 ? NAN : bars_cell(r->bars, s, row, column);
    return cell > 0 ? cell : NAN;
}

/* The first return is from the first open, so a closure before the bar does not count. */
static double variance_of(const Resampler *r, const Series *s, int64_t first, int64_t end) {
    double sum = NAN;
    int64_t previous = -1;
    for (int64_t row = first; row < end; row++) {
        double close = cell_at(r, s, row, r->close);
        double ratio = close / cell_at(r, s, row, r->open);
        if (previous >= 0) {
            ratio = cell_at(r, s, row, r->adjusted) / cell_at(r, s, previous, r->adjusted);
            if (isnan(ratio)) {
                ratio = close / cell_at(r, s, previous, r->close);
            }
        }
        if (!isnan(ratio)) {
            sum = (isnan(sum) ? 0 : sum) + log(ratio) * log(ratio);
        }
        if (!isnan(close)) {
            previous = row;
        }
    }
    return sum;
}

static double combine(const Resampler *r, const Series *s, int column, int64_t first, int64_t end) {
    Rule rule = r->rules[column];
    double result = NAN;
    if (rule == RULE_VARIANCE) {
        return variance_of(r, s, first, end);
    }
    for (int64_t row = first; row < end; row++) {
        double cell = bars_cell(r->bars, s, row, column);
        if (cell_is_empty(result) || (rule == RULE_LAST && !cell_is_empty(cell))) {
            result = cell;
        } else if (rule == RULE_HIGHEST) {
            result = fmax(result, cell);
        } else if (rule == RULE_LOWEST) {
            result = fmin(result, cell);
        } else if (rule == RULE_SUM && !isnan(cell)) {
            result += cell;
        }
    }
    return result;
}

/* Once the period is over, a few of its last bars may be missing; more are a feed that stopped, or
 * a half day, which counts as soon as a later bar shows it to be one. */
static bool is_finished(const Resampler *r, const Series *s) {
    Time last = r->times[s->count - 1];
    Time period = period_of(r, last);
    bool is_over = period_of(r, r->now + 1) != period;
    int64_t present = 1;
    while (present < s->count && period_of(r, r->times[s->count - 1 - present]) == period) {
        present++;
    }
    int spare = is_over ? (int)MIN(present / BARS_PER_SPARE, MOST_SPARE) : 0;
    Time next[MOST_SPARE + 1];
    calendar_next(next, spare + 1, &r->fine, r->times, s->count);
    bool part_is_over =
        !interval_is_intraday(r->fine.interval) || last + r->fine.interval <= r->now + 1;
    return (is_over || part_is_over) && period_of(r, next[spare]) != period;
}

/* The median of the latest gaps, since a market may have moved to finer bars. */
static Time latest_interval(const Time *times, int64_t count) {
    double gaps[LATEST_GAPS];
    int found = 0;
    for (int64_t i = count - 1; i > 0 && found < LATEST_GAPS; i--) {
        gaps[found++] = (double)(times[i] - times[i - 1]);
    }
    return found > 0 ? (Time)quantile_of(gaps, found, 0.5) : TIME_MAX;
}

static void study_series(Resampler *r, const Series *s) {
    for (int64_t i = 0; i < s->count; i++) {
        r->times[i] = bars_time(r->bars, s, i);
    }
    r->fine.interval = MIN(r->interval, latest_interval(r->times, s->count));
    if (r->span >= DAY) {
        r->sessions = sessions_find(&r->fine.zone, r->times, s->count);
        r->bars->overrun = MAX(r->bars->overrun, -r->sessions.shift);
    }
}

static void resample_series(Resampler *r, Series *s) {
    double cells[MAX_COLUMNS + 1];
    int64_t kept = 0;
    study_series(r, s);
    bool is_open = s->count > 0 && !is_finished(r, s);
    for (int64_t first = 0, end = 0; first < s->count; first = end) {
        Time period = period_of(r, r->times[first]);
        while (end < s->count && period_of(r, r->times[end]) == period) {
            end++;
        }
        Time last = zone_to_local(&r->fine.zone, r->times[end - 1]);
        cells[0] = (double)(r->span > DAY ? sessions_date(&r->sessions, last) : period);
        for (int c = 0; c < r->bars->column_count; c++) {
            cells[c + 1] = combine(r, s, c, first, end);
        }
        memcpy(bars_row(r->bars, s, kept++), cells,
               sizeof *cells * (size_t)(r->bars->column_count + 1));
    }
    s->count = kept - is_open;
    s->unfinished = is_open;
    s->ahead = 0;
}

/* Bars that mostly have the span already are still finer if some are at most half as long, as
 * those that were not read may be. */
static bool is_finer(const Bars *bars, Time span, Time interval) {
    if (interval != span) {
        return interval < span;
    }
    for (const Series *s = bars->series; s < bars->series + bars->symbols.count; s++) {
        if (s->is_cut) {
            return true;
        }
        for (int64_t i = 1; i < s->count; i++) {
            if (bars_time(bars, s, i) - bars_time(bars, s, i - 1) <= span / 2) {
                return true;
            }
        }
    }
    return false;
}

static bool check(const Bars *bars, Time span, Time interval, Error *error) {
    for (int c = 0; c < bars->column_count; c++) {
        if (bars->columns[c].known) {
            return error_input(
                error, "the known column %s cannot be resampled; build the bars with data.query",
                bars->columns[c].name);
        }
    }
    if (span < DAY ? DAY % span != 0 : span % DAY != 0) {
        return error_input(
            error, "data.resample must divide a day, or be whole days, such as 1h, 1d or 1w");
    }
    return is_finer(bars, span, interval) ||
           error_input(error,
                       "data.resample is %s, but the bars are %s apart already; make it longer",
                       span_format((double)span).text, span_format((double)interval).text);
}

bool resample(Bars *bars, const Job *job, Time now, bool is_input, Error *error) {
    Resampler r = {.bars = bars,
                   .span = (Time)job->data.resample,
                   .now = now,
                   .open = bars_find(bars, "open", false),
                   .close = bars_find(bars, "close", false),
                   .adjusted = bars_find(bars, "adj_close", false)};
    bool dates_only = false;
    int64_t longest = 0;
    rhythm_interval(&r.interval, &dates_only, bars);
    if (bars_newest(bars) == TIME_MIN || (is_input && !is_finer(bars, r.span, r.interval))) {
        return true;
    }
    for (int c = 0; c < bars->column_count; c++) {
        r.rules[c] = rule_of(bars->columns[c].name);
    }
    for (int i = 0; i < bars->symbols.count; i++) {
        longest = MAX(longest, bars->series[i].count);
    }
    if (!check(bars, r.span, r.interval, error)) {
        return false;
    }
    bool ok = calendar_open(&r.fine, job, r.interval, dates_only, error);
    r.times = g_new(Time, longest);
    for (int i = 0; ok && i < bars->symbols.count; i++) {
        resample_series(&r, &bars->series[i]);
    }
    calendar_close(&r.fine);
    g_free(r.times);
    return ok;
}
