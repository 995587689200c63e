#include "data/whole_bar.h"

#include "base/macros.h"
#include "base/memory.h"
#include "data/averages.h"
#include "data/target/ticks.h"

enum { OPEN, HIGH, LOW, CLOSE, ADJUSTED, VOLUME, FIELD_COUNT };

const char *const whole_bar_columns[] = {"open",      "high",   "low", "close",
                                         "adj_close", "volume", NULL};

bool whole_bar_create(WholeBar *b, int64_t room, Error *error) {
    if (!MEMORY_NEW(b->move, 8 * room, error) || !MEMORY_NEW(b->marks, room, error)) {
        return false;
    }
    b->body = b->move + room;
    b->spread = b->body + room;
    b->place = b->spread + room;
    b->volume = b->place + room;
    b->scratch = b->volume + room;
    return true;
}

void whole_bar_free(WholeBar *b) {
    free(b->move);
    free(b->marks);
    *b = (WholeBar){0};
}

void whole_bar_read(const WholeBar *b, const Bars *bars, const PanelSymbol *symbol, int64_t first,
                    int64_t count) {
    int columns[FIELD_COUNT];
    double last[FIELD_COUNT] = {[CLOSE] = NAN, [ADJUSTED] = NAN};
    for (int f = 0; f < FIELD_COUNT; f++) {
        columns[f] = bars_find(bars, whole_bar_columns[f], false);
    }
    for (int64_t i = 0; i < count; i++) {
        double x[FIELD_COUNT];
        for (int f = 0; f < FIELD_COUNT; f++) {
            double cell = columns[f] < 0 ? NAN
                                         : bars_cell(bars, symbol->series,
                                                     first - symbol->first + i, columns[f]);
            x[f] = cell > 0 ? cell : NAN;
        }
        double ratio = x[ADJUSTED] / last[ADJUSTED];
        bool is_sound = x[HIGH] > x[LOW] && x[CLOSE] <= x[HIGH] && x[CLOSE] >= x[LOW];
        b->move[i] = log(isnan(ratio) ? x[CLOSE] / last[CLOSE] : ratio);
        b->body[i] =
            x[OPEN] <= x[HIGH] && x[OPEN] >= x[LOW] && is_sound ? log(x[CLOSE] / x[OPEN]) : NAN;
        b->spread[i] = x[HIGH] > x[LOW] ? log(x[HIGH] / x[LOW]) : NAN;
        b->place[i] = is_sound ? (x[CLOSE] - x[LOW]) / (x[HIGH] - x[LOW]) - 0.5 : NAN;
        b->volume[i] = log(x[VOLUME]);
        memcpy(last, x, sizeof last);
    }
    averages_carry(b->volume, count, CARRY_BARS);
    ticks_screen(b->move, b->marks, count, SPLIT_SIZED, b->scratch);
    for (int64_t i = 0; i < count; i++) {
        if (b->marks[i] == TICK_HELD_BACK) {
            b->body[i] = b->spread[i] = b->place[i] = NAN;
        }
    }
}

double whole_bar_session(const WholeBar *b, int64_t i) {
    double range = b->spread[i] * b->spread[i];
    return isnan(b->body[i]) ? range / (4 * M_LN2)
                             : 0.5 * range - (2 * M_LN2 - 1) * b->body[i] * b->body[i];
}

double whole_bar_variance(const WholeBar *b, int64_t i) {
    double gap = b->marks[i] == TICK_REVERTS ? 0 : b->move[i] - b->body[i];
    return whole_bar_session(b, i) + (isnan(gap) ? 0 : gap * gap);
}
