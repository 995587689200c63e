/* What the server needs of a run's job, of its worker's progress, and of its report. */
#pragma once

#include "base/date.h"
#include "base/json.h"
#include "forecast/serving.h"

typedef struct RunPlan {
    char device[32], launcher[256], wait[32];
    bool warm_start;
} RunPlan;

RunPlan run_plan_read(const char *document);

typedef struct RunProgress {
    char activity[32], bus_id[32];
    int64_t step, total_steps, validations;
    double mean_loss, validation_loss, best_loss, baseline_loss, seconds_left;
} RunProgress;

RunProgress run_progress_read(const json_t *progress);

typedef struct RunResult {
    Outcome outcome;
    char verdict[512], checksum[32], trained_through[20], last_bar[20];
    Time interval;
    double skill, coverage; /* on the test dates */
    double validation_loss, validation_skill;
    char device_fallback[256]; /* why a GPU that is there was not used in full; or "" */
} RunResult;

/* Of a summary, which may be NULL. */
RunResult run_result_read(const char *summary);

/* A report's main figures and its curve of losses, as JSON, without its long lists. It blocks. */
char *run_summary_read(const char *report_path, Error *error);
