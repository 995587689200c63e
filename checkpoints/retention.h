/* A run's folder of checkpoints, which are numbered in the order they were written. */
#pragma once

#include <stdint.h>

#include "base/file.h"

enum { MAX_CHECKPOINTS = 256 };

typedef struct CheckpointList {
    int64_t numbers[MAX_CHECKPOINTS]; /* the newest first */
    int count;
} CheckpointList;

/* A missing folder is an empty list. */
bool retention_list(CheckpointList *list, const char *folder, Error *error);

bool retention_path(Path *path, const char *folder, int64_t number, Error *error);

/* Keeps the `keep` newest checkpoints numbered at most `newest`, and removes all others. */
bool retention_prune(const char *folder, int64_t newest, int keep, Error *error);
