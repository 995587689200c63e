/* What a family of inputs is, and one input of the network. */
#pragma once

#include "base/names.h"
#include "config/job.h"

typedef struct Bars Bars;
typedef struct Fit Fit;
typedef struct Panel Panel;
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
    char symbol[128];       /* of a shared series, which also has the next three; or "" */
    int lag;
    Time delay;       /* from a bar's stamp until a target's bar may use it */
    Time gap_limit;   /* after which it is no longer carried */
    Names vocabulary; /* category n + 1 is item n; category 0 is any other */
} Feature;

struct InputFamily {
    const char *name;   /* as it is stored, and as a job names it if it is `built_in` */
    bool built_in;      /* a job's list may name it */
    const char *group;  /* a job names all of a group at once, and gets those that are `offered` */
    bool implicit;      /* no list shows it */
    unsigned defaults;  /* BIT(role) for each role that has it if the job gives no list */
    InputType type;     /* unless the job says otherwise; INPUT_AUTO goes by the column's cells */
    bool fixed_type;    /* the job may not */
    bool observed_only; /* it is not known ahead */
    bool by_symbol;     /* it is scaled for each symbol, as their units differ */
    bool across;        /* it depends on the other symbols */
    bool anchored;      /* it is made from the regression, which in turn reads the others */
    int history;        /* the bars before a bar that its value there may depend on */

    /* Optional: asks for the columns that it reads; and whether it is worth having by default. */
    bool (*want)(Bars *bars, const Feature *feature, const SourceTable *table, Error *error);
    bool (*suits)(const Bars *bars, const Fit *fit);

    /* Optional: whether the table has what it needs; and what the bars say of it, before a fit. */
    bool (*offered)(bool *is_offered, const Job *job, const SourceTable *table, Error *error);
    bool (*settle)(Feature *feature, const Bars *bars, const Fit *fit, Error *error);

    /* One of these gives its values: cells for the panel's rows; a cell for any time; or, for a
     * category that needs no vocabulary, a symbol's number among `categories`. */
    bool (*compute)(double *cells, Panel *panel, const Bars *bars, const Feature *feature,
                    Error *error);
    double (*at_time)(const Panel *panel, Time time);
    int (*of_symbol)(const PanelSymbol *symbol);
    int (*categories)(const Fit *fit);
};
