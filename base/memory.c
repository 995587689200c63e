#include "base/memory.h"

#include <string.h>

#include "base/macros.h"

static void refuse(Error *error, int64_t count, size_t size) {
    error_set(error, "out of memory asking for %.1f MB", (double)count * (double)size / 1e6);
}

void *memory_array(int64_t count, size_t size, Error *error) {
    void *array = count < 0 ? NULL : calloc(MAX((size_t)count, 1), MAX(size, 1));
    if (!array) {
        refuse(error, count, size);
    }
    return array;
}

void *memory_grow(void *array, int64_t *capacity, int64_t count, size_t size, Error *error) {
    int64_t wanted = MAX(count, *capacity + *capacity / 2 + 8);
    void *moved = reallocarray(array, (size_t)wanted, size);
    if (!moved) {
        refuse(error, wanted, size);
        return array;
    }
    *capacity = wanted;
    return moved;
}

void *memory_aligned(size_t size, Error *error) {
    void *memory = NULL;
    if (posix_memalign(&memory, 64, size) != 0) {
        refuse(error, 1, size);
    }
    return memory;
}

char *memory_string(const char *text, Error *error) {
    char *copy = strdup(text);
    if (!copy) {
        error_memory(error);
    }
    return copy;
}
