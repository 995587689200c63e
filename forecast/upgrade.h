/* A stored model means the same in every later release, whatever the defaults become. Loading runs
 * a step for each format since the file's, which writes the old meaning in, so that all other code
 * sees only today's form. A step that has been released never changes. */
#pragma once

#include "checkpoints/safetensors.h"

/* The file's metadata as one object, with a member for each of its JSON texts. */
json_t *upgrade_metadata(const TensorFile *file, Error *error);
