#include "checkpoints/retention.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define PREFIX "step-"
#define SUFFIX ".safetensors"

static int is_checkpoint(const struct dirent *entry) {
    const char *name = entry->d_name;
    if (!g_str_has_prefix(name, PREFIX)) {
        return false;
    }
    name += strlen(PREFIX);
    return strspn(name, "0123456789") == 10 && strcmp(name + 10, SUFFIX) == 0;
}

bool retention_list(CheckpointList *list, const char *folder, Error *error) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_checkpoint, alphasort);
    list->count = 0;
    if (count < 0) {
        return errno == ENOENT || error_errno(error, ERROR_FAILED, "cannot list %s", folder);
    }
    while (count-- > 0) {
        if (list->count < MAX_CHECKPOINTS) {
            list->numbers[list->count++] =
                strtoll(entries[count]->d_name + strlen(PREFIX), NULL, 10);
        }
        free(entries[count]);
    }
    free(entries);
    return true;
}

bool retention_path(Path *path, const char *folder, int64_t number, Error *error) {
    return path_format(path, error, "%s/" PREFIX "%010" PRId64 SUFFIX, folder, number);
}

bool retention_prune(const char *folder, int64_t newest, int keep, Error *error) {
    CheckpointList list;
    bool ok = retention_list(&list, folder, error);
    for (int i = 0; ok && i < list.count; i++) {
        Path path;
        if (list.numbers[i] > newest || keep-- <= 0) {
            ok = retention_path(&path, folder, list.numbers[i], error) &&
                 folder_remove(path.text, error);
        }
    }
    return ok;
}
