/* What the HAR forecasters share: least squares on four terms, for each symbol and step. */
#pragma once

#include "forecast/members/member.h"

/* A step's parameters: one for each term, and the deviation of what they leave. */
enum { HAR_TERMS = 4, HAR_SPREAD = HAR_TERMS, HAR_PARAMETERS };

typedef struct Autoregression {
    /* The first term is the constant 1. */
    void (*terms)(double terms[HAR_TERMS], const MemberFit *self, const Origin *origin);
    double (*response)(const MemberFit *self, const Origin *origin, int step, double outcome);
    int pooled_terms; /* the first that many serve a symbol with too little history of its own */
} Autoregression;

void autoregression_fit(const Autoregression *model, MemberFit *self, const Panel *panel,
                        Time until);

/* The fitted response at step `h`, from 0, and its deviation. */
static inline Frame autoregression_at(const MemberFit *self, const Origin *origin, int h,
                                      const double terms[HAR_TERMS]) {
    const double *own = member_parameters(self, origin->symbol) + (int64_t)h * HAR_PARAMETERS;
    Frame frame = {.scale = own[HAR_SPREAD]};
    for (int t = 0; t < HAR_TERMS; t++) {
        frame.center += own[t] * terms[t];
    }
    return frame;
}
