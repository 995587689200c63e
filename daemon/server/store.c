#include "daemon/server/store.h"

#include <inttypes.h>
#include <string.h>

#include "base/macros.h"
#include "base/memory.h"
#include "base/sql_json.h"
#include "daemon/server/folders.h"
#include "daemon/server/jobs.h"
#include "daemon/server/live.h"
#include "daemon/server/live_score.h"
#include "daemon/server/runs.h"
#include "daemon/server/schema.h"

typedef enum FieldType { WHOLE, REAL, TEXT, JSON } FieldType;

/* A member of a struct, and the column of the same name. */
typedef struct Field {
    const char *name;
    FieldType type;
    size_t offset, size;
} Field;

#define FIELD(Struct, member, type)                                                                \
    { #member, type, offsetof(Struct, member), sizeof(((Struct *)NULL)->member) }

static const Field job_fields[] = {
    FIELD(JobState, name, TEXT),
    {"current", WHOLE, offsetof(JobState, standing.current)},
    {"previous", WHOLE, offsetof(JobState, standing.previous)},
    {"baseline", WHOLE, offsetof(JobState, standing.baseline)},
    {"pinned", WHOLE, offsetof(JobState, standing.pinned)},
    FIELD(JobState, last_tick, REAL),
    FIELD(JobState, last_success, REAL),
    FIELD(JobState, fingerprint, TEXT),
    FIELD(JobState, told, TEXT),
    {"publication_error", TEXT, offsetof(JobState, publishing.fault), sizeof(Publishing){0}.fault},
    {"marks", JSON, offsetof(JobState, marks)},
    {0},
};

static const Field run_fields[] = {
    FIELD(Run, id, WHOLE),
    FIELD(Run, scheduled, WHOLE),
    FIELD(Run, step, WHOLE),
    FIELD(Run, restarts, WHOLE),
    FIELD(Run, exit_status, WHOLE),
    FIELD(Run, stop_asked, WHOLE),
    FIELD(Run, experiment, WHOLE),
    FIELD(Run, queued_at, REAL),
    FIELD(Run, started_at, REAL),
    FIELD(Run, ended_at, REAL),
    FIELD(Run, fingerprint, TEXT),
    FIELD(Run, message, TEXT),
    {"document", JSON, offsetof(Run, document)},
    {"summary", JSON, offsetof(Run, summary)},
    {0},
};

static json_t *as_text(const json_t *value) {
    char *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    json_t *string = value ? json_string(text) : json_null();
    free(text);
    return string;
}

static json_t *to_row(const void *object, const Field *fields) {
    json_t *row = json_object();
    for (const Field *f = fields; f->name; f++) {
        const void *member = (const char *)object + f->offset;
        json_put(&row, f->name,
                 f->type == WHOLE  ? json_integer(*(const int64_t *)member)
                 : f->type == REAL ? json_real(*(const double *)member)
                 : f->type == TEXT ? json_text(member)
                                   : as_text(*(json_t *const *)member));
    }
    return row;
}

static void from_row(void *object, const Field *fields, const json_t *row) {
    for (const Field *f = fields; f->name; f++) {
        void *member = (char *)object + f->offset;
        if (f->type == WHOLE) {
            *(int64_t *)member = json_integer_at(row, f->name);
        } else if (f->type == REAL) {
            *(double *)member = json_number_value(json_at(row, f->name));
        } else if (f->type == TEXT) {
            snprintf(member, f->size, "%s", json_text_at(row, f->name, ""));
        } else {
            *(json_t **)member = json_loads(json_text_at(row, f->name, ""), 0, NULL);
        }
    }
}

static bool load_jobs(Server *server, const json_t *rows, Error *error) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        JobState *job = jobs_add(server, json_text_at(row, "name", ""), error);
        if (!job) {
            return false;
        }
        from_row(job, job_fields, row);
        if (*job->publishing.fault) {
            publishing_move(&job->publishing, PUBLISHING_ASK);
        }
        if (!live_describe(&job->publication, server->tasks.db, job->name, error)) {
            return false;
        }
    }
    return true;
}

/* A run that was cut off goes back in the queue. */
static bool load_runs(Server *server, const json_t *rows, Error *error) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        int state = settings_choose(run_state_names, json_text_at(row, "state", NULL));
        JobState *job = jobs_add(server, json_text_at(row, "job", ""), error);
        Run *run = NULL;
        if (!job || !MEMORY_NEW(run, 1, error)) {
            return false;
        }
        *run = (Run){
            .next = server->runs, .job = job, .state = state < 0 ? RUN_FAILED : (RunState)state};
        from_row(run, run_fields, row);
        server->runs = run;
        if (run_is_active(run)) {
            run->state = RUN_QUEUED;
            job->active = run;
        }
    }
    return true;
}

static bool load(Server *server, const char *sql, bool (*take)(Server *, const json_t *, Error *),
                 Error *error) {
    json_t *rows = sql_query(server->tasks.db, sql, NULL, error);
    bool ok = rows && take(server, rows, error);
    json_decref(rows);
    return ok;
}

bool store_open(Server *server, Error *error) {
    Path path;
    if (!path_format(&path, error, "%s/tftd.db", server->settings.state) ||
        !sql_open(&server->tasks.db, path.text, true, error)) {
        return false;
    }
    if (!schema_upgrade(server->tasks.db, error) || !live_score_register(server->tasks.db, error)) {
        return false;
    }
    if (!load(server, "SELECT * FROM jobs", load_jobs, error) ||
        !load(server, "SELECT * FROM runs ORDER BY id", load_runs, error)) {
        return false;
    }
    return folders_survey(server, error) && sql_open(&server->reads.db, path.text, false, error);
}

static bool is_needed(const Run *run) {
    const JobState *job = run->job;
    return run_is_active(run) || run->busy || run->id == job->standing.current ||
           run->id == job->standing.previous || run->id == job->standing.baseline ||
           (publishing_is_busy(job->publishing.state) && run->id == job->publishing.model);
}

/* Runs with a model and those without are counted apart, so that skips do not push out models. */
static void retire_runs(json_t **ids, JobState *job) {
    int kept[2] = {0};
    for (Run **link = &job->server->runs; *link;) {
        Run *run = *link;
        if (run->job == job && ++kept[run_has_model(run)] > job->server->settings.keep.runs &&
            !is_needed(run)) {
            json_push(ids, json_pack("{sI}", "id", (json_int_t)run->id));
            *link = run->next;
            runs_free(run);
        } else {
            link = &run->next;
        }
    }
}

json_t *store_take_changes(Server *server) {
    json_t *jobs = json_array();
    json_t *runs = json_array();
    json_t *retired = json_array();
    bool changed = false;
    for (JobState *job = server->jobs; job; job = job->next) {
        if (job->dirty) {
            retire_runs(&retired, job);
            json_push(&jobs, to_row(job, job_fields));
        }
        changed |= job->dirty;
        job->dirty = false;
    }
    for (Run *run = server->runs; run; run = run->next) {
        if (run->dirty) {
            json_t *row = to_row(run, run_fields);
            json_put(&row, "job", json_text(run->job->name));
            json_put(&row, "state", json_string(run_state_names[run->state]));
            json_push(&runs, row);
        }
        changed |= run->dirty;
        run->dirty = false;
    }
    json_t *changes = json_pack("{si so so so}", "megabytes", server->settings.keep.megabytes,
                                "jobs", jobs, "runs", runs, "retired", retired);
    if (!changed) {
        json_decref(changes);
    }
    return !changed ? NULL : changes ? changes : json_null(); /* which fails the task */
}

static bool run_for_each(sqlite3 *db, const char *sql, const json_t *rows, Error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(rows); i++) {
        ok = sql_execute(db, sql, json_array_get(rows, i), error);
    }
    return ok;
}

bool store_write(Task *task, Error *error) {
    static const char *const steps[][2] = {
        {"jobs", "REPLACE INTO jobs VALUES (:name, :current, :previous, :baseline, :pinned,"
                 " :last_tick, :last_success, :fingerprint, :marks, :told, :publication_error)"},
        {"runs", "REPLACE INTO runs VALUES (:id, :job, :state, :scheduled, :step, :restarts,"
                 " :exit_status, :queued_at, :started_at, :ended_at, :fingerprint, :message,"
                 " :document, :summary, :stop_asked, :experiment)"},
        {"retired", "DELETE FROM runs WHERE id = :id"},
    };
    sqlite3 *db = task->tasks->db;
    bool ok =
        (json_is_object(task->in) || error_memory(error)) && sql_run(db, error, "BEGIN IMMEDIATE");
    for (int i = 0; ok && i < COUNT_OF(steps); i++) {
        ok = run_for_each(db, steps[i][1], json_at(task->in, steps[i][0]), error);
    }
    return ok && sql_run(db, error, "COMMIT") && folders_tidy(task, error);
}
