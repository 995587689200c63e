#include "data/describe.h"

#include <inttypes.h>

#include "base/macros.h"
#include "data/doubt.h"
#include "data/origins.h"

enum { PART_COUNT = 3 };

static const char *const part_names[PART_COUNT] = {"training", "validation", "test"};

static json_t *time_text(const Panel *p, Time time) {
    return json_string(time_format(time, p->fit->dates_only).text);
}

static void note_count(json_t **notes, int64_t count, const char *what) {
    if (count > 0) {
        json_push(notes, json_sprintf("%" PRId64 " %s", count, what));
    }
}

static json_t *describe_notes(const Dataset *d, const PanelSymbol *s) {
    const Notes *n = &s->notes;
    Time last = d->panel.times[panel_last_row(s)];
    json_t *notes = json_array();
    Doubt doubt = doubt_at(&d->panel, s, panel_last_row(s));
    if (s->number < 0) {
        json_push(&notes,
                  json_string("too few bars on the training dates: forecast as a new symbol"));
    }
    if (!dataset_is_active(d, s)) {
        json_push(&notes, json_sprintf("no bar since %s: not forecast", time_brief(last).text));
    }
    if (doubt.reason) {
        json_push(&notes, json_sprintf("%s, as %s", status_name(doubt.status), doubt.reason));
    }
    if (panel_fit(&d->panel, s)->market_lag == MARKET_LAGGED) {
        json_push(&notes, json_string("the market leads it, so it sees that of the bar before"));
    }
    if (s->series->unfinished) {
        json_push(&notes, json_string("its last bar is unfinished, and is set aside"));
    }
    note_count(&notes, n->missing, "missing targets masked");
    note_count(&notes, n->no_logarithm,
               !isnan(d->panel.kind->encode(-1, 1))
                   ? "targets beyond 1e30 masked"
                   : "targets with no logarithm (zero or less) masked");
    note_count(&notes, n->unreadable, "inputs that are not numbers taken as missing");
    note_count(&notes, n->carried, "missing inputs carried forward");
    note_count(&notes, n->rejected, "absurd highs or lows left out");
    note_count(&notes, n->frozen, "bars of a frozen feed left out");
    if (n->gaps) {
        json_push(&notes,
                  json_sprintf("%" PRId64 " long gaps restart it (the longest, %s, ends %s)",
                               n->gaps, span_format((double)n->longest_gap).text,
                               time_brief(n->gap_end).text));
    }
    if (n->jumps) {
        json_push(&notes, json_sprintf("%" PRId64 " jumps flagged (the first at %s)", n->jumps,
                                       time_brief(n->first_jump).text));
    }
    return notes;
}

/* Whether or not training passes the symbol over. */
static int64_t count_windows(const Panel *p, const PanelSymbol *s, int part, const Time *cuts) {
    PanelSymbol own = *s;
    Panel alone = *p;
    own.is_passed_over = false;
    alone.symbols = &own;
    alone.symbol_count = 1;
    Origins origins =
        (part == 0 ? origins_to_learn_from : origins_to_score)(&alone, cuts[part], cuts[part + 1]);
    int64_t count = origins.count;
    origins_free(&origins);
    return count;
}

static json_t *describe_symbols(int64_t totals[PART_COUNT], const Dataset *d, const Time *cuts) {
    const Panel *p = &d->panel;
    json_t *symbols = json_array();
    for (const PanelSymbol *s = p->symbols; s < p->symbols + p->symbol_count; s++) {
        json_t *windows = json_object();
        for (int i = 0; i < PART_COUNT; i++) {
            int64_t count = count_windows(p, s, i, cuts);
            totals[i] += count;
            json_put(&windows, part_names[i], json_integer(count));
        }
        const Notes *n = &s->notes;
        json_push(&symbols,
                  json_pack("{so sI so so so sI sI sI sI sI sI so}", "symbol", json_text(s->name),
                            "bars", (json_int_t)s->count, "first", time_text(p, p->times[s->first]),
                            "last", time_text(p, p->times[panel_last_row(s)]), "windows", windows,
                            "missing", (json_int_t)n->missing, "no_logarithm",
                            (json_int_t)n->no_logarithm, "carried", (json_int_t)n->carried, "gaps",
                            (json_int_t)n->gaps, "jumps", (json_int_t)n->jumps, "frozen",
                            (json_int_t)n->frozen, "notes", describe_notes(d, s)));
    }
    return symbols;
}

static json_t *describe_inputs(const Fit *fit) {
    json_t *inputs = json_array();
    for (const Feature *f = fit->features; f < fit->features + fit->feature_count; f++) {
        json_push(&inputs, json_pack("{so ss ss si}", "name", json_text(feature_label(f).text),
                                     "role", role_names[f->role], "type", input_type_names[f->type],
                                     "categories", MAX(fit_categories(fit, f) - 1, 0)));
    }
    return inputs;
}

json_t *dataset_describe(const Dataset *d, const char *baseline) {
    const Panel *p = &d->panel;
    const Time cuts[PART_COUNT + 1] = {p->grid[0], d->split.validation, d->split.test,
                                       d->newest + 1};
    int64_t totals[PART_COUNT] = {0};
    json_t *symbols = describe_symbols(totals, d, cuts);
    json_t *split = json_object();
    for (int i = 0; i < PART_COUNT; i++) {
        json_put(
            &split, part_names[i],
            json_pack("{so sI}", "from", time_text(p, cuts[i]), "windows", (json_int_t)totals[i]));
    }
    return json_pack("{sI so so sI sI ss so so so}", "bars",
                     (json_int_t)(p->rows - p->job->horizon), "first", time_text(p, p->grid[0]),
                     "last", time_text(p, d->newest), "interval", (json_int_t)p->fit->interval,
                     "rows_without_key", (json_int_t)d->bars.rows_without_key, "baseline", baseline,
                     "split", split, "inputs", describe_inputs(p->fit), "symbols", symbols);
}
