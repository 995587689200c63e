/* A stored model means the same in every later release, whatever the defaults become. Loading runs
 * a step for each format since the file's, which writes the old meaning in, so that all other code
 * sees only today's form. A step that has been released never changes. */
#pragma once

#include "checkpoints/safetensors.h"
#include "config/job.h"

/* The file's metadata as one object, with a member for each of its JSON texts. */
json_t *upgrade_metadata(const TensorFile *file, Error *error);

/* The given job as format 1 understood it, for going on from a checkpoint that was begun then: what
 * it leaves to the defaults comes from the checkpoint's job. */
bool upgrade_job(Job *out, const Job *given, const Job *stored, Error *error);
