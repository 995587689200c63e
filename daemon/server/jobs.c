#include "daemon/server/jobs.h"

#include <dirent.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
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
    TaskDone *done;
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

JobState *jobs_add(Server *server, const char *name) {
    JobState **link = &server->jobs;
    while (*link && strcmp((*link)->name, name) < 0) {
        link = &(*link)->next;
    }
    if (*link && strcmp((*link)->name, name) == 0) {
        return *link;
    }
    JobState *job = g_new(JobState, 1);
    *job = (JobState){.server = server, .next = *link, .last_forecast_tick = clock_now()};
    g_strlcpy(job->name, name, sizeof job->name);
    *link = job;
    return job;
}

static const json_t *value_or_null(const json_t *document, const char *key) {
    const json_t *value = json_at(document, key);
    return value ? value : json_null();
}

bool jobs_differ(const json_t *a, const json_t *b, const char *const *keys) {
    for (; *keys; keys++) {
        if (!json_equal(value_or_null(a, *keys), value_or_null(b, *keys))) {
            return true;
        }
    }
    return false;
}

static void forget_definition(JobState *job) {
    job_free(&job->job);
    zone_free(&job->zone);
}

void jobs_free(Server *server) {
    while (server->jobs) {
        JobState *job = server->jobs;
        server->jobs = job->next;
        forget_definition(job);
        newest_free(job->publication);
        g_free(job->attempt.former_baskets);
        g_free(job->marks);
        g_free(job);
    }
}

static int is_job_file(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' && g_str_has_suffix(name, SUFFIX) && text_is_utf8(name, strlen(name));
}

static bool read_file(JobFile *file, const Service *settings, const char *name, Error *error) {
    g_autofree char *path = g_build_filename(settings->jobs, name, NULL);
    snprintf(file->name, sizeof file->name, "%.*s", (int)(strlen(name) - strlen(SUFFIX)), name);
    if (!job_load(&file->job, path, NULL, 0, error)) {
        return false;
    }
    const char *launcher = file->job.schedule.launcher;
    if (launcher && !json_object_get(settings->launchers, launcher)) {
        return error_input(error, "%s: tftd's settings have no launcher \"%s\"; add it there", path,
                           launcher);
    }
    return zone_load(&file->zone, schedule_zone_name(&file->job), error);
}

static bool read_folder(void *data, sqlite3 *db, Error *error) {
    (void)db;
    Reload *reload = data;
    const Service *settings = &reload->server->settings;
    struct dirent **entries = NULL;
    int count = scandir(settings->jobs, &entries, is_job_file, alphasort);
    if (count < 0) {
        return error_errno(error, ERROR_INPUT,
                           "cannot list the jobs in %s (choose another folder with --jobs)",
                           settings->jobs);
    }
    if (count <= MAX_JOBS) {
        reload->files = g_new0(JobFile, count);
        reload->count = count;
    }
    for (int i = 0; i < reload->count; i++) {
        read_file(&reload->files[i], settings, entries[i]->d_name, &reload->files[i].fault);
    }
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    return count <= MAX_JOBS ||
           error_input(error, "%s holds more than %d jobs", settings->jobs, MAX_JOBS);
}

/* What was published for other weights or positions must not stay the latest. */
static void note_changes(JobState *job, const json_t *document) {
    static const char *const schedule[] = {"schedule", NULL};
    static const char *const holdings[] = {"data.baskets", "risk.positions", NULL};
    if (jobs_differ(job->job.document, document, schedule)) {
        job->last_tick = clock_now();
        job->dirty = true;
    }
    if (jobs_differ(job->job.document, document, holdings)) {
        job->reweighted = publishing_ask(&job->publishing, PURPOSE_SERVE);
    }
}

static void take_definition(JobState *job, JobFile *file) {
    job->on_disk = true;
    g_strlcpy(job->fault, file->fault.kind ? file->fault.message : "", sizeof job->fault);
    if (file->fault.kind) {
        log_error("%s%s", job->fault,
                  job->job.document ? " (its last sound version stays in use)" : "");
        return;
    }
    if (job->job.document) {
        note_changes(job, file->job.document);
    }
    forget_definition(job);
    job->job = file->job;
    job->zone = file->zone;
    job->watch.seen = (Stamp){0};
    job->scans.began_at = 0;
    *file = (JobFile){0};
    if (job->last_tick == 0) {
        job->last_tick = clock_now();
        job->dirty = true;
    }
    if ((job->job.schedule.at || job->job.schedule.every > 0) && !job->job.training.refit) {
        log_info("%s: without training.refit, its models never train on the last validation and "
                 "test dates",
                 job->name);
    }
}

static void take_folder(Server *server, JobFile *files, int count) {
    for (JobState *job = server->jobs; job; job = job->next) {
        job->on_disk = false;
    }
    for (int i = 0; i < count; i++) {
        take_definition(jobs_add(server, files[i].name), &files[i]);
        job_free(&files[i].job);
        zone_free(&files[i].zone);
    }
    for (JobState *job = server->jobs; job; job = job->next) {
        if (!job->on_disk) {
            forget_definition(job);
            *job->fault = '\0';
        }
    }
    server->measure_room_at = 0;
}

static void on_read(void *data, const Error *error) {
    g_autofree Reload *reload = data;
    if (!error) {
        take_folder(reload->server, reload->files, reload->count);
    }
    g_free(reload->files);
    reload->done(reload->context, error);
}

void jobs_reload(Server *server, TaskDone *done, void *context) {
    Reload *reload = g_new(Reload, 1);
    *reload = (Reload){.server = server, .done = done, .context = context};
    task_queue_send(&server->writes, read_folder, on_read, reload);
}

static bool is_forecast_due(const JobState *job, double now) {
    double every = job->job.schedule.forecast_every;
    if (every == FORECAST_EVERY_BAR) {
        every = BAR_LOOK_SECONDS;
    }
    bool was_set_back = now < job->last_forecast_tick;
    return every > 0 &&
           (was_set_back || schedule_next_multiple(every, job->last_forecast_tick) <= now);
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
        if (!runs_create(job, RUN_BY_SCHEDULE, NULL, &error)) {
            log_error("%s: %s", job->name, error.message);
        }
    }
    double due = schedule_next(&job->job, &job->zone, job->last_tick);
    if (job->active && !job->active->scheduled && due <= now && due != job->served_tick) {
        job->served_tick = due; /* the night's run must wait, but its forecasts need not */
        publishing_ask(&job->publishing, PURPOSE_SERVE);
    }
    if (is_forecast_due(job, now)) {
        job->last_forecast_tick = now;
        publishing_ask(&job->publishing, PURPOSE_TICK);
    }
}
