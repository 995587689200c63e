/* The table of forecasters, and a model's set of them. */
#pragma once

#include "forecast/members/member.h"

/* Each row is the Member `member_ID`, in a file of this folder. One may read those above it. */
#define MEMBERS(X)                                                                                 \
    X(ewma)                                                                                        \
    X(har)                                                                                         \
    X(har_changes)                                                                                 \
    X(har_realized)                                                                                \
    X(mean)                                                                                        \
    X(naive)                                                                                       \
    X(seasonal_naive)                                                                              \
    X(garch)                                                                                       \
    X(garch_volatility)                                                                            \
    X(historical)                                                                                  \
    X(regression)

#define MEMBER_INDEX(id) MEMBER_##id,
enum { MEMBERS(MEMBER_INDEX) MEMBER_COUNT };

/* The baseline of a new model of this job. */
const Member *members_baseline_of(const Job *job);

/* Chooses the members that suit a derived panel, fits them, and leaves the panel updated. NULL if
 * the training dates hold no outcome for some step. */
Members *members_fit(Panel *panel, const FitDates *dates);

/* Brings them to the panel's last bar. */
void members_update(const Members *members, Panel *panel);

json_t *members_save(TensorFile *file, const Members *members, const Fit *fit);
Members *members_load(const json_t *json, const TensorFile *file, const Job *job, const Fit *fit);
void members_free(Members *members);
