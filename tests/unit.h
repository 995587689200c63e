/* What every unit test includes. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/macros.h"
#include "ops/formulas.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE cmocka_unit_test

#define RUN_TESTS(...)                                                                             \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

#define assert_near(a, b, tolerance) assert_true(fabs((double)(a) - (double)(b)) <= (tolerance))
#define assert_says(error, words) assert_non_null(strstr((error).message, words))

/* A number below `count`, from a seeded sequence. */
static inline int64_t draw(uint32_t *seed, int64_t count) {
    return hash_next(99, (*seed)++) % count;
}
