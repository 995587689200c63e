#pragma once

#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define BIT(n) (1u << (n))

/* These evaluate their arguments more than once. */
#undef CLAMP /* GLib's */
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define ROUND_UP(a, b) (CEIL_DIV(a, b) * (b))
