/* A model and its panel as they would be without one input, with nothing trained again.
 *
 * A real is held at its mean, and a flag is never raised. A category has no mean, so it is
 * shuffled: in time, or among the symbols if it is static. So is a column that serves as the
 * target's returns. The regression loses the terms that a job without the input would not have (see
 * projection.h), and all that follows from the input, such as an event's effect, is worked out
 * anew.
 */
#pragma once

#include "forecast/model.h"
#include "forecast/worth/projection.h"

enum { OMIT_NOTHING = -1 };

/* It points into itself, so it cannot be moved. */
typedef struct Omission {
    Model *model;
    Panel *panel;
    Projection projection;

    Regression whole;   /* the model's, as it was */
    float *inputs;      /* the panel's, as they were */
    const Bars *source; /* the same */
    Bars ahead;         /* that, but known inputs always come from the panel's rows */
} Omission;

/* Whether a job lists this feature. Of a group, such as the candle's, the first stands for all. */
bool omission_is_input(const Fit *fit, int feature);

/* The name that a job would give it. */
FeatureLabel omission_label(const Fit *fit, int feature);

/* The panel has an origin from `from` on. Closing leaves it and the model as they were. */
void omission_open(Omission *omission, Model *model, Panel *panel, Time from);
void omission_close(Omission *omission);

/* Leaves them ready to forecast from without this input, and with all the others. */
void omission_omit(Omission *omission, int feature);
