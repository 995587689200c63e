#include "data/baseline/baselines.h"

#include <string.h>

#include "base/macros.h"

#define ROW(id) &baseline_##id,

const Baseline *baseline_with_id(const char *id) {
    static const Baseline *const baselines[] = {BASELINES(ROW)};
    for (int i = 0; i < COUNT_OF(baselines); i++) {
        if (strcmp(id, baselines[i]->id) == 0) {
            return baselines[i];
        }
    }
    return NULL;
}
