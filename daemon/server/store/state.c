#include "daemon/server/store/state.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "daemon/server/jobs.h"
#include "daemon/server/notifier.h"
#include "daemon/server/runs.h"
#include "daemon/server/store/database.h"
#include "daemon/server/store/folders.h"
#include "daemon/server/store/functions.h"
#include "daemon/server/store/query.h"

#define SAVE_RETRY_SECONDS 2.0

EMBED_SQL(save_job);
EMBED_SQL(save_run);

static const Field job_fields[] = {
    FIELD(JobState, name),
    FIELD_AS("current", JobState, standing.current),
    FIELD_AS("previous", JobState, standing.previous),
    FIELD_AS("baseline", JobState, standing.baseline),
    FIELD_AS("pinned", JobState, standing.pinned),
    FIELD(JobState, last_tick),
    FIELD(JobState, last_success),
    FIELD(JobState, fingerprint),
    FIELD(JobState, marks),
    FIELD(JobState, told),
    FIELD_AS("publication_error", JobState, publishing.fault),
    {0},
};

static const Field run_fields[] = {
    FIELD(Run, id),
    FIELD_AS("job", Run, job_name),
    FIELD_AMONG(run_state_names, Run, state),
    FIELD(Run, scheduled),
    FIELD(Run, experiment),
    FIELD(Run, stop_asked),
    FIELD(Run, step),
    FIELD(Run, restarts),
    FIELD(Run, exit_status),
    FIELD(Run, queued_at),
    FIELD(Run, started_at),
    FIELD(Run, ended_at),
    FIELD(Run, fingerprint),
    FIELD(Run, message),
    FIELD(Run, document),
    FIELD(Run, changes),
    FIELD(Run, summary),
    {0},
};

static void load_job(void *server, sqlite3_stmt *row) {
    JobState *job = jobs_add(server, sql_text(row, 0));
    record_read_row((Record){job_fields, job}, row);
}

/* A run that was cut off goes back in the queue. */
static void load_run(void *server, sqlite3_stmt *row) {
    Run *run = g_new0(Run, 1);
    run->state = RUN_FAILED;
    record_read_row((Record){run_fields, run}, row);
    if (run_is_active(run)) {
        run->state = RUN_QUEUED;
    }
    runs_adopt(jobs_add(server, run->job_name), run);
}

/* This file is there from a save that fails until one that succeeds, so that a later tftd knows
 * that tftd.db is behind. It is empty, and so needs no block of a full disk. */
static char *unsaved_path(const Service *settings) {
    return g_build_filename(settings->state, "unsaved", NULL);
}

static void mark_unsaved(const Service *settings, bool is_unsaved) {
    g_autofree char *path = unsaved_path(settings);
    if (!is_unsaved) {
        unlink(path);
        return;
    }
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0640);
    if (descriptor >= 0) {
        close(descriptor);
    }
}

static bool load(Server *server, sqlite3 *db, Error *error) {
    if (!query_visit(db, "SELECT * FROM jobs", NO_VALUES, load_job, server, error)) {
        return false;
    }
    if (!query_visit(db, "SELECT * FROM runs ORDER BY id", NO_VALUES, load_run, server, error)) {
        return false;
    }
    for (JobState *job = server->jobs; job; job = job->next) {
        if (!newest_read(&job->publication, db, job->name, error)) {
            return false;
        }
    }
    g_autofree char *unsaved = unsaved_path(&server->settings);
    if (path_exists(unsaved)) {
        notifier_forget(server);
    }
    return folders_survey(server, db, error);
}

bool state_open(Server *server, Error *error) {
    g_autofree char *path = g_build_filename(server->settings.state, "tftd.db", NULL);
    sqlite3 **writer = &server->writes.lanes[0].db;
    if (!database_open(writer, path, error)) {
        return false;
    }
    if (!load(server, *writer, error)) {
        return false;
    }
    for (int i = 0; i < MOST_LANES; i++) {
        sqlite3 **reader = &server->reads.lanes[i].db;
        if (!sql_open(reader, path, false, error)) {
            return false;
        }
        if (!functions_register(*reader, error)) {
            return false;
        }
    }
    return true;
}

/* Copies of what has changed, for a task. */
typedef struct Changes {
    Server *server;
    GPtrArray *jobs, *runs;
    Tidying tidying;
} Changes;

static void free_job_copy(void *job) {
    record_clear((Record){job_fields, job});
    g_free(job);
}

static void free_run_copy(void *run) {
    record_clear((Record){run_fields, run});
    g_free(run);
}

static bool is_needed(const Run *run) {
    const JobState *job = run->job;
    return run->busy || run->id == job->standing.current || run->id == job->standing.previous ||
           run->id == job->standing.baseline ||
           (job->publishing.state != PUBLISHING_IDLE && run->id == job->attempt.model);
}

/* Runs are counted in classes, so that neither skips nor experiments push out a job's models. */
static void retire_runs(GArray *ids, JobState *job) {
    int kept[2][2] = {0};
    for (Run **link = &job->server->runs; *link;) {
        Run *run = *link;
        bool is_counted = run->job == job && !run_is_active(run);
        int *count = &kept[run->experiment][run_has_model(run)];
        *count += is_counted;
        if (is_counted && *count > job->server->settings.keep.runs && !is_needed(run)) {
            g_array_append_val(ids, run->id);
            *link = run->next;
            runs_free(run);
        } else {
            link = &run->next;
        }
    }
}

static Changes *take_changes(Server *server) {
    Changes *changes = g_new(Changes, 1);
    *changes = (Changes){.server = server,
                         .jobs = g_ptr_array_new_with_free_func(free_job_copy),
                         .runs = g_ptr_array_new_with_free_func(free_run_copy),
                         .tidying = {.settings = &server->settings,
                                     .succeeded = g_array_new(false, false, sizeof(int64_t)),
                                     .retired = g_array_new(false, false, sizeof(int64_t))}};
    for (JobState *job = server->jobs; job; job = job->next) {
        if (job->dirty) {
            JobState *copy = g_new0(JobState, 1);
            record_copy((Record){job_fields, copy}, job);
            g_ptr_array_add(changes->jobs, copy);
            retire_runs(changes->tidying.retired, job);
        }
        job->dirty = false;
    }
    for (Run *run = server->runs; run; run = run->next) {
        if (run->dirty) {
            Run *copy = g_new0(Run, 1);
            record_copy((Record){run_fields, copy}, run);
            g_ptr_array_add(changes->runs, copy);
        }
        if (run->dirty && run->state == RUN_SUCCEEDED) {
            g_array_append_val(changes->tidying.succeeded, run->id);
        }
        run->dirty = false;
    }
    return changes;
}

static bool write_changes(void *data, sqlite3 *db, Error *error) {
    const Changes *changes = data;
    const GArray *retired = changes->tidying.retired;
    bool ok = sql_run(db, error, "BEGIN IMMEDIATE");
    for (guint i = 0; ok && i < changes->jobs->len; i++) {
        ok = query_run(db, save_job_sql, (Record){job_fields, changes->jobs->pdata[i]}, error);
    }
    for (guint i = 0; ok && i < changes->runs->len; i++) {
        ok = query_run(db, save_run_sql, (Record){run_fields, changes->runs->pdata[i]}, error);
    }
    for (guint i = 0; ok && i < retired->len; i++) {
        ok = sql_run(db, error, "DELETE FROM runs WHERE id = %lld",
                     (long long)g_array_index(retired, int64_t, i));
    }
    ok = ok && sql_run(db, error, "COMMIT");
    mark_unsaved(changes->tidying.settings, !ok);
    return ok && folders_tidy(&changes->tidying, db, error);
}

/* After a failure it is not known what was written, so all is written again. */
static void on_saved(void *data, const Error *error) {
    Changes *changes = data;
    Server *server = changes->server;
    g_ptr_array_unref(changes->jobs);
    g_ptr_array_unref(changes->runs);
    g_array_unref(changes->tidying.succeeded);
    g_array_unref(changes->tidying.retired);
    g_free(changes);
    g_strlcpy(server->save_fault, error ? error->message : "", sizeof server->save_fault);
    if (!error) {
        return;
    }
    log_error("cannot save the state: %s", error->message);
    server->save_not_before = clock_monotonic() + SAVE_RETRY_SECONDS;
    for (JobState *job = server->jobs; job; job = job->next) {
        job->dirty = true;
    }
    for (Run *run = server->runs; run; run = run->next) {
        run->dirty = true;
    }
}

static bool is_dirty(const Server *server) {
    bool dirty = false;
    for (const JobState *job = server->jobs; job; job = job->next) {
        dirty |= job->dirty;
    }
    for (const Run *run = server->runs; run; run = run->next) {
        dirty |= run->dirty;
    }
    return dirty;
}

void state_save(Server *server) {
    if (clock_monotonic() >= server->save_not_before && is_dirty(server)) {
        task_queue_send(&server->writes, write_changes, on_saved, take_changes(server));
    }
}
