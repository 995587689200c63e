/* The target's own past, as its baseline standardises it: its latest move, and its slower one. */
#include "data/panel.h"

static bool compute_move(double *cells, Panel *panel, const Bars *bars, const Feature *feature,
                         Error *error) {
    (void)bars, (void)feature, (void)error;
    for (int64_t row = 0; row < panel->rows; row++) {
        cells[row] = panel->own_inputs[row].move;
    }
    return true;
}

static bool compute_trend(double *cells, Panel *panel, const Bars *bars, const Feature *feature,
                          Error *error) {
    (void)bars, (void)feature, (void)error;
    for (int64_t row = 0; row < panel->rows; row++) {
        cells[row] = panel->own_inputs[row].trend;
    }
    return true;
}

const InputFamily input_target = {
    .name = "target",
    .implicit = true,
    .type = INPUT_REAL,
    .history = HISTORY_BARS,
    .compute = compute_move,
};

const InputFamily input_target_trend = {
    .name = "target_trend",
    .implicit = true,
    .type = INPUT_REAL,
    .history = HISTORY_BARS,
    .compute = compute_trend,
};
