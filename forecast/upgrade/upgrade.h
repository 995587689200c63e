/* A stored model means the same in every later release, whatever the defaults become. Loading runs
 * a step for each format since the file's, which writes the old meaning in by name, so that no code
 * outside this folder knows of an old format. */
#pragma once

#include "checkpoints/safetensors.h"
#include "config/job.h"

/* The file's metadata as one object, with a member for each of its JSON texts, in today's form. */
json_t *upgrade_metadata(const TensorFile *file, Error *error);

/* The job that a checkpoint goes on with. That is the given one, unless the checkpoint was begun
 * under other defaults: then it is the stored one, run where and as the given one says. */
bool upgrade_resumed_job(Job *out, const Job *given, const Job *stored,
                         const TensorFile *checkpoint, Error *error);
