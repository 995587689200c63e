#include "daemon/server/publish_worker.h"

#include "base/log.h"
#include "config/schedule.h"
#include "daemon/server/publish_command.h"

struct PublishWorker {
    JobState *job;
    Child *child;
    GPtrArray *command;
    PublishWritten *done; /* while it has an attempt in hand */
    bool has_answered;
};

static bool publishes_every_bar(const JobState *job) {
    return job->job.document && job->job.schedule.forecast_every == FORECAST_EVERY_BAR;
}

static void on_message(void *context, json_t *message) {
    PublishWorker *w = context;
    if (!w->done || !json_is_true(json_at(message, "written"))) {
        return;
    }
    if (!w->has_answered) {
        w->has_answered = true;
        workers_end_helper(&w->job->server->workers);
        w->job->server->workers.staying++;
    }
    PublishWritten *done = w->done;
    w->done = NULL;
    child_rest(w->child);
    done(w->job, NULL);
}

static void on_log(void *context, const char *line) {
    const JobState *job = ((const PublishWorker *)context)->job;
    if (g_str_has_prefix(line, "warning: ") && !job->attempt.former_baskets) {
        log_warning("%s: %s", job->name, line + strlen("warning: "));
    }
}

static void on_end(void *context, const Error *why) {
    g_autofree PublishWorker *w = context;
    JobState *job = w->job;
    g_ptr_array_unref(w->command);
    if (w->has_answered) {
        job->server->workers.staying--;
    } else {
        workers_end_helper(&job->server->workers);
    }
    if (job->worker == w) {
        job->worker = NULL;
    }
    if (!w->done) {
        return;
    }
    if (!w->has_answered) {
        w->done(job, why->kind ? why : NULL);
    } else if (job->server->stopping) {
        w->done(job, &(Error){.kind = ERROR_STOPPED});
    } else {
        publish_worker_start(job, w->done);
    }
}

static bool can_go_on(const PublishWorker *w) {
    const JobState *job = w->job;
    if (job->attempt.scans) {
        return false;
    }
    g_autoptr(GPtrArray) command = publish_command(job);
    bool is_same = command->len == w->command->len;
    for (guint i = 0; is_same && i < command->len; i++) {
        is_same = strcmp(command->pdata[i], w->command->pdata[i]) == 0;
    }
    return is_same;
}

bool publish_worker_can_start(const JobState *job) {
    return workers_have_room(&job->server->workers) || (job->worker && can_go_on(job->worker));
}

static void start_new(JobState *job, PublishWritten *done) {
    Workers *workers = &job->server->workers;
    const char *since = publish_command_since(job);
    bool stays = publishes_every_bar(job) && !job->attempt.former_baskets;
    GPtrArray *words = publish_command(job);
    if (*since) {
        words_add(words, "--from=%s", since);
    }
    if (!job->attempt.scans) {
        words_add(words, "--no-scan");
    }
    if (stays) {
        words_add(words, "--stay");
    }
    PublishWorker *w = job->worker = g_new(PublishWorker, 1);
    *w = (PublishWorker){.job = job, .command = publish_command(job), .done = done};
    ChildEvents events = {
        .on_message = on_message, .on_log = on_log, .on_end = on_end, .context = w};
    ChildLimits limits = workers->limits;
    limits.takes_requests = stays;
    workers->helpers++;
    w->child = child_start(workers->loop, words, events, limits);
}

void publish_worker_start(JobState *job, PublishWritten *done) {
    if (job->worker && can_go_on(job->worker)) {
        job->worker->done = done;
        child_request(job->worker->child, publish_command_since(job));
        return;
    }
    publish_worker_dismiss(job);
    start_new(job, done);
}

void publish_worker_review(JobState *job) {
    if (!publishes_every_bar(job) || !serving_model(&job->standing)) {
        publish_worker_dismiss(job);
    }
}

/* One that rests may still be writing its bookmark, so it is left to end by itself. */
void publish_worker_dismiss(JobState *job) {
    PublishWorker *w = g_steal_pointer(&job->worker);
    if (w && w->done) {
        child_stop(w->child);
    } else if (w) {
        child_release(w->child);
    }
}
