#include <stdio.h>

#include "base/decimal.h"
#include "tests/unit.h"

static void assert_as_printf(double value) {
    static const int digits[] = {1, 6, 10, 17};
    for (int i = 0; i < COUNT_OF(digits); i++) {
        char found[DECIMAL_ROOM];
        char expected[DECIMAL_ROOM];
        assert_int_equal(decimal_format(found, value, digits[i]),
                         snprintf(expected, sizeof expected, "%.*g", digits[i], value));
        assert_string_equal(found, expected);
    }
}

TEST(edges_ties_and_oddities_are_written_as_printf_does) {
    static const double values[] = {
        0, 1, 0.5, 0.975, 1.0000000005, 2.5, 9.9999999995, 9.9999999994, 9.99999999949999};
    for (int i = 0; i < COUNT_OF(values); i++) {
        for (int power = -8; power <= 12; power++) {
            double value = values[i] * pow(10, power);
            assert_as_printf(-value);
            assert_as_printf(nextafter(value, 0));
            assert_as_printf(nextafter(value, INFINITY));
        }
    }
    assert_as_printf(NAN);
    assert_as_printf(-INFINITY);
}

TEST(random_numbers_are_written_as_printf_does) {
    uint32_t seed = 0;
    for (int i = 0; i < 50000; i++) {
        double numerator = (double)draw(&seed, 2000000000) - 1e9;
        double denominator = (double)draw(&seed, 1000) + 1;
        assert_as_printf(numerator / denominator * pow(10, (double)draw(&seed, 18) - 13));
    }
}

RUN_TESTS(CASE(edges_ties_and_oddities_are_written_as_printf_does),
          CASE(random_numbers_are_written_as_printf_does))
