#include "data/import/basis.h"

#include <math.h>

#define LEAST_CHANGE 1e-4 /* a smaller one is the vendor's rounding */
#define SPLIT_CHANGE 0.05 /* that a lone bar, which may have been open, needs to count */

static void keep(Overlap pair[2], int count, const Overlap *overlap, int direction) {
    if (count == 0 || direction * (overlap->time - pair[0].time) < 0) {
        pair[1] = pair[0];
        pair[0] = *overlap;
    } else if (count == 1 || direction * (overlap->time - pair[1].time) < 0) {
        pair[1] = *overlap;
    }
}

/* How far off a price may be, as a share, if it was rounded to cents or to four places. */
static double rounding(double x) {
    return (fabs(x * 100 - round(x * 100)) < 1e-6 ? 0.01 : 0.0001) / fabs(x);
}

/* Whether two values moved as one series does: from another vendor, scaled, or shifted. */
static bool move_alike(double was, double is, double next_was, double next_is) {
    double gap = fmin(fabs(is / was - 1), fabs(next_is / next_was - 1));
    double share = gap < 0.1 ? 0.5 : 0.1; /* of the move, by which the two may differ */
    double old_return = next_was / was - 1;
    double new_return = next_is / is - 1;
    double slack = fmax(rounding(was), rounding(next_was)) + fmax(rounding(is), rounding(next_is));
    return gap < 0.01 ||
           fabs(new_return - old_return) <=
               share * fmax(fabs(new_return), fabs(old_return)) + slack ||
           fabs((next_is - is) - (next_was - was)) <= share * fabs(next_was - was);
}

void basis_note(Basis *b, const Overlap *overlap) {
    keep(b->first, b->count, overlap, 1);
    keep(b->last, b->count, overlap, -1);
    b->count += b->count < 2;

    double was = b->previous.was[BASIS_LEAD];
    double is = b->previous.is[BASIS_LEAD];
    double next_was = overlap->was[BASIS_LEAD];
    double next_is = overlap->is[BASIS_LEAD];
    b->previous = *overlap;
    if (!overlap->is_new && isnormal(was * is * next_was * next_is)) {
        b->steps++;
        if (!move_alike(was, is, next_was, next_is)) {
            b->unrelated++;
            b->gaps += fabs(next_is - next_was);
            b->moves += fmax(fabs(next_is - is), fabs(next_was - was));
        }
    }
}

static double ratio_of(const Overlap *overlap, int field) {
    return overlap->is[field] > 0 && overlap->was[field] > 0
               ? overlap->is[field] / overlap->was[field]
               : NAN;
}

/* Whether two ratios are one change, within what rounding to cents explains. */
static bool agree(double a, double b) {
    return fabs(a - 1) > LEAST_CHANGE && fabs(log(a / b)) < 0.25 * fmin(fabs(log(a)), 0.04);
}

/* The factor by which a field was restated, or 1. */
static double factor_of(const Basis *basis, const Overlap pair[2], int field) {
    double ratio = ratio_of(&pair[0], field);
    double close = ratio_of(&pair[0], BASIS_CLOSE);
    if (basis->count > 1 && agree(ratio, ratio_of(&pair[1], field))) {
        return ratio;
    }
    if (field == BASIS_ADJUSTED && close == 1 && fabs(ratio - 1) > LEAST_CHANGE) {
        /* The next bar may be the first after the dividend; if later ones were there, it is a
         * correction. */
        return pair[1].time == basis->last[0].time || basis->count == 1 ? ratio : 1;
    }
    bool whole_bar = basis->count == 1 && fabs(close - 1) > SPLIT_CHANGE &&
                     agree(close, ratio_of(&pair[0], BASIS_OPEN)) &&
                     move_alike(pair[0].was[BASIS_OPEN], pair[0].is[BASIS_OPEN],
                                pair[0].was[BASIS_CLOSE], pair[0].is[BASIS_CLOSE]);
    return whole_bar && !isnan(ratio) ? ratio : 1;
}

static bool restate(json_t *warnings, const Update *u, double price, double adjusted, double volume,
                    Error *error) {
    if (!sql_run(u->db, error,
                 "UPDATE bars SET (open, high, low, close, adj_close, volume) = (SELECT open * p, "
                 "high * p, low * p, close * p, adj_close * %!.17g, volume * %!.17g FROM (SELECT "
                 "%!.17g AS p)) WHERE symbol = %Q AND time < %Q",
                 adjusted, volume, price, u->symbol, u->first)) {
        return error_prefix(error, "restating the bars of %s on a new basis", u->symbol);
    }
    json_array_append_new(
        warnings,
        json_sprintf("%s has moved to a new basis, as after a split or a dividend, so its "
                     "%d bars before %s are restated: prices by %.6g, adj_close by %.6g",
                     u->symbol, sqlite3_changes(u->db), u->first, price, adjusted));
    return true;
}

/* A forecast may be revised, so recent bars may change freely within a few of their own moves. */
static bool is_another_series(const Basis *b, const Update *u) {
    bool is_far = 2 * b->unrelated > b->steps && b->gaps > 4 * b->moves;
    bool rewrites_history =
        4 * b->unrelated > b->steps && b->unrelated >= (u->has_older ? 200 : 10);
    return is_far || rewrites_history;
}

bool basis_settle(json_t *warnings, const Basis *b, const Update *u, Error *error) {
    if (is_another_series(b, u)) {
        return error_input(error,
                           "its values of %s differ from the stored ones as another series would; "
                           "give it another name with --symbol, or use another --database. To "
                           "replace them, first delete that symbol's rows from the table bars",
                           u->symbol);
    }
    if (b->count == 0 || 2 * b->unrelated > b->steps) {
        return true;
    }
    if (u->has_newer && (factor_of(b, b->last, BASIS_CLOSE) != 1 ||
                         (b->count > 1 && factor_of(b, b->last, BASIS_ADJUSTED) != 1))) {
        return error_input(error,
                           "its bars of %s are on another basis than the stored ones after %s, as "
                           "before a split or a dividend; fetch them again, up to today",
                           u->symbol, u->last);
    }
    double price = factor_of(b, b->first, BASIS_CLOSE);
    double adjusted = factor_of(b, b->first, BASIS_ADJUSTED);
    if (!u->has_older || (price == 1 && adjusted == 1)) {
        return true;
    }
    if (!u->knows_mark && fabs(fabs(log10(price)) - 3) < 0.01) {
        return error_input(error,
                           "its prices of %s differ from the stored ones by a factor of 1000; say "
                           "which its decimal mark is, with --decimal point or comma",
                           u->symbol);
    }
    double volume = price == 1 ? 1 : factor_of(b, b->first, BASIS_VOLUME);
    return restate(warnings, u, price, adjusted, volume, error);
}
