/* What a term that differs by step may look at, from one origin. */
#pragma once

#include "data/columns/span.h"
#include "forecast/members/member.h"

#define USUAL_WARPED_SCALE 0.3
#define MOST_WARPED_SCALE 1.0

struct Outlook {
    const Members *members;
    int horizon;
    Origin origin;

    /* These are there if some term's role is ROLE_KNOWN. */
    const Time *times;  /* [horizon], as they are expected at the origin */
    const float *known; /* [horizon, known inputs] */

    /* For the regression's own terms: the symbol's columns, and the origin's place among them. The
     * origin's baseline is then for bars that all have the origin's season. */
    Span *span;
    int64_t at;

    /* For the network's inputs: the frames that it corrects. */
    const Frame *anchor;
};

/* The frame that the regression measures a step's level in, before it has moved or scaled it. */
static inline Frame outlook_reference(const Origin *origin, int h) {
    const Panel *panel = origin->panel;
    if (panel->kept[INGREDIENT_WIDTH]) {
        return (Frame){.scale = 1,
                       .middle = panel_kept(panel, INGREDIENT_MIDDLE, origin->row),
                       .width = panel_kept(panel, INGREDIENT_WIDTH, origin->row)};
    }
    return (Frame){.center = origin->baseline[h].center,
                   .scale = panel_step_unit(panel, origin->row)};
}

/* The baseline's scale in that frame. After a spike it may be many widths, of which a window's
 * frame takes little notice, since sinh() would make a band of that many absurd. */
static inline double outlook_scale(const Origin *origin, int h) {
    Frame reference = outlook_reference(origin, h);
    double scale = origin->baseline[h].scale / frame_spread(reference);
    return reference.width > 0 ? sqrt(USUAL_WARPED_SCALE * asinh(scale)) : scale;
}

/* The bars from the origin back to the same time as step `h`, in the latest whole `seasons` that
 * have been seen; -1 if there is no such season, or the series is too young. */
static inline int outlook_back(const Outlook *outlook, int h, int season, int seasons) {
    if (season <= 1 || season > MOST_SEASON_BARS) {
        return -1;
    }
    int back = (CEIL_DIV(h + 1, season) + seasons - 1) * season - (h + 1);
    return back < outlook->origin.panel->bars[outlook->origin.row].age ? back : -1;
}

static inline Rhythm outlook_rhythm(const Outlook *outlook) {
    return panel_fit(outlook->origin.panel, outlook->origin.symbol)->rhythm;
}
