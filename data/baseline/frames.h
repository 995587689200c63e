/* The frames that forecasts are made in. */
#pragma once

#include "data/panel.h"

/* One for each step. `slots` are those of the future bars; NULL takes them as they came. */
void frames_of_baseline(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row,
                        const uint8_t *slots);

void frames_as_they_came(Frame *frames, const Panel *panel, const PanelSymbol *symbol, int64_t row);

/* Step `h`, from 0. The panel holds the regression as a shift of the baseline's center, in
 * frame_unit(), and a factor of its scale; so it follows whatever times the steps turn out to have.
 */
Frame frame_of_regression(const Panel *panel, int64_t row, int h, Frame baseline);
double frame_unit(const Panel *panel, int64_t row);

/* The frame that the network's output is in. */
Frame frame_of_network(const Panel *panel, const PanelSymbol *symbol, int64_t row, int h,
                       Frame baseline);

/* No change, with a constant spread. */
Frame frame_of_naive(const Panel *panel, const PanelSymbol *symbol, int64_t row);
