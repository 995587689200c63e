/* The daemon's state. It all lives on the loop, where requests are answered from it; changes are
 * marked dirty and then written to tftd.db together, in one transaction. */
#pragma once

#include "base/file.h"
#include "base/zone.h"
#include "config/job.h"
#include "config/service.h"
#include "daemon/server/child.h"
#include "daemon/server/task_queue.h"

typedef struct Server Server;
typedef struct Listener Listener;
typedef struct Gpus Gpus;
typedef struct Run Run;

typedef enum RunState {
    RUN_QUEUED,
    RUN_RUNNING,
    RUN_SUCCEEDED,
    RUN_STOPPED,
    RUN_FAILED,
    RUN_SKIPPED,
    RUN_STATE_COUNT
} RunState;

extern const char *const run_state_names[]; /* ends with NULL */

/* What an unfinished run does next. A run that is taken up again starts from the top. */
typedef enum Stage {
    STAGE_PREPARE,       /* write its folder */
    STAGE_PROBE,         /* look at the data, until there are new bars or the wait is over */
    STAGE_PUBLISH_FIRST, /* let the current model publish */
    STAGE_TRAIN,
    STAGE_READ_REPORT,
    STAGE_PUBLISH, /* let the candidate publish, and then promote it */
} Stage;

/* A job's name stays when its file goes, for the sake of its runs and forecasts. */
typedef struct JobState {
    Server *server;
    struct JobState *next;
    char name[256];
    Job job; /* the last version that was sound; its document is NULL if there is none */
    Zone zone;
    bool on_disk;
    char fault[1024]; /* of its file */

    /* Stored. Models are runs' ids, or 0. */
    int64_t current, previous;
    int64_t baseline; /* the run whose baseline is published, as its network did worse */
    int64_t pinned;
    double last_tick, last_success;
    char fingerprint[24]; /* of the data and the job at the last success */
    json_t *marks;        /* the last run's probe, and whether it "missed" the bars it waited for */
    bool dirty;

    Run *active;
    double last_forecast_tick;
    bool wants_publication, publishing, publishing_baseline;
    Child *publisher;
    int64_t publishing_model, publications_ended;
    json_t *publication; /* about the newest, with the live scores */
    char publication_fault[1024];
    int64_t ended[RUN_STATE_COUNT], restarts, failed_publications; /* since the daemon started */
} JobState;

struct Run {
    Run *next; /* the one before it in time */
    JobState *job;

    /* Stored. Times are 0 until they come. */
    int64_t id, scheduled, step, restarts, exit_status;
    RunState state;
    double queued_at, started_at, ended_at;
    char fingerprint[24];
    char message[1024]; /* why it failed, or what was decided and why */
    json_t *document;   /* its job, with --set applied */
    json_t *summary;    /* of its report; NULL until it has a model */
    bool dirty;

    Stage stage;
    bool busy; /* with a task or a child */
    bool stop_asked;
    double not_before, wait_until; /* by the monotonic clock */
    int64_t first_publication;     /* it trains once the job has ended this many */
    Child *child;
    Error probe_fault;
    json_t *marks, *progress, *curve;
};

struct Server {
    uv_loop_t loop;
    Service settings;
    Path worker; /* the program tft */
    TaskQueue tasks;
    JobState *jobs; /* by name */
    Run *runs;      /* the newest first */
    Listener *socket, *port;
    Gpus *gpus;
    char address[96]; /* of the port, or "" */
    double started_at;
    int helpers; /* children that probe or publish */
    bool stopping;
    double save_not_before;
    char save_fault[1024];
};

/* server.c. Takes every step that can be taken now, and saves what has changed. */
void server_advance(Server *server);
void server_save(Server *server);
Child *server_start_child(Server *server, json_t *words, ChildEvents events);

/* Whether another probe or publication may start. */
bool server_has_room(const Server *server);

/* A file of a run's folder, as a JSON string. */
json_t *server_run_file(const Server *server, int64_t run, const char *name);

/* jobs.c */
JobState *jobs_find(const Server *server, const char *name);
JobState *jobs_add(Server *server, const char *name); /* or finds it; NULL if memory fails */
void jobs_advance(JobState *job);
void jobs_free(Server *server);

/* The run that the job publishes from, or 0. */
static inline int64_t job_serving(const JobState *job) {
    return job->baseline ? job->baseline : job->current;
}

/* Rereads the folder, and then calls `done`, whose error is NULL on success. */
typedef void Reloaded(void *context, const Error *error);
void jobs_reload(Server *server, Reloaded *done, void *context);

/* runs.c. `assignments` is a list of "key=value", or NULL. */
Run *runs_create(JobState *job, const json_t *assignments, bool scheduled, Error *error);
Run *runs_find(const Server *server, int64_t id);
bool runs_stop(Run *run, Error *error);
bool runs_resume(Run *run, Error *error);
void runs_enter(Run *run, RunState state);
void runs_end(Run *run, RunState state, const Error *why);
void runs_log(Run *run, const char *format, ...) PRINTF_LIKE(2, 3);
void runs_free(Run *run);

static inline bool run_is_active(const Run *run) {
    return run->state == RUN_QUEUED || run->state == RUN_RUNNING;
}

static inline bool run_has_model(const Run *run) {
    return run->state == RUN_SUCCEEDED && run->summary;
}

/* stages.c */
void stages_advance(Run *run);

/* publisher.c */
void publisher_advance(JobState *job);
bool publisher_pin(JobState *job, const Run *run, Error *error);

/* describe.c: the JSON of docs/openapi.json. */
json_t *describe_run(const Run *run, bool in_full);
json_t *describe_job(const JobState *job);
json_t *describe_jobs(const Server *server);
json_t *describe_models(const JobState *job);
json_t *describe_status(const Server *server);

/* metrics.c */
void metrics_write(Text *text, const Server *server);
