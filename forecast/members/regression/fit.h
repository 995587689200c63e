#pragma once

#include "forecast/members/regression/regression.h"

/* Chooses the terms, fits them on a sample of the training dates, and learns from the later dates
 * if that did better on those of validation. */
Regression *regression_fit(const Members *members, const Panel *panel, const FitDates *dates);
