/* Between a flat vector of a network and the named tensors of a file. */
#pragma once

#include "checkpoints/safetensors.h"
#include "model/network.h"

/* Adds a view of `flat` for each weight, named `prefix` + its name. */
void weights_add(TensorFile *file, const char *prefix, const Network *network, const float *flat);

/* Accepts F32, F16 and BF16, and refuses values that are not finite. */
bool weights_read(float *flat, const TensorFile *file, const char *prefix, const Network *network,
                  Error *error);

/* The same for one tensor. */
bool weights_read_tensor(Tensor out, const TensorFile *file, const char *name, Error *error);

/* Copies the weights of a network that differs only in having fewer categories.
 * A new category starts as a copy of the unknown one. */
void weights_inherit(float *flat, const Network *network, const float *from, const Network *parent);
