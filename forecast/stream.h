/* A model on its data: the one way from bars to calibrated forecasts with a status. `tft predict`,
 * a backtest and tftd's publications all come through here, so they agree. */
#pragma once

#include "data/recall.h"
#include "forecast/forecaster.h"
#include "forecast/resting.h"

/* What earlier publications have left, to spare work. None changes a forecast; each may be NULL. */
typedef struct Shortcuts {
    bool keeps_rows; /* these three are as in Recall */
    const Timetable *timetable;
    RowMemory *rows;
    Memo *outputs;
    const Resting *resting;
} Shortcuts;

typedef struct StreamRequest {
    Time as_of;
    Time from, to;     /* a range of origins; `from` is TIME_MAX for each active symbol's last */
    Time history_from; /* the bars and the members are right from here on too; or 0 */
    bool baseline_only;
    Shortcuts shortcuts;
    const char *const *symbols; /* none stands for all */
    int symbol_count;
} StreamRequest;

/* It points into itself, so it cannot be moved. */
typedef struct Stream {
    Ops *ops;
    const Model *model;
    StreamRequest request;
    Dataset data;
    CalibrationState *next_calibration; /* for its forecasts to fill in, as online_run() does */
    Resting *next_resting;              /* likewise */
} Stream;

/* The first origin that a forecast from this one depends on, through all that goes on learning. */
Time stream_start(const Model *model, Time origin);

/* Reads what the request needs. Close the stream whether or not this succeeds. */
bool stream_open(Stream *stream, Ops *ops, const Model *model, const StreamRequest *request,
                 Error *error);
void stream_close(Stream *stream);

/* The origins that the request asks for. Free them whether or not this succeeds. */
bool stream_origins(Origins *origins, const Stream *stream, Error *error);

/* By symbol, and then by origin. */
bool stream_forecast(const Stream *stream, ForecastSink *sink, void *context, Error *error);
