#include "base/decimal.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { MOST_QUICK_DIGITS = 10, MOST_LEADING_ZEROS = 3 };

#define NEAR_TIE 1e-4 /* far more than the one rounding of a product below 1e10 */

/* Each is exact. */
static const double powers[] = {1e0, 1e1, 1e2, 1e3,  1e4,  1e5,  1e6,
                                1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13};

/* `whole` over ten to the `decimals`, with no trailing zeros after the point. */
static int put_fixed(char *text, uint64_t whole, int decimals) {
    for (; decimals > 0 && whole % 10 == 0; decimals--) {
        whole /= 10;
    }
    char backwards[DECIMAL_ROOM];
    int count = 0;
    for (; whole > 0 || count <= decimals; whole /= 10) {
        backwards[count++] = (char)('0' + whole % 10);
    }
    int length = 0;
    while (count > 0) {
        if (count == decimals) {
            text[length++] = '.';
        }
        text[length++] = backwards[--count];
    }
    text[length] = '\0';
    return length;
}

/* It leaves to printf() whatever needs an exponent, or is too near a tie to round surely. */
int decimal_format(char text[DECIMAL_ROOM], double value, int digits) {
    double size = fabs(value);
    for (int decimals = 0; digits <= MOST_QUICK_DIGITS && decimals <= digits + MOST_LEADING_ZEROS;
         decimals++) {
        double scaled = size * powers[decimals];
        if (scaled < powers[digits - 1]) {
            continue;
        }
        if (!(scaled < powers[digits] - 1) || fabs(scaled - floor(scaled) - 0.5) < NEAR_TIE) {
            break;
        }
        int sign = value < 0;
        text[0] = '-';
        return sign + put_fixed(text + sign, (uint64_t)llrint(scaled), decimals);
    }
    return snprintf(text, DECIMAL_ROOM, "%.*g", digits, value);
}
