#include "data/read/resample.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/calendar.h"
#include "data/rhythm.h"

#define FIRST_MONDAY (4 * DAY)

enum { BARS_PER_SPARE = 10, MOST_SPARE = 64 };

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
    Calendar fine;
    Rule rules[MAX_COLUMNS];
    int open, close, adjusted; /* columns, or -1 */
    Time *times;
} Resampler;

static Rule rule_of(const char *column) {
    static const char *const names[] = {"",  "open", "high", "low", "volume", REALIZED_VARIANCE,
                                        NULL};
    return (Rule)MAX(settings_choose(names, column), RULE_LAST);
}

/* Its start: an instant for a span of under a day, so that a repeated hour is two; else a date. */
static Time period_of(const Zone *zone, Time span, Time time) {
    Time local = zone_to_local(zone, time);
    if (span < DAY) {
        return time - time_of_day(local) % span;
    }
    return local - ((local - FIRST_MONDAY) % span + span) % span;
}

Time resample_end(const Job *job, const Zone *zone, Time stamp) {
    Time span = (Time)job->data.resample;
    if (span < DAY) {
        return stamp + MAX(span - 1, 0);
    }
    return zone_to_utc(zone, period_of(&(Zone){0}, span, stamp) + span) - 1;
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
        double adjusted =
            previous < 0 ? NAN
                         : cell_at(r, s, row, r->adjusted) / cell_at(r, s, previous, r->adjusted);
        double start =
            previous < 0 ? cell_at(r, s, row, r->open) : cell_at(r, s, previous, r->close);
        double move = log(isnan(adjusted) ? close / start : adjusted);
        sum = isnan(move) ? sum : (isnan(sum) ? 0 : sum) + move * move;
        previous = isnan(close) ? previous : row;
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
        } else if (rule != RULE_FIRST && rule != RULE_LAST && !isnan(cell)) {
            result = rule == RULE_HIGHEST  ? fmax(result, cell)
                     : rule == RULE_LOWEST ? fmin(result, cell)
                                           : result + cell;
        }
    }
    return result;
}

/* Once the period is over, a few of its last bars may be missing; more are a feed that stopped, or
 * a half day, which counts as soon as a later bar shows it to be one. */
static bool is_finished(const Resampler *r, const Series *s) {
    const Zone *zone = &r->fine.zone;
    Time last = r->times[s->count - 1];
    Time period = period_of(zone, r->span, last);
    bool is_over = period_of(zone, r->span, r->now + 1) != period;
    int64_t present = 1;
    while (present < s->count &&
           period_of(zone, r->span, r->times[s->count - 1 - present]) == period) {
        present++;
    }
    int spare = is_over ? (int)MIN(present / BARS_PER_SPARE, MOST_SPARE) : 0;
    Time next[MOST_SPARE + 1];
    calendar_next(next, spare + 1, &r->fine, r->times, s->count);
    bool part_is_over =
        !interval_is_intraday(r->fine.interval) || last + r->fine.interval <= r->now + 1;
    return (is_over || part_is_over) && period_of(zone, r->span, next[spare]) != period;
}

static void resample_series(const Resampler *r, Series *s) {
    const Zone *zone = &r->fine.zone;
    double cells[MAX_COLUMNS + 1];
    int64_t kept = 0;
    for (int64_t i = 0; i < s->count; i++) {
        r->times[i] = bars_time(r->bars, s, i);
    }
    s->unfinished = s->count > 0 && !is_finished(r, s);
    for (int64_t first = 0, end = 0; first < s->count; first = end) {
        Time period = period_of(zone, r->span, r->times[first]);
        while (end < s->count && period_of(zone, r->span, r->times[end]) == period) {
            end++;
        }
        cells[0] = (double)(r->span > DAY ? time_midnight(zone_to_local(zone, r->times[end - 1]))
                                          : period);
        for (int c = 0; c < r->bars->column_count; c++) {
            cells[c + 1] = combine(r, s, c, first, end);
        }
        memcpy(bars_row(r->bars, s, kept++), cells,
               sizeof *cells * (size_t)(r->bars->column_count + 1));
    }
    s->count = kept - s->unfinished;
    s->ahead = 0;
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
    return span > interval ||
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
    Time interval = 0;
    bool dates_only = false;
    int64_t longest = 0;
    if (!rhythm_interval(&interval, &dates_only, bars, error)) {
        return false;
    }
    if (bars_newest(bars) == TIME_MIN || (is_input && interval >= r.span)) {
        return true;
    }
    for (int c = 0; c < bars->column_count; c++) {
        r.rules[c] = rule_of(bars->columns[c].name);
    }
    for (int i = 0; i < bars->symbols.count; i++) {
        longest = MAX(longest, bars->series[i].count);
    }
    bool ok = check(bars, r.span, interval, error) &&
              calendar_open(&r.fine, job, interval, dates_only, error) &&
              MEMORY_NEW(r.times, longest, error);
    for (int i = 0; ok && i < bars->symbols.count; i++) {
        resample_series(&r, &bars->series[i]);
    }
    calendar_close(&r.fine);
    free(r.times);
    return ok;
}
