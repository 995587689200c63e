/* A column of a table of its own, looked up by time. Where it has no row it is zero, or no
 * category, so it needs no future rows among the bars. */
#include "data/inputs/families.h"
#include "data/panel.h"
#include "data/read/events.h"

static bool want(Bars *bars, const Feature *feature, const SourceTable *table, Error *error) {
    (void)table;
    if (feature->role == ROLE_STATIC || feature->transform != TRANSFORM_NONE) {
        return error_input(error,
                           "%s is from the table %s, so it is known or observed, and takes no "
                           "transform",
                           feature->name, feature->table);
    }
    return bars_want_events(bars, feature->table, feature->name) ||
           error_input(error, "there are too many columns from other tables; remove some");
}

static Contents contents(const Bars *bars, const Feature *feature) {
    const Events *e = bars_find_events(bars, feature->table, feature->name);
    return (Contents){
        .texts = &e->texts, .number_count = e->number_count, .text_count = e->text_count};
}

static double at_time(const Panel *panel, const PanelSymbol *symbol, const Feature *feature,
                      Time time) {
    const Events *events = bars_find_events(panel->source, feature->table, feature->name);
    Time midnight = time_midnight(zone_to_local(&panel->calendar.zone, time));
    double cell = events_at(events, symbol->name, time, panel->fit->interval, midnight);
    return feature->type == INPUT_REAL && isnan(cell) ? 0 : cell;
}

const InputFamily input_event = {
    .name = "event", .is_users = true, .want = want, .contents = contents, .at_time = at_time};
