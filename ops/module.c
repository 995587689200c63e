#include "ops/module.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static bool find(Path *path, const char *name, const char *variable, Error *error) {
    const char *given = variable ? getenv(variable) : NULL;
    Path lib;
    if (given && *given) {
        return path_absolute(path, ".", given, error);
    }
    return path_beside_program(&lib, "../lib", error) &&
           path_format(path, error, "%s/tftd/tft-%s.so", lib.text, name) &&
           (path_exists(path->text) || path_format(path, error, "%s/tft-%s.so", lib.text, name));
}

bool module_exists(const char *name) {
    Path path;
    Error ignored;
    return find(&path, name, NULL, &ignored) && path_exists(path.text);
}

const void *module_load(const char *name, const char *variable, size_t size, Error *error) {
    Path path;
    if (!find(&path, name, variable, error)) {
        return NULL;
    }
    if (!path_exists(path.text)) {
        error_set(error, "the module %s is missing; build tftd with that installed", path.text);
        return NULL;
    }
    void *library = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    const Module *module = library ? dlsym(library, "tft_module") : NULL;
    if (!module) {
        error_set(error, "a library is missing or unfit (%s)", dlerror());
    } else if (strcmp(module->version, MODULE_VERSION) != 0 || module->size != size) {
        error_set(error, "%s belongs to another build of tftd; install them together", path.text);
        module = NULL;
    }
    return module ? module->table : NULL;
}
