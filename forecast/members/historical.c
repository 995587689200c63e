/* Historical simulation: VaR is a quantile of the last 250 losses over that many bars, which
 * overlap, and ES is their mean from there on. The quantile is at rank p (n + 1), Hyndman and Fan's
 * (1996) sixth definition, which a new draw passes with a chance of just 1 - p. */
#include "base/sorted.h"
#include "forecast/members/member.h"

enum { DAYS = 250 };

static void find_risks(Risk *risks, const Origin *origin, int step) {
    const Panel *panel = origin->panel;
    const Job *job = panel->job;
    double losses[DAYS];
    int count = 0;
    for (int back = 0; back < DAYS && panel->bars[origin->row].age >= DAYS + step; back++) {
        double gain = panel_return(panel, origin->row - back - step, step, origin->row + 1);
        if (!isnan(gain)) {
            losses[count++] = job->risk.side == SIDE_LONG ? -gain : gain;
        }
    }
    for (int level = 0; level < job->risk.levels.count; level++) {
        double rank = job->risk.levels.levels[level] * (count + 1);
        double var = quantile_of(losses, count, CLAMP((rank - 1) / MAX(count - 1, 1), 0, 1));
        double sum = 0;
        double beyond = 0;
        for (int i = 0; i < count; i++) {
            if (losses[i] >= var) {
                sum += losses[i];
                beyond++;
            }
        }
        risks[level] = (Risk){.var = var, .es = sum / beyond};
    }
}

static bool has_risk(const Panel *panel) {
    return panel->job->risk.levels.count > 0;
}

const Member member_historical = {
    .id = "historical", .name = "historical", .suits = has_risk, .risks = find_risks};
