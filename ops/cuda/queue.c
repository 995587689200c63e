#include "ops/cuda/queue.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

enum { DEEPEST_FORK = 8, SCRATCH_ALIGNMENT = 64 };

typedef struct Entry {
    Launcher *launcher; /* NULL once it has been launched */
    Op op;
    int level;
    guint at;                 /* in the list's store */
    const float *first, *end; /* what late work adds to */
} Entry;

/* Its arrays keep their room when they are emptied, so only the first step allocates. */
typedef struct List {
    GArray *entries;
    GArray *store; /* of max_align_t: a copy of each entry's work */
    GArray *group; /* of pointers into the store, to hand to one launcher */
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

static List list_create(void) {
    return (List){.entries = g_array_new(false, false, sizeof(Entry)),
                  .store = g_array_new(false, false, sizeof(max_align_t)),
                  .group = g_array_new(false, false, sizeof(void *))};
}

static void list_free(List *list) {
    g_array_unref(list->entries);
    g_array_unref(list->store);
    g_array_unref(list->group);
}

Queue *queue_create(void) {
    Queue *queue = g_new0(Queue, 1);
    queue->waiting = list_create();
    queue->late = list_create();
    return queue;
}

void queue_destroy(Queue *queue) {
    list_free(&queue->waiting);
    list_free(&queue->late);
    g_free(queue);
}

static Entry *entry_at(const List *list, guint i) {
    return &g_array_index(list->entries, Entry, i);
}

static void *work_of(const List *list, const Entry *entry) {
    return &g_array_index(list->store, max_align_t, entry->at);
}

static void list_add(List *list, Entry entry, const void *work, size_t size) {
    entry.at = list->store->len;
    g_array_set_size(list->store, entry.at + (guint)CEIL_DIV(size, sizeof(max_align_t)));
    memcpy(work_of(list, &entry), work, size);
    g_array_append_val(list->entries, entry);
    list->levels = MAX(list->levels, entry.level + 1);
}

static void launch_with_its_like(Stream *stream, List *list, guint at) {
    const Entry first = *entry_at(list, at);
    g_array_set_size(list->group, 0);
    for (; at < list->entries->len; at++) {
        Entry *entry = entry_at(list, at);
        if (entry->level == first.level && entry->launcher == first.launcher) {
            const void *work = work_of(list, entry);
            g_array_append_val(list->group, work);
            entry->launcher = NULL;
        }
    }
    stream->op = first.op;
    first.launcher(stream, &g_array_index(list->group, const void *, 0), (int)list->group->len);
}

/* Empties the list, even if the stream has failed. */
static void list_launch(Stream *stream, List *list) {
    Op issuing = stream->op;
    for (int level = 0; level < list->levels; level++) {
        for (guint i = 0; i < list->entries->len && LIVE(stream); i++) {
            if (entry_at(list, i)->level == level && entry_at(list, i)->launcher) {
                launch_with_its_like(stream, list, i);
            }
        }
    }
    g_array_set_size(list->entries, 0);
    g_array_set_size(list->store, 0);
    list->levels = 0;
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
    list_add(&queue->waiting, entry, work, size);
}

void queue_submit_late(Stream *stream, Launcher *launcher, const void *work, size_t size,
                       const float *out, int64_t count) {
    Queue *queue = gpu_of(stream)->queue;
    if (queue->depth == 0) {
        launcher(stream, &work, 1);
        return;
    }
    Entry entry = {.launcher = launcher, .op = OP_sum_rows, .first = out, .end = out + count};
    for (guint i = 0; i < queue->late.entries->len; i++) {
        const Entry *other = entry_at(&queue->late, i);
        if (other->first < entry.end && entry.first < other->end) {
            entry.level = MAX(entry.level, other->level + 1);
        }
    }
    list_add(&queue->late, entry, work, size);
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
