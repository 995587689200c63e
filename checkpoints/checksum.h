/* A model or checkpoint says what kind it is, in which version of the format, and has a checksum.
 * docs/formats.md defines all three. */
#pragma once

#include "checkpoints/safetensors.h"

enum { FORMAT_VERSION = 3 };

/* `kind` is "model" or "checkpoint". */
bool checksum_write(TensorFile *file, const char *kind, const char *path, Error *error);

/* Refuses a file that is altered or too new. The caller frees `file` either way. */
bool checksum_read(TensorFile *file, const char *path, Error *error);
