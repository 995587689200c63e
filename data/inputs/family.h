/* What a family of inputs is, and one input of the network. */
#pragma once

#include "base/date.h"
#include "base/names.h"
#include "config/job.h"
#include "data/columns/column.h"

typedef struct Bars Bars;
typedef struct Fit Fit;
typedef struct PanelSymbol PanelSymbol;
typedef struct SourceTable SourceTable;
typedef struct InputFamily InputFamily;

typedef struct Feature {
    char name[128];
    Role role;
    const InputFamily *family;
    InputType type;
    Transform transform;
    bool transform_is_open; /* the job names none, so settle() may */
    char table[256];        /* of events; or "" */
    char symbol[128];       /* of a shared series, which also has the next three; or "" */
    int lag;
    Time delay;       /* from a bar's stamp until a target's bar may use it */
    Time gap_limit;   /* after which it is no longer carried */
    Names vocabulary; /* category n + 1 is item n; category 0 is any other */
} Feature;

/* Inputs are filled in this order, since each stage may rest on those before it. */
typedef enum InputStage {
    STAGE_TABLE,      /* from the tables and the calendar */
    STAGE_TARGET,     /* from the symbol's own columns */
    STAGE_MARKET,     /* from all symbols' */
    STAGE_FORECASTER, /* from the regression, which supplies them */
} InputStage;

/* What a column of a table holds: see data/read/bars.h. */
typedef struct Contents {
    const Names *texts;
    int64_t number_count, text_count;
} Contents;

struct InputFamily {
    const char *name;   /* as it is stored, and as a job names it if it is `built_in` */
    bool built_in;      /* a job's list may name it */
    bool is_users;      /* it is a column of the user's, so the regression makes terms of it */
    const char *group;  /* a job names all of a group at once, and gets those that are `offered` */
    bool implicit;      /* no list shows it */
    unsigned defaults;  /* BIT(role) for each role that has it if the job gives no list */
    InputType type;     /* unless the job says otherwise; INPUT_AUTO goes by the contents */
    bool fixed_type;    /* the job may not */
    bool observed_only; /* it is not known ahead */
    bool by_symbol;     /* it is scaled for each symbol, as their units differ */
    bool needs_rows;    /* its future is in the rows after the last bar */
    InputStage stage;

    /* Optional: asks for the columns that it reads; and whether it is worth having by default. */
    bool (*want)(Bars *bars, const Feature *feature, const SourceTable *table, Error *error);
    bool (*suits)(const Job *job, const Bars *bars, const Fit *fit);

    /* Optional: whether the table has what it needs; and what the bars say of it, before a fit. */
    bool (*offered)(bool *is_offered, const Job *job, const SourceTable *table, Error *error);
    void (*settle)(Feature *feature, const Bars *bars, const Fit *fit);
    Contents (*contents)(const Bars *bars, const Feature *feature);

    /* At most one of these gives its values: a derived column; cells for the panel's rows; a cell
     * for any time; or, for a category with no vocabulary, a symbol's number among `categories`. */
    Term (*term)(const Fit *fit);
    void (*compute)(double *cells, const Panel *panel, const Feature *feature);
    double (*at_time)(const Panel *panel, const PanelSymbol *symbol, const Feature *feature,
                      Time time);
    int (*of_symbol)(const PanelSymbol *symbol);
    int (*categories)(const Fit *fit);

    /* Optional: marks the bars at which it has stopped, and notes what was odd about it. */
    void (*inspect)(Panel *panel, const Feature *feature);
};
