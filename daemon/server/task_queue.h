/* All that may block (tftd.db, files) is a task, which runs off the loop. A queue's tasks begin in
 * order, each on a free lane. So a queue of one lane does one thing at a time, and in a queue of
 * several a slow task holds up no other. */
#pragma once

#include <glib.h>
#include <uv.h>

#include "base/sql.h"

enum { MOST_LANES = 4 };

/* Off the loop: it may touch only its data, and what never changes. `db` is the lane's. */
typedef bool TaskWork(void *data, sqlite3 *db, Error *error);

/* Back on the loop. `error` is NULL on success. */
typedef void TaskDone(void *data, const Error *error);

typedef struct Lane {
    struct TaskQueue *queue;
    sqlite3 *db;       /* or NULL */
    struct Task *task; /* or NULL */
    uv_work_t request;
} Lane;

typedef struct TaskQueue {
    uv_loop_t *loop;
    int lane_count;
    Lane lanes[MOST_LANES];
    GQueue waiting;
    int unfinished;
} TaskQueue;

void task_queue_open(TaskQueue *queue, uv_loop_t *loop, int lane_count);

/* With no `work`, the task only waits for its turn. */
void task_queue_send(TaskQueue *queue, TaskWork *work, TaskDone *done, void *data);

/* Closes its connections. */
void task_queue_close(TaskQueue *queue);
