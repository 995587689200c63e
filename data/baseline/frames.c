#include "data/baseline/frames.h"

void frames_of_baseline(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                        const uint8_t *slots) {
    uint8_t as_they_came[MAX_HORIZON];
    for (int h = 0; !slots && h < panel->job->horizon; h++) {
        as_they_came[h] = panel->bars[row + h + 1].slot;
    }
    panel->fit->baseline->forecast(frames, panel, symbol, row, slots ? slots : as_they_came);
}

double frame_unit(const Panel *panel, int64_t row) {
    const Bar *bar = &panel->bars[row];
    return panel->kind->own_unit
               ? sqrt(((double)bar->unit * bar->unit + (double)bar->calm * bar->calm) / 2)
               : 1;
}

Frame frame_of_regression(const Panel *panel, int64_t row, int h, Frame baseline) {
    if (!panel->factors) {
        return baseline;
    }
    int64_t at = row * panel->job->horizon + h;
    double shift = panel->shifts ? frame_unit(panel, row) * panel->shifts[at] : 0;
    return (Frame){.center = baseline.center + shift, .scale = baseline.scale * panel->factors[at]};
}

Frame frame_of_network(const Panel *panel, const PanelSymbol *symbol, int64_t row, int h,
                       Frame baseline) {
    if (panel->job->target.anchor) {
        return frame_of_regression(panel, row, h, baseline);
    }
    if (panel->kind->prices) {
        return baseline;
    }
    Scaler scaler = panel_level_scaler(panel, symbol, row);
    return (Frame){.center = scaler.mean, .scale = scaler.deviation};
}

Frame frame_of_naive(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    const Bar *bar = &panel->bars[row];
    return (Frame){.center = panel_latest(panel, row),
                   .scale = panel->kind->outcome ? 1
                            : symbol->number < 0 ? bar->unit
                                                 : panel_fit(panel, symbol)->change};
}

void frames_as_they_came(Frame *frames, const Panel *panel, const PanelSymbol *symbol,
                         int64_t row) {
    frames_of_baseline(frames, panel, symbol, row, NULL);
}
