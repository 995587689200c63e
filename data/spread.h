/* A large universe has many more windows than a run will draw. So the regression and the network
 * learn from a spread of its symbols, and the others are passed over: their inputs are never worked
 * out. Each still has its own scalers and rivals fitted, and counts in the market. */
#pragma once

#include "data/panel.h"

/* Of every how many symbols one would be studied, were it not for the job's static inputs. */
int spread_stride_of(const Job *job, const Bars *bars);

/* The same with those: a category may belong to symbols that would be passed over. */
int spread_stride(const Job *job, const Fit *fit, const Bars *bars);

/* By the panel's stride, once its symbols are numbered and screened. */
void spread_choose(Panel *panel);

/* The same for the symbols whose outcomes calibrate all the others: see
 * forecast/calibrate/online.h. They are always studied. */
int spread_pool_stride(const Job *job, const Fit *fit);

/* How many of the panel's symbols are not passed over. */
int spread_count(const Panel *panel);
