#include <time.h>

#include "base/date.h"
#include "base/file.h"
#include "base/sorted.h"
#include "base/system.h"
#include "base/text.h"
#include "base/zone.h"
#include "tests/unit.h"

TEST(dates_agree_with_the_c_library) {
    for (time_t seconds = -6000000000; seconds < 7000000000; seconds += 1234567) {
        char want[40];
        struct tm parts;
        Time parsed = 0;
        strftime(want, sizeof want, "%F %T", gmtime_r(&seconds, &parts));
        assert_string_equal(time_format(seconds, false).text, want);
        assert_true(time_parse(&parsed, NULL, want) && parsed == seconds);
        assert_int_equal((time_weekday(seconds) + 1) % 7, parts.tm_wday);
        strftime(want, sizeof want, "%V", &parts);
        assert_int_equal(time_iso_week(seconds), strtol(want, NULL, 10));
    }
}

TEST(a_quantile_is_that_of_the_sorted_values) {
    for (uint32_t seed = 0; seed < 20000;) {
        double values[41];
        for (int i = 0; i < COUNT_OF(values); i++) {
            values[i] = (double)draw(&seed, 30);
        }
        int64_t rank = draw(&seed, 40);
        double found = quantile_of(values, COUNT_OF(values), ((double)rank + 0.5) / 40);
        sort_doubles(values, COUNT_OF(values));
        assert_float_equal(found, (values[rank] + values[rank + 1]) / 2, 1e-5);
    }
}

static void put(const char *root, const char *name, const char *text) {
    Path path;
    Error error;
    assert_true(path_format(&path, &error, "%s/%s", root, name) &&
                folder_make(path_folder(path.text).text, &error) &&
                file_replace(path.text, text, strlen(text), &error));
}

TEST(the_tightest_cgroup_limit_up_the_tree_counts) {
    char root[] = "/tmp/test_base.XXXXXX";
    assert_non_null(mkdtemp(root));
    put(root, "a/cpu.max", "150000 100000\n");
    put(root, "a/b/cpu.max", "max 100000\n");
    put(root, "a/b/memory.max", "1000000\n");
    assert_true(system_cgroup_cores(root, "/a/b") == 1.5);
    assert_true(system_cgroup_memory(root, "/a/b") == 1e6);
    assert_true(isinf(system_cgroup_cores(root, "/elsewhere")));
    assert_true(folder_remove(root, &(Error){0}));
}

TEST(every_day_has_the_date_that_libc_gives_it) {
    for (Time time = TIME_MIN + DAY - 1; time <= TIME_MAX; time += DAY) {
        struct tm parts;
        gmtime_r(&(time_t){time}, &parts);
        Date date = date_of(time);
        assert_true(date.year == parts.tm_year + 1900 && date.month == parts.tm_mon + 1 &&
                    date.day == parts.tm_mday);
    }
}

TEST(text_is_checked_past_a_nul) {
    assert_true(text_is_utf8("a\0\xc3\xa9\0", 5));
    assert_false(text_is_utf8("a\0\xe9", 3));
    assert_false(text_is_utf8("\xc3\xa9", 1));
}

TEST(zones_agree_with_the_c_library) {
    static const char *const names[] = {"America/New_York", "Australia/Lord_Howe", "Africa/Cairo"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        Zone zone;
        assert_true(zone_load(&zone, names[i], &(Error){0}));
        setenv("TZ", names[i], true);
        tzset();
        for (time_t utc = -100000000; utc < 2000000000; utc += 40001) {
            struct tm parts;
            Time local = zone_to_local(&zone, utc);
            assert_int_equal(local - utc, localtime_r(&utc, &parts)->tm_gmtoff);
            assert_true(zone_to_utc(&zone, local) == utc || zone_to_later_utc(&zone, local) == utc);
            assert_true(zone_to_utc(&zone, local) <= utc && zone_to_later_utc(&zone, local) >= utc);
        }
        zone_free(&zone);
    }
    assert_false(zone_exists("UTC+2") || zone_exists("Europe") || zone_exists("/etc/localtime"));
}

RUN_TESTS(CASE(zones_agree_with_the_c_library), CASE(text_is_checked_past_a_nul),
          CASE(every_day_has_the_date_that_libc_gives_it), CASE(dates_agree_with_the_c_library),
          CASE(a_quantile_is_that_of_the_sorted_values),
          CASE(the_tightest_cgroup_limit_up_the_tree_counts))
