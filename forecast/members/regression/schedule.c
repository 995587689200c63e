#include <glib.h>

#include "base/sorted.h"
#include "forecast/members/regression/regression.h"

float *schedule_add(Schedule *s, Time from) {
    s->from = g_renew(Time, s->from, s->count + 1);
    s->weights = g_renew(float, s->weights, (s->count + 1) * s->size);
    s->from[s->count] = from;
    float *set = schedule_set(s, s->count);
    size_t bytes = sizeof *set * (size_t)s->size;
    if (s->count++ > 0) {
        memcpy(set, set - s->size, bytes);
    } else {
        memset(set, 0, bytes);
    }
    return set;
}

int schedule_find(const Schedule *s, Time origin) {
    return (int)MAX(times_before(s->from, s->count, origin + 1) - 1, 0);
}

Schedule schedule_copy(const Schedule *s) {
    Schedule copy = *s;
    copy.from = g_memdup2(s->from, sizeof *s->from * (size_t)s->count);
    copy.weights = g_memdup2(s->weights, sizeof *s->weights * (size_t)(s->count * s->size));
    return copy;
}

void schedule_free(Schedule *s) {
    g_free(s->from);
    g_free(s->weights);
    *s = (Schedule){0};
}
