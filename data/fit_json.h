/* A fit as it is stored in a model file: see docs/formats.md. */
#pragma once

#include "data/fit.h"

json_t *fit_to_json(const Fit *fit);
bool fit_from_json(Fit *fit, const json_t *json, const Job *job, Error *error);
