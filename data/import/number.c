#include "data/import/number.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

enum { MAX_DIGITS = 64 };

bool number_plain_text(char plain[PLAIN_BYTES], const char *text) {
    char *out = plain;
    for (; *text && out < plain + PLAIN_BYTES - 1; text++) {
        gunichar code = *text & 0x80 ? g_utf8_get_char_validated(text, -1) : 0;
        char like = 0;
        if (code == U'\u00a0' || code == U'\u2009' || code == U'\u202f' || code == U'\u2019') {
            like = ' ';
        } else if (code == U'\u2013' || code == U'\u2212') {
            like = '-';
        } else if (code >= U'！' && code <= U'～') {
            like = (char)(code - U'！' + '!');
        }
        if (like) {
            *out++ = like;
            text += g_unichar_to_utf8(code, NULL) - 1;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
    return !*text;
}

static bool take(const char **text, char wanted) {
    bool found = **text == wanted;
    *text += found;
    return found;
}

static void skip_currency(const char **text) {
    static const char *const signs[] = {"US$", "R$",  "$",   "€",   "£",   "¥",   "₹", "₩",
                                        "₽", "USD", "EUR", "GBP", "CHF", "JPY", NULL};
    take(text, ' ');
    for (const char *const *sign = signs; *sign && **text && !g_ascii_isdigit(**text); sign++) {
        if (g_str_has_prefix(*text, *sign)) {
            *text += strlen(*sign);
            break;
        }
    }
    *text += strspn(*text, " ");
}

/* The whole part's digits. Groups are of three, or of two before the last as in India. */
static bool take_whole(char **out, const char *end, const char **text, char separator) {
    const char *first = *text;
    for (int group = 0;; group++) {
        int size = 0;
        for (; g_ascii_isdigit(**text) && *out < end; size++) {
            *(*out)++ = *(*text)++;
        }
        const char *next = *text;
        bool more = take(&next, separator) || take(&next, ' ') || take(&next, '\'');
        if (!more || !g_ascii_isdigit(*next)) {
            return group == 0 || size == 3;
        }
        if (size > 3 || size < (group ? 2 : 1) || *first == '0') {
            return false;
        }
        *text = next;
    }
}

static int take_exponent(const char **text) {
    static const char suffixes[] = "KkMBT%";
    static const int powers[] = {3, 3, 6, 9, 12, -2};
    const char *at = *text;
    if ((*at == 'e' || *at == 'E') && g_ascii_isdigit(at[1 + (at[1] == '-' || at[1] == '+')])) {
        long power = strtol(at + 1, (char **)text, 10);
        return (int)CLAMP(power, -999, 999);
    }
    take(&at, ' ');
    const char *suffix = *at ? strchr(suffixes, *at) : NULL;
    if (!suffix) {
        return 0;
    }
    *text = at + 1;
    return powers[suffix - suffixes];
}

static double parse_fully(const char *written, Mark mark) {
    char plain[PLAIN_BYTES] = "";
    char digits[MAX_DIGITS + 16];
    char *out = digits;
    const char *text = number_plain_text(plain, written) ? plain : "";
    skip_currency(&text);
    bool bracketed = take(&text, '(');
    bool negative = !take(&text, '+') && take(&text, '-');
    skip_currency(&text);
    if (!take_whole(&out, digits + MAX_DIGITS, &text, mark == MARK_POINT ? ',' : '.')) {
        return NAN;
    }
    int power = 0;
    if (*text == (mark == MARK_POINT ? '.' : ',')) {
        for (text++; g_ascii_isdigit(*text) && out < digits + MAX_DIGITS; power--) {
            *out++ = *text++;
        }
    }
    power += take_exponent(&text);
    negative = negative || take(&text, '-');
    skip_currency(&text);
    if (bracketed && !take(&text, ')')) {
        return NAN;
    }
    skip_currency(&text);
    if (out == digits || *text) {
        return NAN;
    }
    snprintf(out, 16, "e%d", power);
    double value = strtod(digits, NULL);
    return isinf(value) ? NAN : copysign(value, negative || bracketed ? -1 : 1);
}

/* Up to 15 digits and a mark: both the digits and the power of ten are exact, so the quotient is
 * rounded just as strtod() would round it. Returns the digits after the mark, or -1. */
static int parse_plain(double *value, const char *text, char mark) {
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    bool negative = *text == '-';
    const char *first = text += negative;
    uint64_t whole = 0;
    int decimals = 0;
    for (; (unsigned)(*text - '0') <= 9; text++) {
        whole = whole * 10 + (unsigned)(*text - '0');
    }
    if (*text == mark) {
        for (text++; (unsigned)(*text - '0') <= 9; text++, decimals++) {
            whole = whole * 10 + (unsigned)(*text - '0');
        }
    }
    if (*text || text == first || text[-1] == mark || text - first > 15) {
        return -1;
    }
    *value = (double)(negative ? -(int64_t)whole : (int64_t)whole) / powers[decimals];
    return decimals;
}

static double number_value(const char *text, Mark mark) {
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

Cell number_cell(GString *text) {
    double value = 0;
    char *end = "";
    if (parse_plain(&value, text->str, '.') < 0) {
        value = g_ascii_strtod(text->str, &end);
        if (!*end && value == floor(value) && fabs(value) < 1e19 && strpbrk(text->str, "eE")) {
            g_string_printf(text, "%.0f", value); /* it may be an epoch, or a code */
            end = "";
        }
    }
    return (Cell){*end || !isfinite(value) ? CELL_TEXT : CELL_NUMBER, text->str, value};
}

double number_in(Cell cell, Mark mark) {
    if (cell.kind == CELL_TEXT) {
        return number_value(cell.text, mark);
    }
    return cell.kind == CELL_NUMBER || cell.kind == CELL_FORMULA ? cell.number : NAN;
}

bool number_is_in(Cell cell) {
    return !isnan(number_in(cell, MARK_POINT)) || !isnan(number_in(cell, MARK_COMMA));
}

bool number_is_missing(Cell cell) {
    static const char *const marks[] = {"…", "...", "..", ":", "n/d", "n/e", "n.d.", "k.A.", NULL};
    if (cell.kind != CELL_TEXT || g_ascii_isdigit(*cell.text)) {
        return cell.kind == CELL_MISSING;
    }
    bool is_error = cell.text[0] == '#' && g_ascii_isupper(cell.text[1]); /* a spreadsheet's */
    return is_error || text_is_missing(cell.text) || g_strv_contains(marks, cell.text);
}
