/* Terms of the user's known inputs: each one's value at a step, and how far that lies from what it
 * was at the origin, at the same time of earlier seasons and over the recent window. A category
 * counts as a flag for each of its first values; the argument says which. */
#include "data/inputs/inputs.h"
#include "data/seasons.h"
#include "forecast/members/regression/outlook.h"

enum { MOST_KNOWN = 8 }; /* inputs that the regression takes */

static double read_input(float input, const Term *term) {
    return term->argument > 0 ? input == term->argument : input;
}

static double known_at(const Outlook *o, const Term *term, int h) {
    const Fit *fit = o->origin.panel->fit;
    int first = seasons_first_known(fit);
    return read_input(o->known[h * (fit->feature_count - first) + term->input - first], term);
}

static double known_before(const Outlook *o, const Term *term, int back) {
    if (back < 0) {
        return NAN;
    }
    return read_input(panel_input(o->origin.panel, o->origin.row - back, term->input), term);
}

static double mean_before(const Outlook *o, const Term *term, int bars) {
    double sum = 0;
    bars = MIN(bars, o->origin.panel->bars[o->origin.row].age);
    for (int back = 0; back < bars; back++) {
        sum += known_before(o, term, back);
    }
    return sum / bars;
}

static bool is_taken(const Fit *fit, int input) {
    int earlier = 0;
    for (int i = seasons_first_known(fit); i < input; i++) {
        earlier += fit->features[i].family->is_users;
    }
    return fit->features[input].family->is_users && earlier < MOST_KNOWN;
}

static bool suits_any(const Panel *panel, const Term *term) {
    const Fit *fit = panel->fit;
    int categories = fit_categories(fit, &fit->features[term->input]);
    return is_taken(fit, term->input) &&
           (categories > 0 ? term->argument > 0 && term->argument < categories
                           : term->argument == 0);
}

static bool suits_real(const Panel *panel, const Term *term) {
    return suits_any(panel, term) && !inputs_is_flag(panel->fit, term->input);
}

static bool suits_seasons(const Panel *panel, const Term *term) {
    return suits_real(panel, term) && panel->fit->pooled.rhythm.season > 1;
}

#define KNOWN_TERM(id, its_terms, when)                                                            \
    const Column column_##id = {.name = #id,                                                       \
                                .long_seasons = 2,                                                 \
                                .of_level = true,                                                  \
                                .reads_input = true,                                               \
                                .input_role = ROLE_KNOWN,                                          \
                                .fill_steps = fill_##id,                                           \
                                .terms = its_terms,                                                \
                                .suits = when}

#define WITH_CATEGORIES(id)                                                                        \
    id " " id "(1) " id "(2) " id "(3) " id "(4) " id "(5) " id "(6) " id "(7) " id "(8)"

static void fill_known(double *out, const Outlook *o, const Term *term) {
    for (int h = 0; h < o->horizon; h++) {
        out[h] = known_at(o, term, h);
    }
}

KNOWN_TERM(known, WITH_CATEGORIES("known"), suits_any);

/* Its mean over the steps so far. */
static void fill_known_path(double *out, const Outlook *o, const Term *term) {
    double sum = 0;
    for (int h = 0; h < o->horizon; h++) {
        sum += known_at(o, term, h);
        out[h] = sum / (h + 1);
    }
}

KNOWN_TERM(known_path, WITH_CATEGORIES("known_path"), suits_any);

static void fill_less(double *out, const Outlook *o, const Term *term, double base) {
    for (int h = 0; h < o->horizon; h++) {
        out[h] = known_at(o, term, h) - base;
    }
}

static void fill_known_since_origin(double *out, const Outlook *o, const Term *term) {
    fill_less(out, o, term, known_before(o, term, 0));
}

KNOWN_TERM(known_since_origin, "known_since_origin", suits_any);

static void fill_known_over_window(double *out, const Outlook *o, const Term *term) {
    fill_less(out, o, term, mean_before(o, term, rhythm_window(outlook_rhythm(o))));
}

KNOWN_TERM(known_over_window, "known_over_window", suits_real);

static void fill_since(double *out, const Outlook *o, const Term *term, int season) {
    for (int h = 0; h < o->horizon; h++) {
        out[h] = known_at(o, term, h) - known_before(o, term, outlook_back(o, h, season, 1));
    }
}

static void fill_known_since_season(double *out, const Outlook *o, const Term *term) {
    fill_since(out, o, term, outlook_rhythm(o).season);
}

KNOWN_TERM(known_since_season, "known_since_season", suits_seasons);

static void fill_known_since_long_season(double *out, const Outlook *o, const Term *term) {
    fill_since(out, o, term, outlook_rhythm(o).long_season);
}

KNOWN_TERM(known_since_long_season, "known_since_long_season", suits_seasons);

/* Less its mean at the step's time, in the window's seasons. */
static void fill_known_over_same_time(double *out, const Outlook *o, const Term *term) {
    Rhythm rhythm = outlook_rhythm(o);
    int seasons = rhythm_window_seasons(rhythm);
    for (int h = 0; h < o->horizon; h++) {
        double sum = 0;
        for (int k = 1; k <= seasons; k++) {
            sum += known_before(o, term, outlook_back(o, h, rhythm.season, k));
        }
        out[h] = known_at(o, term, h) - sum / seasons;
    }
}

KNOWN_TERM(known_over_same_time, "known_over_same_time", suits_seasons);

/* Its mean over the whole horizon, less that over as many bars before. */
static void fill_known_horizon_change(double *out, const Outlook *o, const Term *term) {
    fill_known_path(out, o, term);
    double change = out[o->horizon - 1] - mean_before(o, term, MIN(o->horizon, SEASON_REACH));
    for (int h = 0; h < o->horizon; h++) {
        out[h] = change;
    }
}

KNOWN_TERM(known_horizon_change, "known_horizon_change", suits_real);

/* Its mean over the whole horizon, less its value at the step. */
static void fill_known_horizon(double *out, const Outlook *o, const Term *term) {
    fill_known_path(out, o, term);
    double mean = out[o->horizon - 1];
    for (int h = 0; h < o->horizon; h++) {
        out[h] = mean - known_at(o, term, h);
    }
}

KNOWN_TERM(known_horizon, "known_horizon", suits_real);
