/* All that may block (tftd.db, files) is a task. Tasks run off the loop, one at a time and in
 * order, so one connection of one process writes the database. */
#pragma once

#include <uv.h>

#include "base/json.h"
#include "base/sql.h"
#include "base/text.h"

typedef struct Task Task;

/* Off the loop: it may touch only the task, and what never changes. */
typedef bool TaskWork(Task *task, Error *error);

/* Back on the loop. The task is freed afterwards. */
typedef void TaskDone(Task *task);

typedef struct TaskQueue {
    uv_loop_t *loop;
    sqlite3 *db;
    const char *folder; /* the state's */
    Task *first, *last;
    uv_work_t request;
} TaskQueue;

struct Task {
    TaskWork *work;
    TaskDone *done; /* NULL only logs a failure */
    void *context;
    json_t *in;
    json_t *out;
    Text text;  /* a result that is text already */
    void *made; /* any other result, for `done` to take */
    bool ok;
    Error error;
    TaskQueue *tasks;
    Task *next;
};

/* Takes over `in`, which nothing else may refer to. If memory fails, `done` is called at once. */
void task_queue_send(TaskQueue *tasks, TaskWork *work, json_t *in, TaskDone *done, void *context);
