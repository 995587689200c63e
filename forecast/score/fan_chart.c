#include "forecast/score/fan_chart.h"

#include "base/text.h"

void fan_chart_add(FanChart *fan_chart, const Forecast *f) {
    const Panel *panel = f->panel;
    const char *name = f->symbol->name;
    int64_t end = f->symbol->first + f->symbol->count;
    if (f->author == BY_NOBODY || f->row < end - 1 - FAN_POINTS) {
        return;
    }
    double outcome = panel_outcome(panel, f->row, 1, end);
    json_t *points = json_object_get(fan_chart->by_symbol, name);
    if (isnan(outcome) || !text_is_utf8(name, strlen(name)) ||
        (!points && json_object_size(fan_chart->by_symbol) == FAN_SYMBOLS)) {
        return;
    }
    if (!points) {
        if (!fan_chart->by_symbol) {
            fan_chart->by_symbol = json_object();
        }
        json_put(&fan_chart->by_symbol, name, json_array());
        points = json_object_get(fan_chart->by_symbol, name);
    }
    json_t *point =
        json_pack("[so]", time_format(panel->times[f->row + 1], panel->fit->dates_only).text,
                  json_figure(panel_value(panel, f->row, outcome)));
    for (int q = 0; q < panel->job->quantiles.count; q++) {
        json_push(&point, json_figure(panel_value(panel, f->row, f->levels[q])));
    }
    json_array_append_new(points, point);
}
