#include "data/import/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum { MAX_DIGITS = 64 };

/* In UTF-8, and then in Windows-1252. */
static const char *const currencies[] = {"US$", "R$",  "$",    "€",    "£",    "¥", "₹",
                                         "₩",   "₽", "\x80", "\xa3", "\xa5", NULL};
static const char *const minuses[] = {"-", "\u2212", "\u2013", "\x96", NULL};
static const char *const spaces[] = {" ", "\u00a0", "\u202f", "\xa0", NULL};
static const char *const apostrophes[] = {"'", "\u2019", NULL};

static bool is_digit(char c) {
    return (unsigned)(c - '0') <= 9;
}

static bool take(const char **text, const char *const *choices) {
    for (; *choices; choices++) {
        if (**text == **choices && strncmp(*text, *choices, strlen(*choices)) == 0) {
            *text += strlen(*choices);
            return true;
        }
    }
    return false;
}

static void skip_currency(const char **text) {
    take(text, spaces);
    take(text, currencies);
    take(text, spaces);
}

/* The whole part's digits. Groups are of three, or of two before the last as in India. */
static bool take_whole(char **out, const char *end, const char **text, char separator) {
    const char *first = *text;
    for (int group = 0;; group++) {
        int size = 0;
        for (; is_digit(**text) && *out < end; size++) {
            *(*out)++ = *(*text)++;
        }
        const char *next = *text;
        bool more =
            (*next == separator && *next++) || take(&next, spaces) || take(&next, apostrophes);
        if (!more || !is_digit(*next)) {
            return group == 0 || size == 3;
        }
        if (size > 3 || size < (group ? 2 : 1) || *first == '0') {
            return false;
        }
        *text = next;
    }
}

static int take_exponent(const char **text) {
    static const struct {
        const char *name;
        int power;
    } suffixes[] = {{"K", 3}, {"k", 3}, {"M", 6}, {"B", 9}, {"T", 12}, {"%", -2}};
    const char *at = *text;
    if ((*at == 'e' || *at == 'E') && is_digit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        long power = strtol(at + 1, (char **)text, 10);
        return (int)CLAMP(power, -999, 999);
    }
    take(&at, spaces);
    for (int i = 0; i < COUNT_OF(suffixes); i++) {
        if (*at == *suffixes[i].name) {
            *text = at + 1;
            return suffixes[i].power;
        }
    }
    return 0;
}

static double parse_fully(const char *text, Mark mark) {
    char digits[MAX_DIGITS + 16];
    char *out = digits;
    bool bracketed = *text == '(';
    text += bracketed;
    bool negative = take(&text, minuses);
    text += !negative && *text == '+';
    skip_currency(&text);
    negative = negative || take(&text, minuses);
    if (!take_whole(&out, digits + MAX_DIGITS, &text, mark == MARK_POINT ? ',' : '.')) {
        return NAN;
    }
    int power = 0;
    if (*text == (mark == MARK_POINT ? '.' : ',')) {
        for (text++; is_digit(*text) && out < digits + MAX_DIGITS; power--) {
            *out++ = *text++;
        }
    }
    power += take_exponent(&text);
    skip_currency(&text);
    if (out == digits || strcmp(text, bracketed ? ")" : "") != 0) {
        return NAN;
    }
    snprintf(out, 16, "e%d", power);
    double value = strtod(digits, NULL);
    return isinf(value) ? NAN : negative || bracketed ? -value : value;
}

/* Up to 15 digits and a mark: both the digits and the power of ten are exact, so the quotient is
 * rounded just as strtod() would round it. Returns the digits after the mark, or -1. */
static int parse_plain(double *value, const char *text, char mark) {
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    bool negative = *text == '-';
    const char *first = text += negative;
    const char *point = NULL;
    int64_t whole = 0;
    for (; text - first < 15 && (is_digit(*text) || (*text == mark && !point)); text++) {
        point = *text == mark ? text : point;
        whole = *text == mark ? whole : whole * 10 + (*text - '0');
    }
    if (*text || text == first || point == text - 1) {
        return -1;
    }
    int decimals = point ? (int)(text - point - 1) : 0;
    *value = (double)(negative ? -whole : whole) / powers[decimals];
    return decimals;
}

double number_value(const char *text, Mark mark) {
    double value = 0;
    return parse_plain(&value, text, mark == MARK_POINT ? '.' : ',') >= 0 ? value
                                                                          : parse_fully(text, mark);
}

Number number_parse(const char *text) {
    double value = 0;
    int decimals = parse_plain(&value, text, '.');
    if (decimals >= 0) { /* the point can be a thousands mark only as in 12.345 */
        bool grouped = decimals == 3 && fabs(value) >= 1 && fabs(value) < 1000;
        return (Number){{value, grouped ? round(value * 1000) : decimals ? NAN : value}};
    }
    return (Number){{number_value(text, MARK_POINT), number_value(text, MARK_COMMA)}};
}
