/* tft simulate. */
#include "daemon/worker/asking.h"
#include "forecast/paths/paths_output.h"

enum { DEFAULT_PATHS = 1000 };

bool command_simulate(const Arguments *a, Error *error) {
    Asking asking = {0};
    Stream stream = {0};
    Simulation *simulation = NULL;
    int64_t paths = DEFAULT_PATHS;
    bool ok = cli_integer(&paths, a, "paths", 1, MOST_PATHS, error);
    ok = ok && asking_open(&asking, a, error);
    ok = ok &&
         simulation_open_stream(&stream, asking.device.ops, &asking.model, &asking.request, error);
    if (ok) {
        simulation = simulation_create(&asking.model, &stream.data.panel, (int)paths);
    }
    bool is_latest = asking.request.from == TIME_MAX;
    ok = ok && stream_forecast(&stream, simulation_take, simulation, error);
    ok = ok && simulation_run(simulation, is_latest, paths_output_add, &asking.rows, error);
    ok = asking_finish(&asking, &stream.data, ok, error);
    simulation_destroy(simulation);
    stream_close(&stream);
    asking_close(&asking);
    return ok;
}
