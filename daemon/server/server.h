/* The daemon's state. It all lives on the loop, where requests are answered from it; changes are
 * marked dirty and then written to tftd.db together, in one transaction. */
#pragma once

#include "base/file.h"
#include "base/zone.h"
#include "config/job.h"
#include "config/service.h"
#include "daemon/server/child.h"
#include "daemon/server/publishing.h"
#include "daemon/server/task_queue.h"
#include "daemon/server/workers.h"
#include "forecast/serving.h"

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

    /* Stored. */
    Standing standing; /* a model's number is its run's id */
    double last_tick, last_success;
    char fingerprint[24]; /* of the data and the job at the last success */
    json_t *marks;        /* the last run's probe, and whether it "missed" the bars it waited for */
    char told[64];        /* the state of its check that was last notified */
    bool dirty;

    Run *active;
    bool lost_model; /* the model that it serves is missing, or cannot publish */
    double last_forecast_tick, served_tick;
    Publishing publishing;
    json_t *publication;                      /* about the newest, with the live scores */
    int64_t ended[RUN_STATE_COUNT], restarts; /* since the daemon started */
} JobState;

struct Run {
    Run *next; /* the one before it in time */
    JobState *job;

    /* Stored. Times are 0 until they come. */
    int64_t id, scheduled, step, restarts, exit_status, stop_asked;
    int64_t experiment; /* it trains and reports, and changes nothing that is served */
    RunState state;
    double queued_at, started_at, ended_at;
    char fingerprint[24];
    char message[1024]; /* why it failed, or what was decided and why */
    json_t *document;   /* its job, with --set applied */
    json_t *summary;    /* of its report; NULL until it has a model */
    bool dirty;

    Stage stage;
    bool busy;                     /* with a task or a child */
    int retries;                   /* after failures that may pass */
    double not_before, wait_until; /* by the monotonic clock */
    int64_t first_publication;     /* it trains once the job has ended this many */
    Child *child;
    Error probe_fault;
    json_t *marks, *progress, *curve;
};

/* At most one notice is on its way. */
typedef struct Notifier {
    struct Notice *notice;
    int failures; /* in a row */
    double not_before;
} Notifier;

struct Server {
    uv_loop_t loop;
    Service settings;
    uv_idle_t waker; /* while it is active, the loop does not wait */
    uv_idle_cb on_wake;
    Workers workers;
    TaskQueue tasks;
    TaskQueue reads;  /* and logs: with their own connection, so none waits for a write */
    int64_t last_run; /* the highest number that any row or folder has had */
    Notifier notifier;
    Child *comparison;
    JobState *jobs; /* by name */
    Run *runs;      /* the newest first */
    Listener *socket, *port;
    Gpus *gpus;
    char address[96]; /* of the port, or "" */
    double started_at;
    bool stopping;
    double save_not_before;
    char save_fault[1024];
};

/* Has the server take its next steps, and save what has changed, before the loop next waits. */
void server_wake(Server *server);

/* A file of a run's folder, as a JSON string. */
json_t *server_run_file(const Server *server, int64_t run, const char *name);

/* The wait before a retry: `worker.backoff`, doubled for each so far, up to a few minutes. */
double server_backoff(const Server *server, int retries);

static inline bool run_is_active(const Run *run) {
    return run->state == RUN_QUEUED || run->state == RUN_RUNNING;
}

static inline bool run_has_model(const Run *run) {
    return run->state == RUN_SUCCEEDED && run->summary;
}
