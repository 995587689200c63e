#include "data/import/basis.h"

#include <math.h>

#define LEAST_CHANGE 1e-4 /* a smaller one is the vendor's rounding */
#define SPLIT_CHANGE 0.05 /* that a lone bar, which may have been open, needs to count */

const char *const basis_fields[BASIS_FIELDS] = {"open", "close", "adj_close", "volume"};

static void keep(Overlap pair[2], int count, const Overlap *overlap, int direction) {
    if (count == 0 || direction * (overlap->time - pair[0].time) < 0) {
        pair[1] = pair[0];
        pair[0] = *overlap;
    } else if (count == 1 || direction * (overlap->time - pair[1].time) < 0) {
        pair[1] = *overlap;
    }
}

void basis_note(Basis *basis, const Overlap *overlap) {
    keep(basis->first, basis->count, overlap, 1);
    keep(basis->last, basis->count, overlap, -1);
    basis->count += basis->count < 2;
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
                     agree(close, ratio_of(&pair[0], BASIS_OPEN));
    return whole_bar && !isnan(ratio) ? ratio : 1;
}

static bool has_bars(bool *has, sqlite3 *db, const char *symbol, const char *relation,
                     const char *time, Error *error) {
    sqlite3_stmt *query = NULL;
    bool ok = sql_prepare(&query, db, error, "SELECT 1 FROM bars WHERE symbol = %Q AND time %s %Q",
                          symbol, relation, time);
    *has = sql_next(query, &ok, error);
    sqlite3_finalize(query);
    return ok;
}

static bool restate(sqlite3 *db, const char *symbol, const char *before, double price,
                    double adjusted, double volume, Error *error) {
    sqlite3_stmt *update = NULL;
    bool ok = sql_prepare(
        &update, db, error,
        "UPDATE bars SET open = open * ?1, high = high * ?1, low = low * ?1, close = close * ?1,"
        " adj_close = adj_close * ?2, volume = volume * ?3 WHERE symbol = %Q AND time < %Q",
        symbol, before);
    if (ok) {
        sqlite3_bind_double(update, 1, price);
        sqlite3_bind_double(update, 2, adjusted);
        sqlite3_bind_double(update, 3, volume);
    }
    sql_next(update, &ok, error);
    sqlite3_finalize(update);
    return ok;
}

bool basis_settle(json_t **warnings, const Basis *b, sqlite3 *db, const char *symbol,
                  const char *first, const char *last, Error *error) {
    if (b->count == 0) {
        return true;
    }
    bool has_newer = false;
    if (factor_of(b, b->last, BASIS_CLOSE) != 1 ||
        (b->count > 1 && factor_of(b, b->last, BASIS_ADJUSTED) != 1)) {
        if (!has_bars(&has_newer, db, symbol, ">", last, error)) {
            return false;
        }
    }
    if (has_newer) {
        return error_input(
            error,
            "its bars of %s are on another basis than the stored ones after %s, as before a "
            "split or a dividend; fetch them again, up to today",
            symbol, last);
    }
    double price = factor_of(b, b->first, BASIS_CLOSE);
    double adjusted = factor_of(b, b->first, BASIS_ADJUSTED);
    if (price == 1 && adjusted == 1) {
        return true;
    }
    if (!restate(db, symbol, first, price, adjusted,
                 price == 1 ? 1 : factor_of(b, b->first, BASIS_VOLUME), error)) {
        return false;
    }
    if (sqlite3_changes(db) > 0) {
        json_push(warnings, json_sprintf("%s has moved to a new basis, as after a split or a "
                                         "dividend, so its %d bars before "
                                         "%s are restated: prices by %.6g, adj_close by %.6g",
                                         symbol, sqlite3_changes(db), first, price, adjusted));
    }
    return true;
}
