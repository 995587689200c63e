#include "data/timetable.h"

#include "base/sorted.h"

static void add_runs(Timetable *t, int symbol, const Time *times, int64_t count) {
    for (int64_t first = 0, end = 0; first < count; first = end) {
        Time pace = first + 1 < count ? times[first + 1] - times[first] : 0;
        end = first + 1;
        while (end < count && times[end] - times[end - 1] == pace) {
            end++;
        }
        TimeRun run = {.symbol = symbol,
                       .before = (int32_t)(t->end - times[first]),
                       .pace = (int32_t)pace,
                       .count = (int32_t)(end - first)};
        g_array_append_val(t->runs, run);
    }
}

Timetable timetable_take(const Panel *p, Time from, Time end) {
    Timetable t = {.end = end, .runs = g_array_new(false, false, sizeof(TimeRun))};
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        const Time *times = panel_all_times(p, s);
        int64_t count = times_before(times, s->earlier + s->count, end + 1);
        int64_t first = MAX(times_before(times, count, from) - 1, 0);
        if (first < count && end - times[first] > INT32_MAX) {
            first++;
        }
        add_runs(&t, names_add(&t.symbols, s->name), times + first, count - first);
    }
    return t;
}

static void lend_runs(const Timetable *t, const TimeRun *runs, const TimeRun *end, const Panel *p,
                      PanelSymbol *s) {
    int64_t own = s->count + s->ahead;
    int64_t room = own;
    for (const TimeRun *run = runs; run < end; run++) {
        room += run->count;
    }
    s->all_times = g_new(Time, room);
    for (const TimeRun *run = runs; run < end; run++) {
        Time time = t->end - run->before;
        for (int i = 0; i < run->count && time < p->times[s->first]; i++, time += run->pace) {
            s->all_times[s->earlier++] = time;
        }
    }
    memcpy(s->all_times + s->earlier, p->times + s->first, sizeof(Time) * (size_t)own);
}

void timetable_lend(const Timetable *t, Panel *p) {
    const TimeRun *run = (const TimeRun *)t->runs->data;
    const TimeRun *last = run + t->runs->len;
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int symbol = names_find(&t->symbols, s->name);
        while (run < last && run->symbol < symbol) {
            run++;
        }
        const TimeRun *first = run;
        while (run < last && run->symbol == symbol) {
            run++;
        }
        lend_runs(t, first, run, p, s);
    }
}

void timetable_free(Timetable *t) {
    names_free(&t->symbols);
    g_clear_pointer(&t->runs, g_array_unref);
}
