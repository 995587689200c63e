/* tft: does the work, in the foreground. tftd runs this same program as its worker. */
#include <sqlite3.h>

#include "daemon/worker/commands.h"

static const Option options[] = {
    {"database", "FILE", "The SQLite database"},
    {"out", "DIR", "The folder to write in"},
    {"symbol", "NAME", "The symbol; to forecast, it may be repeated"},
    {"table", "NAME",
     "The table or view (default: the likeliest); to import, the one sheet or JSON list"},
    {"columns", "A,B,...", "Names for the file's columns; - leaves one out"},
    {"dates", "ORDER", "ymd, dmy or mdy"},
    {"decimal", "MARK", "point or comma"},
    {"timezone", "ZONE", "The zone of times that state none (default: as written)"},
    {"encoding", "NAME",
     "That of text files, such as CP1252 or GBK (default: UTF-8, or by its mark)"},
    {"duplicates", "RULE", "refuse, first or last, for rows that conflict"},
    {"dry-run", NULL, "Say what was understood, and write nothing"},
    {"resume", NULL, "Go on from the folder's checkpoint"},
    {"restart", NULL, "Discard checkpoints; with --resume, only if they are of no use"},
    {"parent", "MODEL", "Start warm from this model"},
    {"as-of", "TIME", "Use only bars stamped at or before this time"},
    {"from", "TIME", "The first origin"},
    {"to", "TIME", "The last origin"},
    {"on", "DATES", "test (the default: dates that no model has seen) or validation"},
    {"every", "SPAN", "Retrain at this interval, such as 90d"},
    {"folds", "N", "Retrain this many times (default 4)"},
    {"baseline", NULL, "Give the baseline's forecasts"},
    {"checksum", "SUM", "Refuse a model that has another"},
    {"format", "FORMAT", "table, csv or json"},
    {"exact", NULL, "Write every digit, and symbols as they are: for programs, not spreadsheets"},
    {"duration", "SPAN", "How long to measure (default 3s); 0s only counts"},
    {"profile", NULL, "Split the step by op, and on a GPU by kernel"},
    {"full", NULL, "Add the workloads' real sizes"},
    {"set", "KEY=VALUE", "Change a key of the job, such as training.epochs=5"},
    {"device", "DEVICE", "auto, cpu, cuda or cuda:N"},
    {"threads", "N", "CPU threads (default: all that this process may use)"},
    {"events", NULL, "Print progress as lines of JSON, as tftd reads it"},
    {"json", NULL, "Print the result as JSON"},
    {0},
};

static const Command commands[] = {
    {"import", "FILE...", 1, ANY_NUMBER,
     "database symbol table columns dates decimal timezone encoding duplicates dry-run json",
     "Add bars from CSV, JSON or .xlsx files, archives, folders or - to a database",
     command_import},
    {"init", "", 0, 0, "database* table json", "Print a job that fits a database", command_init},
    {"check", "JOB", 1, 1, "as-of set device threads json",
     "Say what training would use, set aside and need", command_check},
    {"train", "JOB", 1, 1, "out* resume restart parent as-of set device threads events json",
     "Train a model, and score it against the baseline", command_train},
    {"predict", "MODEL", 1, 1,
     "database symbol as-of from to baseline format exact set device threads json",
     "Forecast from each symbol's last bar, or from a range of origins", command_predict},
    {"risk", "MODEL", 1, 1,
     "database symbol as-of from to baseline format exact set device threads json",
     "Give value at risk and expected shortfall, from the same origins", command_risk},
    {"compare", "MODEL MODEL...", 2, ANY_NUMBER,
     "database on from to set device threads events json",
     "Score models against the first, on the same dates", command_compare},
    {"explain", "MODEL", 1, 1, "database symbol as-of from to set device threads json",
     "Show which inputs and lags the forecasts rest on", command_explain},
    {"backtest", "JOB", 1, 1, "out* from to every folds exact set device threads events json",
     "Retrain and forecast through the past, as live runs would have", command_backtest},
    {"schema", "", 0, 0, "json", "Print the JSON Schema of jobs", command_schema},
    {"bench", "WORKLOAD|JOB", 1, 1, "duration profile set device threads json",
     "Time training and prediction: daily, volatility, wide, electricity or a job", command_bench},
    {"selftest", "", 0, 0, "full device threads json",
     "Compare every op of a device with the CPU's", command_selftest},
    {"gradients", "CASE OUT", 2, 2, "device threads",
     "Take one batch through the training code, for comparison", command_gradients},
    {"publish", "MODEL", 1, 1, "out* database from baseline set checksum",
     "For tftd: write the latest forecasts and outcomes to a file", command_publish},
    {"probe", "JOB", 1, 1, "", "For tftd: print a fingerprint of a job and its data",
     command_probe},
    {0},
};

int main(int argc, char **argv) {
    static const Program program = {
        "tft", "Train Temporal Fusion Transformers on market data, and forecast with them", options,
        commands};
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for every allocation */
    return cli_main(&program, argc, argv);
}
