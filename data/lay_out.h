#pragma once

#include "data/panel.h"

/* Lays out the rows with their times, values and levels, in a panel that has its job, kind, fit and
 * threads. Unless an input is a column, each series' rows are freed as they are taken. */
bool lay_out_panel(Panel *panel, Bars *bars, Error *error);
