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

void candles_fill(Candle *candles, const Bars *bars, const Series *series) {
    int columns[FIELD_COUNT];
    double last[FIELD_COUNT] = {[CLOSE] = NAN, [ADJUSTED] = NAN};
    for (int f = 0; f < FIELD_COUNT; f++) {
        columns[f] = bars_find(bars, whole_bar_columns[f], false);
    }
    for (int64_t i = 0; i < series->count; i++) {
        double x[FIELD_COUNT];
        for (int f = 0; f < FIELD_COUNT; f++) {
            double cell = columns[f] < 0 ? NAN : bars_cell(bars, series, i, columns[f]);
            x[f] = cell > 0 ? cell : NAN;
        }
        double ratio = x[ADJUSTED] / last[ADJUSTED];
        bool is_sound = x[HIGH] > x[LOW] && x[CLOSE] <= x[HIGH] && x[CLOSE] >= x[LOW];
        bool has_body = is_sound && x[OPEN] <= x[HIGH] && x[OPEN] >= x[LOW];
        candles[i] = (Candle){
            .move = (float)log(isnan(ratio) ? x[CLOSE] / last[CLOSE] : ratio),
            .body = has_body ? (float)log(x[CLOSE] / x[OPEN]) : NAN,
            .spread = x[HIGH] > x[LOW] ? (float)log(x[HIGH] / x[LOW]) : NAN,
            .place = is_sound ? (float)((x[CLOSE] - x[LOW]) / (x[HIGH] - x[LOW]) - 0.5) : NAN,
            .volume = (float)log(x[VOLUME])};
        memcpy(last, x, sizeof last);
    }
}

void whole_bar_read(const WholeBar *b, const Candle *candles, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        b->move[i] = i ? candles[i].move : NAN;
        b->body[i] = candles[i].body;
        b->spread[i] = candles[i].spread;
        b->place[i] = candles[i].place;
        b->volume[i] = candles[i].volume;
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
