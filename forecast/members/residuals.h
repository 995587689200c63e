/* From a member's frames to its quantiles, and the tails beyond them. */
#pragma once

#include "forecast/members/member.h"

/* From its standardised outcomes before `until`, pooled over the training symbols. False if some
 * step has none; its quantiles are then zero. */
bool residuals_fit(MemberFit *self, const Panel *panel, Time until);
