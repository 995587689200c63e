/* Training, validation and test dates. */
#pragma once

#include "data/panel.h"

/* Where each part starts. All symbols are cut at the same times. */
typedef struct Split {
    Time validation, test;
} Split;

bool split_choose(Split *split, const Panel *panel, Error *error);
