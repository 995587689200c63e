/* What a forecaster is. A model is a set of them, its members, and a network that corrects one.
 * Each gives a frame for each step; its quantiles are those that its standardised outcomes had on
 * the training dates, as in filtered historical simulation (Barone-Adesi and others, 1999). */
#pragma once

#include "checkpoints/safetensors.h"
#include "data/split.h"

/* A forecast of a level is center + scale * a standardised quantile; or, if there is a width, that
 * is the forecast of asinh((level - middle) / width). */
typedef struct Frame {
    double center, scale;
    double middle, width;
} Frame;

static inline double frame_level(Frame frame, double score) {
    double x = frame.center + frame.scale * score;
    return frame.width > 0 ? frame.middle + frame.width * sinh(x) : x;
}

static inline double frame_score(Frame frame, double level) {
    double x = frame.width > 0 ? asinh((level - frame.middle) / frame.width) : level;
    return (x - frame.center) / frame.scale;
}

/* Its scale in the level's own unit, at its center. */
static inline double frame_spread(Frame frame) {
    return frame.width > 0 ? frame.scale * frame.width * cosh(frame.center) : frame.scale;
}

/* Where a forecast is made from. */
typedef struct Origin {
    const Panel *panel;
    const PanelSymbol *symbol;
    int64_t row;
    const float *seasons;  /* [horizon]: of the bars to come */
    const Frame *baseline; /* [horizon]: the baseline's, for the members after it */
} Origin;

typedef struct Risk {
    double var, es;
} Risk;

typedef struct Member Member;
typedef struct Members Members;

/* One member of one model. */
typedef struct MemberFit {
    const Member *member; /* NULL if the model lacks it */
    const Members *all;
    int index;          /* in the table of members, and in the panel's */
    int width;          /* of `parameters` */
    double *parameters; /* [for any new symbol and then for each of the fit's, width] */
    double *quantiles;  /* [horizon, quantiles] of its standardised outcomes */
    double *tails;      /* the same: the mean beyond each, over it; for a job with risk */
    void *state;        /* whatever else it has learned */
} MemberFit;

typedef struct FitDates {
    Split split;
    Time complete; /* the last origin that every active symbol has reached */
} FitDates;

struct Member {
    const char *id;   /* as it is stored */
    const char *name; /* as reports give it; NULL if it is no rival */

    /* Whether a new model has it, beside those that its kind names; or NULL for no. */
    bool (*suits)(const Panel *panel);

    /* For each symbol: so many for each step, and then so many more. They are saved and loaded. */
    int step_parameters, fixed_parameters;

    /* Optional: learns from the training dates; and then works out what it keeps in the panel. */
    void (*fit)(MemberFit *self, const Panel *panel, const FitDates *dates);
    void (*update)(const MemberFit *self, Panel *panel);

    /* One of these: a frame for each step; or VaR and ES at one step, for each of the job's levels.
     */
    void (*forecast)(Frame *frames, const MemberFit *self, const Origin *origin);
    void (*risks)(Risk *risks, const Origin *origin, int step);

    /* Optional, for its `state`. Tensors are borrowed by the file. */
    json_t *(*save)(TensorFile *file, const MemberFit *self, const Fit *fit);
    bool (*load)(MemberFit *self, const json_t *json, const TensorFile *file, const Fit *fit);
    void (*free)(void *state);
};

struct Members {
    int horizon, quantile_count;
    MemberFit fits[MAX_MEMBERS]; /* in the order of the table */
    const MemberFit *baseline;   /* the yardstick, and the last resort */
    const MemberFit *regression; /* the best that we can do without a network */
    const MemberFit *anchor;     /* whose frame the network's output is in */
};

static inline double *member_parameters(const MemberFit *self, const PanelSymbol *symbol) {
    return self->parameters + (int64_t)(1 + symbol->number) * self->width;
}

/* [horizon] */
static inline void member_frames(Frame *frames, const MemberFit *member, const Origin *origin) {
    member->member->forecast(frames, member, origin);
}

/* An origin in the past, with the seasons that did follow it. */
typedef struct PastOrigin {
    Origin origin;
    float seasons[MAX_HORIZON];
    Frame baseline[MAX_HORIZON];
} PastOrigin;

static inline const Origin *origin_in_the_past(PastOrigin *past, const Members *members,
                                               const Panel *panel, const PanelSymbol *symbol,
                                               int64_t row) {
    for (int h = 0; h < members->horizon; h++) {
        past->seasons[h] = panel->bars[row + h + 1].season;
    }
    past->origin = (Origin){.panel = panel,
                            .symbol = symbol,
                            .row = row,
                            .seasons = past->seasons,
                            .baseline = past->baseline};
    member_frames(past->baseline, members->baseline, &past->origin);
    return &past->origin;
}
