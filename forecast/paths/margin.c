#include "forecast/paths/margin.h"

#include "base/macros.h"

/* At rank chance * (count + 1), which a new draw falls below with that chance. */
static double residual_at(const Margin *m, double chance) {
    int last = m->residual_count - 1;
    double position = CLAMP(chance * (m->residual_count + 1) - 1, 0, last);
    int below = (int)position;
    double gap = m->residuals[MIN(below + 1, last)] - m->residuals[below];
    return m->residuals[below] + (position - below) * gap;
}

static double beyond(const Margin *m, double chance, int outer, int inner) {
    double edge = residual_at(m, m->chances[outer]);
    double width = edge - residual_at(m, m->chances[inner]);
    double stretch = width != 0 ? (m->quantiles[outer] - m->quantiles[inner]) / width : 1;
    return m->quantiles[outer] + stretch * (residual_at(m, chance) - edge);
}

static double between(const Margin *m, double chance, int below) {
    double low = residual_at(m, m->chances[below]);
    double high = residual_at(m, m->chances[below + 1]);
    double share = (chance - m->chances[below]) / (m->chances[below + 1] - m->chances[below]);
    if (high > low) {
        share = (residual_at(m, chance) - low) / (high - low);
    }
    return m->quantiles[below] + share * (m->quantiles[below + 1] - m->quantiles[below]);
}

double margin_quantile(const Margin *m, double chance) {
    int last = m->quantile_count - 1;
    int middle = 0;
    while (middle < last && m->chances[middle] < 0.5) {
        middle++;
    }
    if (chance <= m->chances[0]) {
        return beyond(m, chance, 0, MAX(middle, MIN(1, last)));
    }
    if (chance >= m->chances[last]) {
        return beyond(m, chance, last, MIN(middle, MAX(last - 1, 0)));
    }
    int below = 0;
    while (m->chances[below + 1] < chance) {
        below++;
    }
    return between(m, chance, below);
}
