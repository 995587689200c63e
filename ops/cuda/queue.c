#include "ops/cuda/queue.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"

enum { DEEPEST_FORK = 8, SCRATCH_ALIGNMENT = 64 };

typedef struct Entry {
    Launcher *launcher; /* NULL once it has been launched */
    Op op;
    int level;
    int64_t at;               /* in the list's store */
    const float *first, *end; /* what late work adds to */
} Entry;

typedef struct List {
    Entry *entries;
    int64_t count, capacity;
    max_align_t *store;
    int64_t stored, store_capacity;
    const void **group; /* room to hand all of the entries to one launcher */
    int64_t group_capacity;
    int levels;
} List;

typedef struct Fork {
    int first_level; /* of each branch */
    int next_level;  /* past all branches so far */
} Fork;

struct Queue {
    List waiting, late;
    Fork forks[DEEPEST_FORK];
    int depth, level;
    int64_t scratch_used;
};

Queue *queue_create(Error *error) {
    return memory_array(1, sizeof(Queue), error);
}

static void list_free(List *list) {
    free(list->entries);
    free(list->store);
    free(list->group);
}

void queue_destroy(Queue *queue) {
    if (queue) {
        list_free(&queue->waiting);
        list_free(&queue->late);
        free(queue);
    }
}

static void list_add(List *list, Entry entry, const void *work, size_t size, Error *error) {
    int64_t stored = list->stored + (int64_t)CEIL_DIV(size, sizeof *list->store);
    if (MEMORY_RESERVE(list->entries, list->capacity, list->count + 1, error) &&
        MEMORY_RESERVE(list->group, list->group_capacity, list->count + 1, error) &&
        MEMORY_RESERVE(list->store, list->store_capacity, stored, error)) {
        entry.at = list->stored;
        memcpy(list->store + entry.at, work, size);
        list->entries[list->count++] = entry;
        list->stored = stored;
        list->levels = MAX(list->levels, entry.level + 1);
    }
}

static void launch_with_its_like(Stream *stream, List *list, Entry *first) {
    Launcher *launcher = first->launcher;
    int count = 0;
    for (Entry *e = first; e < list->entries + list->count; e++) {
        if (e->level == first->level && e->launcher == launcher) {
            list->group[count++] = list->store + e->at;
            e->launcher = NULL;
        }
    }
    stream->op = first->op;
    launcher(stream, list->group, count);
}

/* Empties the list, even if the stream has failed. */
static void list_launch(Stream *stream, List *list) {
    Op issuing = stream->op;
    for (int level = 0; level < list->levels; level++) {
        for (int64_t i = 0; i < list->count && LIVE(stream); i++) {
            if (list->entries[i].level == level && list->entries[i].launcher) {
                launch_with_its_like(stream, list, &list->entries[i]);
            }
        }
    }
    list->count = list->stored = list->levels = 0;
    stream->op = issuing;
}

static void launch_all(Stream *stream, Queue *queue) {
    list_launch(stream, &queue->waiting);
    list_launch(stream, &queue->late);
    queue->scratch_used = 0;
}

void queue_fork(Stream *stream) {
    Queue *queue = gpu_of(stream)->queue;
    assert(queue->depth < DEEPEST_FORK);
    queue->forks[queue->depth++] = (Fork){.first_level = queue->level, .next_level = queue->level};
}

void queue_branch(Stream *stream) {
    Queue *queue = gpu_of(stream)->queue;
    assert(queue->depth > 0);
    Fork *fork = &queue->forks[queue->depth - 1];
    fork->next_level = MAX(fork->next_level, queue->level);
    queue->level = fork->first_level;
}

void queue_join(Stream *stream) {
    Queue *queue = gpu_of(stream)->queue;
    queue_branch(stream);
    queue->level = queue->forks[--queue->depth].next_level;
    if (queue->depth == 0) {
        launch_all(stream, queue);
        queue->level = 0;
    }
}

void queue_submit(Stream *stream, Launcher *launcher, const void *work, size_t size) {
    Queue *queue = gpu_of(stream)->queue;
    if (queue->depth == 0) {
        launcher(stream, &work, 1);
        return;
    }
    Entry entry = {.launcher = launcher, .op = stream->op, .level = queue->level++};
    list_add(&queue->waiting, entry, work, size, &stream->error);
}

void queue_submit_late(Stream *stream, Launcher *launcher, const void *work, size_t size,
                       const float *out, int64_t count) {
    Queue *queue = gpu_of(stream)->queue;
    if (queue->depth == 0) {
        launcher(stream, &work, 1);
        return;
    }
    Entry entry = {.launcher = launcher, .op = OP_sum_rows, .first = out, .end = out + count};
    for (int64_t i = 0; i < queue->late.count; i++) {
        const Entry *other = &queue->late.entries[i];
        if (other->first < entry.end && entry.first < other->end) {
            entry.level = MAX(entry.level, other->level + 1);
        }
    }
    list_add(&queue->late, entry, work, size, &stream->error);
}

/* Launching early is always sound, since no work depends on any that is submitted after it. */
float *queue_scratch(Stream *stream, int64_t floats) {
    Queue *queue = gpu_of(stream)->queue;
    if (floats > SCRATCH_FLOATS) {
        error_write(&stream->error, ERROR_INPUT, "the batch is too large; lower training.batch");
        return NULL;
    }
    if (queue->scratch_used + floats > SCRATCH_FLOATS) {
        launch_all(stream, queue);
    }
    float *taken = gpu_of(stream)->scratch + queue->scratch_used;
    queue->scratch_used += ROUND_UP(floats, SCRATCH_ALIGNMENT);
    return taken;
}
