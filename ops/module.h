/* Back ends that are loaded on demand, since their libraries are large and may not be installed. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "base/version.h"
#include "interface.h"

/* The build hashes the headers that a module shares with the program, which hold the layout and the
 * meaning of every operand. A module whose kernels alone were changed still fits. */
#define MODULE_VERSION TFTD_VERSION "+" INTERFACE_HASH

typedef struct Module {
    const char *version;
    size_t size;
    const void *table;
} Module;

#define MODULE_EXPORT(table)                                                                       \
    __attribute__((visibility("default")))                                                         \
    const Module tft_module = {MODULE_VERSION, sizeof(table), &(table)}

bool module_exists(const char *name);

/* The table of tft-NAME.so, from the path in `variable` or else the lib folder beside the
 * program's. It stays loaded. */
const void *module_load(const char *name, const char *variable, size_t size, Error *error);
