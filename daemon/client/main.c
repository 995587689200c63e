/* tftctl: starts, stops and watches tftd's runs. */
#include "config/service.h"
#include "daemon/client/job_commands.h"
#include "daemon/client/row_commands.h"
#include "daemon/client/run_commands.h"

static const Option options[] = {
    {"wait", NULL, "Show progress until the run ends, and exit as it did"},
    {"set", "KEY=VALUE", "Change a tuning key for this run, such as training.epochs=5"},
    {"symbol", "NAME", "Only this symbol; it may be repeated"},
    {"no-publish", NULL,
     "Queue an experiment, which may --set inputs, target, horizon and split too"},
    {"as-of", "TIME", "What had been published by this time, in UTC"},
    {"by", "GROUP", "symbol, step, month or book"},
    {"book", "NAME", "Only this book"},
    {"follow", NULL, "Print each publication as it is made"},
    {"on", "DATES", "validation (the default) or test"},
    {"test", NULL, "Send a notice that says it is a test"},
    {"from", "TIME", "The first origin"},
    {"format", "FORMAT", "table, csv or json"},
    {"socket", "PATH", "tftd's socket (default: TFTD_SOCKET, or " DEFAULT_SOCKET ")"},
    {"json", NULL, "Print the result as JSON"},
    {0},
};

#define ALWAYS "socket json"

static const Command commands[] = {
    {"status", "", 0, 0, ALWAYS, "Show the jobs, the active runs and the GPUs", command_status},
    {"start", "JOB", 1, 1, "wait set no-publish " ALWAYS, "Train a job now", command_start},
    {"stop", "RUN|JOB", 1, 1, ALWAYS, "Stop a run at a checkpoint", command_stop},
    {"resume", "RUN", 1, 1, "wait " ALWAYS, "Go on with a run that stopped or failed",
     command_resume},
    {"watch", "[RUN|JOB]", 0, 1, ALWAYS, "Follow a run to its end", command_watch},
    {"check", "[JOB]", 0, 1, ALWAYS, "Fail, with reasons, unless the forecasts can be used",
     command_check},
    {"publish", "JOB", 1, 1, ALWAYS, "Publish now, from the model that is served", command_publish},
    {"forecast", "JOB", 1, 1, "symbol as-of format follow " ALWAYS, "Show a job's newest forecasts",
     command_forecast},
    {"risk", "JOB", 1, 1, "symbol as-of format " ALWAYS,
     "Show its value at risk and expected shortfall", command_risk},
    {"book", "JOB", 1, 1, "book symbol as-of format " ALWAYS,
     "Show the same for its books, in money, with each holding's part", command_book},
    {"scores", "JOB", 1, 1, "by from " ALWAYS, "Show live loss and coverage beside the baseline's",
     command_scores},
    {"compare", "RUN RUN...", 2, ANY_NUMBER, "on " ALWAYS,
     "Score runs' models against the first, on the same dates", command_compare},
    {"runs", "[JOB]", 0, 1, ALWAYS, "List runs, the newest first", command_runs},
    {"show", "RUN|JOB", 1, 1, ALWAYS, "Show a run and its scores", command_show},
    {"logs", "RUN|JOB", 1, 1, ALWAYS, "Print a run's log", command_logs},
    {"jobs", "", 0, 0, ALWAYS, "List the jobs", command_jobs},
    {"models", "JOB", 1, 1, ALWAYS, "List a job's models, and why each was or was not promoted",
     command_models},
    {"promote", "RUN", 1, 1, ALWAYS, "Pin a run's model, and publish from it", command_promote},
    {"rollback", "JOB", 1, 1, ALWAYS, "Pin the previous model, and publish from it",
     command_rollback},
    {"unpin", "JOB", 1, 1, ALWAYS, "Let new models be promoted again", command_unpin},
    {"gpus", "", 0, 0, ALWAYS, "Show the GPUs", command_gpus},
    {"notify", "", 0, 0, "test* " ALWAYS, "Send a test notice, and show the reply", command_notify},
    {"reload", "", 0, 0, ALWAYS, "Reread the folder of jobs", command_reload},
    {0},
};

int main(int argc, char **argv) {
    return cli_main(&(Program){"tftctl",
                               "Start, stop and watch tftd's runs, and read its forecasts", options,
                               commands},
                    argc, argv);
}
