/* Recent forecasts of a few symbols beside what happened, for drawing. Start from {0}. */
#pragma once

#include "forecast/forecaster.h"

enum { FAN_SYMBOLS = 12, FAN_POINTS = 120 };

typedef struct FanChart {
    json_t *by_symbol;
} FanChart;

/* Keeps each symbol's last points, as [time, outcome, quantiles...] at step 1.
 */
void fan_chart_add(FanChart *fan_chart, const Forecast *forecast);
