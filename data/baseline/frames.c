#include "data/baseline/frames.h"

void frames_of_baseline(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                        const uint8_t *slots) {
    uint8_t as_they_came[MAX_HORIZON];
    for (int h = 0; !slots && h < panel->job->horizon; h++) {
        as_they_came[h] = panel->bars[row + h + 1].slot;
    }
    panel->fit->baseline->forecast(frames, panel, symbol, row, slots ? slots : as_they_came);
}

Frame frame_of_network(const Panel *panel, const PanelSymbol *symbol, int64_t row, Frame baseline) {
    if (panel->job->target.anchor || panel->kind->relative) {
        return baseline;
    }
    Scaler scaler = panel_level_scaler(panel, symbol, row);
    return (Frame){.center = scaler.mean, .scale = scaler.deviation};
}

Frame frame_of_naive(const Panel *panel, const PanelSymbol *symbol, int64_t row) {
    const Bar *bar = &panel->bars[row];
    return (Frame){.center = bar->level,
                   .scale = symbol->number < 0 ? bar->unit : panel_fit(panel, symbol)->change};
}
