/* One batch through the training code with dropout off, for comparing with other implementations.
 * docs/formats.md describes the two files. */
#pragma once

#include "ops/ops.h"

bool gradients_run(Ops *ops, const char *case_path, const char *out_path, Error *error);
