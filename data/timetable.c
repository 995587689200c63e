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

static void repeat_runs(Timetable *t, int symbol, guint first) {
    for (guint i = first, end = t->runs->len; i < end; i++) {
        TimeRun run = g_array_index(t->runs, TimeRun, i);
        run.symbol = symbol;
        g_array_append_val(t->runs, run);
    }
}

Timetable timetable_take(const Panel *p, Time from, Time end) {
    Timetable t = {.end = end, .runs = g_array_new(false, false, sizeof(TimeRun))};
    guint previous = 0; /* where the runs of the symbol before begin */
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        const Time *times = panel_all_times(p, s);
        int symbol = names_add(&t.symbols, s->name);
        guint begun = previous;
        previous = t.runs->len;
        if (s > p->symbols && times == panel_all_times(p, s - 1)) {
            repeat_runs(&t, symbol, begun);
            continue;
        }
        int64_t count = times_before(times, s->earlier + s->count, end + 1);
        int64_t first = MAX(times_before(times, count, from) - 1, 0);
        if (first < count && end - times[first] > INT32_MAX) {
            first++;
        }
        add_runs(&t, symbol, times + first, count - first);
    }
    return t;
}

/* One symbol's part of a timetable. */
typedef struct Runs {
    const TimeRun *first;
    int64_t count;
} Runs;

static void lend_runs(const Timetable *t, Runs runs, const Panel *p, PanelSymbol *s) {
    int64_t own = s->count + s->ahead;
    int64_t room = own;
    for (const TimeRun *run = runs.first; run < runs.first + runs.count; run++) {
        room += run->count;
    }
    s->all_times = g_rc_box_alloc(sizeof(Time) * (size_t)room);
    for (const TimeRun *run = runs.first; run < runs.first + runs.count; run++) {
        Time time = t->end - run->before;
        for (int i = 0; i < run->count && time < p->times[s->first]; i++, time += run->pace) {
            s->all_times[s->earlier++] = time;
        }
    }
    memcpy(s->all_times + s->earlier, p->times + s->first, sizeof(Time) * (size_t)own);
}

static bool are_same_runs(Runs a, Runs b) {
    for (int64_t i = 0; i < a.count && a.count == b.count; i++) {
        TimeRun run = a.first[i];
        run.symbol = b.first[i].symbol;
        if (memcmp(&run, &b.first[i], sizeof run) != 0) {
            return false;
        }
    }
    return a.count == b.count;
}

static bool have_same_times(const Panel *p, const PanelSymbol *a, const PanelSymbol *b) {
    size_t size = sizeof(Time) * (size_t)(a->count + a->ahead);
    return a->count == b->count && a->ahead == b->ahead &&
           memcmp(p->times + a->first, p->times + b->first, size) == 0;
}

/* Symbols of one market often have the same times, and then share them. */
void timetable_lend(const Timetable *t, Panel *p) {
    const TimeRun *run = (const TimeRun *)t->runs->data;
    const TimeRun *last = run + t->runs->len;
    Runs previous = {0};
    for (PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        int symbol = names_find(&t->symbols, s->name);
        while (run < last && run->symbol < symbol) {
            run++;
        }
        Runs own = {.first = run};
        for (; run < last && run->symbol == symbol; run++) {
            own.count++;
        }
        if (s > p->symbols && are_same_runs(own, previous) && have_same_times(p, s, s - 1)) {
            s->all_times = g_rc_box_acquire(s[-1].all_times);
            s->earlier = s[-1].earlier;
        } else {
            lend_runs(t, own, p, s);
        }
        previous = own;
    }
}

void timetable_free(Timetable *t) {
    names_free(&t->symbols);
    g_clear_pointer(&t->runs, g_array_unref);
}
