#include "daemon/server/task_queue.h"

#include "base/log.h"
#include "base/memory.h"

static void finish(Task *task) {
    if (task->done) {
        task->done(task);
    } else if (!task->ok) {
        log_error("%s", task->error.message);
    }
    json_decref(task->in);
    json_decref(task->out);
    text_free(&task->text);
}

static void work(uv_work_t *request) {
    Task *task = request->data;
    task->ok = task->work(task, &task->error);
    if (!sqlite3_get_autocommit(task->tasks->db)) {
        sqlite3_exec(task->tasks->db, "ROLLBACK", NULL, NULL, NULL);
    }
}

static void start_first(TaskQueue *tasks);

static void after_work(uv_work_t *request, int status) {
    (void)status;
    Task *task = request->data;
    TaskQueue *tasks = task->tasks;
    tasks->first = task->next;
    if (tasks->first) {
        start_first(tasks);
    }
    finish(task);
    free(task);
}

static void start_first(TaskQueue *tasks) {
    tasks->request.data = tasks->first;
    uv_queue_work(tasks->loop, &tasks->request, work, after_work);
}

void task_queue_send(TaskQueue *tasks, TaskWork *todo, json_t *in, TaskDone *done, void *context) {
    Task plan = {todo, done, context, in, .tasks = tasks};
    Task *task = NULL;
    if (!(in || error_memory(&plan.error)) || !MEMORY_NEW(task, 1, &plan.error)) {
        finish(&plan);
        return;
    }
    *task = plan;
    if (tasks->first) {
        tasks->last = tasks->last->next = task;
    } else {
        tasks->last = tasks->first = task;
        start_first(tasks);
    }
}
