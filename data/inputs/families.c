#include "data/inputs/families.h"

#include <strings.h>

#define ROW(name) &input_##name,

const InputFamily *const input_families[] = {INPUT_FAMILIES(ROW) NULL};

const InputFamily *input_family_named(const char *name) {
    const InputFamily *const *row = input_families;
    while (*row && strcasecmp((*row)->name, name) != 0) {
        row++;
    }
    return *row;
}
