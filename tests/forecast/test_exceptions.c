#include <math.h>

#include "forecast/risk/exceptions.h"
#include "tests/unit.h"

static Exceptions of_count(int exceptions, int observations) {
    return (Exceptions){.exceptions = exceptions, .observations = observations};
}

/* The Basel Committee's supervisory framework for backtesting (1996), table 2. */
TEST(the_zones_of_250_days_are_basels) {
    for (int count = 0; count < 15; count++) {
        assert_string_equal(exceptions_zone(count), count < 5    ? "green"
                                                    : count < 10 ? "yellow"
                                                                 : "red");
    }
}

TEST(the_window_holds_exactly_250_days_and_the_worst_is_remembered) {
    BaselWindow window = {0};
    BaselRecord record = {0};
    for (int day = 1; day <= 460; day++) {
        exceptions_slide(&window, day > 200 && day <= 300 && day % 10 == 0);
        exceptions_record(&record, &window, day);
        assert_int_equal(record.exists, day >= 250);
    }
    assert_int_equal(record.latest, 9);
    assert_int_equal(record.worst, 10);
    assert_int_equal(record.worst_through, 459);
}

/* Kupiec (1995): the counts that the test accepts at 5%. */
TEST(kupiecs_test_accepts_the_published_counts) {
    static const struct {
        double level;
        int days, least, most;
    } regions[] = {{0.99, 510, 2, 10},    {0.99, 1000, 5, 16}, {0.975, 255, 3, 11},
                   {0.975, 1000, 16, 35}, {0.95, 255, 7, 20},  {0.95, 1000, 38, 64}};
    for (size_t i = 0; i < sizeof regions / sizeof *regions; i++) {
        for (int count = 0; count < 80; count++) {
            Exceptions tally = of_count(count, regions[i].days);
            assert_int_equal(exceptions_kupiec_p(&tally, regions[i].level) > 0.05,
                             count >= regions[i].least && count <= regions[i].most);
        }
    }
}

/* Jorion, Value at Risk, chapter 6: 20 exceptions in 252 days, six of them after another, give a
 * ratio of 3.91 for their share at 95%, and 9.53 for their independence. */
TEST(the_ratios_are_those_of_jorions_example) {
    Exceptions tally = {.observations = 252, .exceptions = 20, .transitions = {{218, 14}, {14, 6}}};
    assert_true(fabs(exceptions_kupiec_p(&tally, 0.95) / erfc(sqrt(3.91 / 2)) - 1) < 0.005);
    assert_true(fabs(exceptions_independence_p(&tally) / erfc(sqrt(9.53 / 2)) - 1) < 0.005);
}

RUN_TESTS(CASE(the_zones_of_250_days_are_basels),
          CASE(the_window_holds_exactly_250_days_and_the_worst_is_remembered),
          CASE(kupiecs_test_accepts_the_published_counts),
          CASE(the_ratios_are_those_of_jorions_example))
