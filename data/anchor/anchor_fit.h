/* Fitting the anchor, on a sample of the training dates. */
#pragma once

#include "data/panel.h"

/* Once the baseline is fitted and the inputs are filled. It leaves the anchor applied. */
bool anchor_fit(Fit *fit, Panel *panel, Time until, Error *error);
