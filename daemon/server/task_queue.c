#include "daemon/server/task_queue.h"

typedef struct Task {
    TaskWork *work;
    TaskDone *done;
    void *data;
    bool ok;
    Error error;
} Task;

static void work(uv_work_t *request) {
    const Lane *lane = request->data;
    Task *task = lane->task;
    task->ok = !task->work || task->work(task->data, lane->db, &task->error);
    if (lane->db && !sqlite3_get_autocommit(lane->db)) {
        sqlite3_exec(lane->db, "ROLLBACK", NULL, NULL, NULL);
    }
}

static void fill_lanes(TaskQueue *queue);

static void after_work(uv_work_t *request, int status) {
    (void)status;
    Lane *lane = request->data;
    Task *task = g_steal_pointer(&lane->task);
    lane->queue->unfinished--;
    fill_lanes(lane->queue);
    task->done(task->data, task->ok ? NULL : &task->error);
    g_free(task);
}

static void fill_lanes(TaskQueue *queue) {
    for (Lane *lane = queue->lanes; lane < queue->lanes + queue->lane_count; lane++) {
        if (!lane->task && queue->waiting.length > 0) {
            lane->queue = queue;
            lane->task = g_queue_pop_head(&queue->waiting);
            lane->request.data = lane;
            uv_queue_work(queue->loop, &lane->request, work, after_work);
        }
    }
}

void task_queue_open(TaskQueue *queue, uv_loop_t *loop, int lane_count) {
    queue->loop = loop;
    queue->lane_count = lane_count;
}

void task_queue_send(TaskQueue *queue, TaskWork *todo, TaskDone *done, void *data) {
    Task *task = g_new(Task, 1);
    *task = (Task){.work = todo, .done = done, .data = data};
    g_queue_push_tail(&queue->waiting, task);
    queue->unfinished++;
    fill_lanes(queue);
}

void task_queue_close(TaskQueue *queue) {
    for (int i = 0; i < MOST_LANES; i++) {
        sqlite3_close(queue->lanes[i].db);
    }
}
