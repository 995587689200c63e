/* The kinds of value that only jobs have. */
#pragma once

#include "base/date.h"
#include "config/settings.h"

enum {
    MAX_INPUTS = 60,
    MAX_JOB_QUANTILES = 99,
    MAX_HORIZON = 1000,
    MAX_LAG = 1000,
    MAX_RISK_LEVELS = 8,
    MAX_ENSEMBLE = 32,
    MAX_ORIGINS = 288,
    MAX_PATTERNS = 100000
};

typedef enum InputType { INPUT_AUTO, INPUT_REAL, INPUT_CATEGORY } InputType;

typedef enum Transform {
    TRANSFORM_NONE,
    TRANSFORM_LOG,
    TRANSFORM_DIFF,
    TRANSFORM_LOG_DIFF,
    TRANSFORM_SHOCK,  /* over the previous bar's EWMA of its size */
    TRANSFORM_RETURN, /* log_diff, and then shock */
} Transform;

/* Each ends with NULL. */
extern const char *const input_type_names[], *const transform_names[];

typedef struct Input {
    const char *column;
    InputType type;
    Transform transform;
    bool has_transform;
    const char *symbol; /* of a series that every target shares; or NULL */
    const char *table;  /* of events, if the column is not one of the bars'; or NULL */
    int lag;            /* in that series' bars */
} Input;

typedef struct Inputs {
    bool given;
    int count;
    Input items[MAX_INPUTS];
} Inputs;

typedef struct Quantiles {
    int count;
    double levels[MAX_JOB_QUANTILES];
} Quantiles;

typedef struct Steps {
    int count; /* none stands for every step */
    int items[MAX_HORIZON];
} Steps;

typedef struct TimesOfDay {
    int count;
    Time times[MAX_ORIGINS]; /* seconds after midnight, rising */
} TimesOfDay;

/* Where a part of the split starts, or how large it is. */
typedef struct Cut {
    enum { CUT_SHARE, CUT_SPAN, CUT_DATE } kind;
    double value;
} Cut;

/* Their fields: Inputs; Quantiles; Cut; const json_t * for the next two; Time; unsigned. */
extern const SettingType setting_inputs, setting_quantiles, setting_cut, setting_dates,
    setting_patterns, setting_time_of_day, setting_days;

/* Their fields: Steps; Quantiles; const json_t *. */
extern const SettingType setting_steps, setting_levels, setting_baskets;

/* Their fields: TimesOfDay; const json_t *. */
extern const SettingType setting_times_of_day, setting_dates_by_symbol;
