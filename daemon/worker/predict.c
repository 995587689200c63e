/* tft predict and risk. */

#include "daemon/worker/asking.h"
#include "forecast/output.h"

static bool print_forecasts(const Arguments *a, bool risk, Error *error) {
    Asking asking = {0};
    Stream stream = {0};
    Output output = {.rows = &asking.rows};
    Publisher publisher = {.sink = risk ? output_risk : output_quantiles, .context = &output};
    bool ok = asking_open(&asking, a, error);
    ok = ok && (!risk || asking_check_risk(&asking, error));
    ok = ok && stream_open(&stream, asking.device.ops, &asking.model, &asking.request, error);
    ok = ok && stream_forecast(&stream, publisher_add, &publisher, error);
    ok = asking_finish(&asking, &stream.data, ok, error);
    stream_close(&stream);
    asking_close(&asking);
    return ok;
}

bool command_predict(const Arguments *a, Error *error) {
    return print_forecasts(a, false, error);
}

bool command_risk(const Arguments *a, Error *error) {
    return print_forecasts(a, true, error);
}
