/* Terms that differ by step, in the frame of data/columns/window.c: the level at the step's time on
 * earlier days, and what the regression expects there. */
#include "forecast/members/regression/outlook.h"

static bool has_window(const Panel *panel, const Term *term) {
    (void)term;
    return recipe_has(&panel->fit->recipe, INGREDIENT_WIDTH);
}

static double level_before(const Outlook *o, int back) {
    if (back < 0) {
        return NAN;
    }
    const Bar *bar = &o->origin.panel->bars[o->origin.row - back];
    return bar->marks & MARK_HELD_BACK ? NAN : bar->level;
}

static void fill_seasons_before(double *out, const Outlook *o, int season, int seasons) {
    Frame frame = outlook_reference(&o->origin, 0);
    for (int h = 0; h < o->horizon; h++) {
        out[h] = frame_score(frame, level_before(o, outlook_back(o, h, season, seasons)));
    }
}

static void fill_days_before(double *out, const Outlook *o, const Term *term) {
    fill_seasons_before(out, o, outlook_rhythm(o).season, (int)term->argument);
}

const Column column_days_before = {
    .name = "days_before",
    .long_seasons = 2,
    .of_level = true,
    .fill_steps = fill_days_before,
    .terms = "days_before(1) days_before(2) days_before(3)",
    .suits = has_window,
};

static void fill_weeks_before(double *out, const Outlook *o, const Term *term) {
    fill_seasons_before(out, o, outlook_rhythm(o).long_season, (int)term->argument);
}

const Column column_weeks_before = {
    .name = "weeks_before",
    .long_seasons = 2,
    .of_level = true,
    .fill_steps = fill_weeks_before,
    .terms = "weeks_before(1)",
    .suits = has_window,
};

/* The mean at the step's time of day, on the window's days. */
static void fill_same_time(double *out, const Outlook *o, const Term *term) {
    (void)term;
    Rhythm rhythm = outlook_rhythm(o);
    Frame frame = outlook_reference(&o->origin, 0);
    for (int h = 0; h < o->horizon; h++) {
        double sum = 0;
        int present = 0;
        for (int days = 1; days <= rhythm_window_seasons(rhythm); days++) {
            double level = level_before(o, outlook_back(o, h, rhythm.season, days));
            if (!isnan(level)) {
                sum += level;
                present++;
            }
        }
        out[h] = frame_score(frame, sum / present);
    }
}

const Column column_same_time = {
    .name = "same_time",
    .long_seasons = 2,
    .of_level = true,
    .fill_steps = fill_same_time,
    .terms = "same_time",
    .suits = has_window,
};

/* These two are for the network alone. */
static void fill_anchor_center(double *out, const Outlook *o, const Term *term) {
    (void)term;
    for (int h = 0; h < o->horizon; h++) {
        out[h] = o->anchor ? o->anchor[h].center : NAN;
    }
}

const Column column_anchor_center = {.name = "anchor_center", .fill_steps = fill_anchor_center};

static void fill_anchor_spread(double *out, const Outlook *o, const Term *term) {
    (void)term;
    for (int h = 0; h < o->horizon; h++) {
        out[h] = o->anchor ? 1 + log(o->anchor[h].scale) : NAN; /* about 0 */
    }
}

const Column column_anchor_spread = {.name = "anchor_spread", .fill_steps = fill_anchor_spread};
