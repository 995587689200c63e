/* What the regression expects of the next bar, so that the network can see what it corrects. */
#include "data/panel.h"

enum { SHIFT, FACTOR };

static void copy_anchor(double *cells, const Panel *p, int which) {
    const float *anchors = which == FACTOR ? p->factors : p->shifts;
    for (int64_t row = 0; row < p->rows; row++) {
        float x = anchors ? anchors[row * p->job->horizon] : 0;
        cells[row] = !panel_has_baseline(p, row) ? NAN : which == FACTOR ? log((double)x) : x;
    }
}

static bool compute_move(double *cells, Panel *panel, const Bars *bars, const Feature *feature,
                         Error *error) {
    (void)bars, (void)feature, (void)error;
    copy_anchor(cells, panel, SHIFT);
    return true;
}

static bool compute_scale(double *cells, Panel *panel, const Bars *bars, const Feature *feature,
                          Error *error) {
    (void)bars, (void)feature, (void)error;
    copy_anchor(cells, panel, FACTOR);
    return true;
}

const InputFamily input_anchor_move = {
    .name = "anchor_move",
    .implicit = true,
    .type = INPUT_REAL,
    .anchored = true,
    .compute = compute_move,
};

const InputFamily input_anchor_scale = {
    .name = "anchor_scale",
    .implicit = true,
    .type = INPUT_REAL,
    .anchored = true,
    .compute = compute_scale,
};
