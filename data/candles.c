#include "data/candles.h"

enum { OPEN, HIGH, LOW, CLOSE, ADJUSTED, VOLUME, FIELD_COUNT };

const char *const candle_columns[] = {"open", "high", "low", "close", "adj_close", "volume", NULL};

void candles_fill(Candle *candles, const Bars *bars, const Series *series) {
    int columns[FIELD_COUNT];
    double last[FIELD_COUNT] = {[CLOSE] = NAN, [ADJUSTED] = NAN};
    for (int f = 0; f < FIELD_COUNT; f++) {
        columns[f] = bars_find(bars, candle_columns[f], false);
    }
    for (int64_t i = 0; i < series->count; i++) {
        double x[FIELD_COUNT];
        for (int f = 0; f < FIELD_COUNT; f++) {
            double cell = columns[f] < 0 ? NAN : bars_cell(bars, series, i, columns[f]);
            x[f] = cell > 0 ? cell : NAN;
        }
        double ratio = x[ADJUSTED] / last[ADJUSTED];
        bool has_place = x[HIGH] > x[LOW] && x[CLOSE] <= x[HIGH] && x[CLOSE] >= x[LOW];
        bool has_body = has_place && x[OPEN] <= x[HIGH] && x[OPEN] >= x[LOW];
        candles[i] = (Candle){
            .move = (float)log(isnan(ratio) ? x[CLOSE] / last[CLOSE] : ratio),
            .body = has_body ? (float)log(x[CLOSE] / x[OPEN]) : NAN,
            .range = x[HIGH] > x[LOW] ? (float)log(x[HIGH] / x[LOW]) : NAN,
            .place = has_place ? (float)((x[CLOSE] - x[LOW]) / (x[HIGH] - x[LOW]) - 0.5) : NAN,
            .volume = (float)log(x[VOLUME])};
        memcpy(last, x, sizeof last);
    }
}
