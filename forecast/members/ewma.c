/* RiskMetrics (J.P. Morgan, 1996): no change, and a variance of unit^2 for each bar to come, times
 * exp(2 season), where the unit is the exponentially weighted volatility. */
#include "forecast/members/member.h"

static void forecast(Frame *frames, const MemberFit *self, const Origin *origin) {
    double level = origin->panel->bars[origin->row].level;
    double unit = panel_unit(origin->panel, origin->row);
    double variance = 0;
    for (int h = 0; h < self->all->horizon; h++) {
        double season = origin->seasons[h];
        variance += season != 0 ? exp(2 * season) : 1;
        frames[h] = (Frame){.center = level, .scale = unit * sqrt(variance)};
    }
}

const Member member_ewma = {.id = "ewma", .name = "EWMA", .forecast = forecast};
