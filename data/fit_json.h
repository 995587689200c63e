/* A fit as it is stored in a model file: see docs/formats.md. */
#pragma once

#include "data/fit.h"

json_t *fit_to_json(const Fit *fit);

/* False if it is incomplete. Free the fit either way. */
bool fit_from_json(Fit *fit, const json_t *json);
