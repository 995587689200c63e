#include "daemon/server/jobs.h"

#include <dirent.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "config/schedule.h"
#include "daemon/server/runs.h"

#define SUFFIX ".json"

enum { MAX_JOBS = 1000 };

typedef struct JobFile {
    char name[256];
    Job job;
    Zone zone;
    Error fault;
} JobFile;

typedef struct Reload {
    Server *server;
    Reloaded *done;
    void *context;
    JobFile *files;
    int count;
} Reload;

JobState *jobs_find(const Server *server, const char *name) {
    JobState *job = server->jobs;
    while (job && strcmp(job->name, name) != 0) {
        job = job->next;
    }
    return job;
}

JobState *jobs_add(Server *server, const char *name, Error *error) {
    JobState **link = &server->jobs;
    while (*link && strcmp((*link)->name, name) < 0) {
        link = &(*link)->next;
    }
    if (*link && strcmp((*link)->name, name) == 0) {
        return *link;
    }
    JobState *job = NULL;
    if (MEMORY_NEW(job, 1, error)) {
        *job = (JobState){.server = server, .next = *link, .last_forecast_tick = clock_now()};
        snprintf(job->name, sizeof job->name, "%s", name);
        *link = job;
    }
    return job;
}

static void forget_definition(JobState *job) {
    job_free(&job->job);
    zone_free(&job->zone);
}

void jobs_free(Server *server) {
    for (JobState *job = NULL; (job = server->jobs); free(job)) {
        server->jobs = job->next;
        forget_definition(job);
        json_decref(job->marks);
        json_decref(job->publication);
    }
}

static int is_job_file(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' && text_ends_with(name, SUFFIX) && text_is_utf8(name, strlen(name));
}

static void read_file(JobFile *file, const Service *settings, const char *name) {
    Path path;
    snprintf(file->name, sizeof file->name, "%.*s", (int)(strlen(name) - strlen(SUFFIX)), name);
    bool ok = path_format(&path, &file->fault, "%s/%s", settings->jobs, name) &&
              job_load(&file->job, path.text, NULL, 0, &file->fault) &&
              zone_load(&file->zone, schedule_zone_name(&file->job), &file->fault);
    const char *launcher = file->job.schedule.launcher;
    if (ok && launcher && !json_object_get(settings->launchers, launcher)) {
        error_input(&file->fault, "%s: tftd's settings have no launcher \"%s\"; add it there",
                    path.text, launcher);
    }
}

static bool read_folder(Task *task, Error *error) {
    Reload *reload = task->context;
    const Service *settings = &reload->server->settings;
    struct dirent **entries = NULL;
    int count = scandir(settings->jobs, &entries, is_job_file, alphasort);
    bool ok = (count >= 0 || error_errno(error, ERROR_INPUT,
                                         "cannot list the jobs in %s (choose "
                                         "another folder with --jobs)",
                                         settings->jobs)) &&
              (count <= MAX_JOBS ||
               error_input(error, "%s holds more than %d jobs", settings->jobs, MAX_JOBS)) &&
              MEMORY_NEW(reload->files, count, error);
    for (int i = 0; i < count; i++) {
        if (ok) {
            read_file(&reload->files[reload->count++], settings, entries[i]->d_name);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static void take_definition(JobState *job, JobFile *file) {
    bool rescheduled = job->job.document && !json_equal(json_at(job->job.document, "schedule"),
                                                        json_at(file->job.document, "schedule"));
    job->on_disk = true;
    snprintf(job->fault, sizeof job->fault, "%s", file->fault.kind ? file->fault.message : "");
    if (file->fault.kind) {
        log_error("%s%s", job->fault,
                  job->job.document ? " (its last sound version stays in use)" : "");
        return;
    }
    forget_definition(job);
    job->job = file->job;
    job->zone = file->zone;
    *file = (JobFile){0};
    if (rescheduled || job->last_tick == 0) {
        job->last_tick = clock_now();
        job->dirty = true;
    }
    if ((job->job.schedule.at || job->job.schedule.every > 0) && !job->job.training.refit) {
        log_info("%s: without training.refit, its models never train on the last validation and "
                 "test dates",
                 job->name);
    }
}

static void on_read(Task *task) {
    Reload *reload = task->context;
    Server *server = reload->server;
    for (JobState *job = server->jobs; task->ok && job; job = job->next) {
        job->on_disk = false;
    }
    for (JobFile *file = reload->files; file < reload->files + reload->count; file++) {
        JobState *job = jobs_add(server, file->name, &task->error);
        task->ok &= job != NULL;
        if (job) {
            take_definition(job, file);
        }
        job_free(&file->job);
        zone_free(&file->zone);
    }
    for (JobState *job = server->jobs; job; job = job->next) {
        if (!job->on_disk) {
            forget_definition(job);
            *job->fault = '\0';
        }
    }
    reload->done(reload->context, task->ok ? NULL : &task->error);
    free(reload->files);
    free(reload);
}

void jobs_reload(Server *server, Reloaded *done, void *context) {
    Reload *reload = NULL;
    Error error;
    if (!MEMORY_NEW(reload, 1, &error)) {
        done(context, &error);
        return;
    }
    *reload = (Reload){.server = server, .done = done, .context = context};
    task_queue_send(&server->tasks, read_folder, json_null(), on_read, reload);
}

/* A tick that comes during a run waits for that run to end. */
void jobs_advance(JobState *job) {
    double now = clock_now();
    Error error;
    if (!job->job.document) {
        return;
    }
    if (!job->active && schedule_take_tick(&job->last_tick, &job->job, &job->zone, now)) {
        job->dirty = true;
        if (!runs_create(job, NULL, true, &error)) {
            log_error("%s: %s", job->name, error.message);
        }
    }
    double due = schedule_next(&job->job, &job->zone, job->last_tick);
    if (job->active && !job->active->scheduled && due <= now && due != job->served_tick) {
        job->served_tick = due; /* the night's run must wait, but its forecasts need not */
        publishing_move(&job->publishing, PUBLISHING_ASK);
    }
    if (now < job->last_forecast_tick ||
        schedule_next_multiple(job->job.schedule.forecast_every, job->last_forecast_tick) <= now) {
        if (job->job.schedule.forecast_every > 0) {
            publishing_move(&job->publishing, PUBLISHING_ASK);
        }
        job->last_forecast_tick = now;
    }
}
