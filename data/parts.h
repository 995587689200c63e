/* Work that goes symbol by symbol, shared among threads. A part is the panel with only some of its
 * symbols, so the same code serves one thread or many, and gives the same bytes. */
#pragma once

#include "data/panel.h"

/* It may write only what belongs to the part's symbols. */
typedef void PartWork(Panel *part, void *context);

void parts_run(const Panel *panel, PartWork *work, void *context);
