/* A warm start: training that continues from an earlier model's weights and scalers. */
#pragma once

#include "data/dataset.h"
#include "forecast/model.h"
#include "forecast/train/request.h"

/* If the job asks for one and a parent suits it, loads the parent, moves its fit into `model`, and
 * sets `*warm`. Either way model->about says what happened. */
bool warm_begin(bool *warm, Model *model, Model *parent, const TrainRequest *request,
                const Dataset *data, Error *error);

/* The parent's weights from before its refit, with rows for the symbols and categories since. */
void warm_inherit(float *weights, const Model *model, const Model *parent);
