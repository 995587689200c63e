/* The daemon's state. It all lives on the loop, where requests are answered from it; changes are
 * marked dirty and then written to tftd.db together, in one transaction. */
#pragma once

#include "base/zone.h"
#include "config/job.h"
#include "config/service.h"
#include "daemon/server/histogram.h"
#include "daemon/server/marks.h"
#include "daemon/server/publishing.h"
#include "daemon/server/run_files.h"
#include "daemon/server/store/newest.h"
#include "daemon/server/store/room.h"
#include "daemon/server/task_queue.h"
#include "daemon/server/watch.h"
#include "daemon/server/workers.h"

typedef struct Server Server;
typedef struct Listener Listener;
typedef struct Gpus Gpus;
typedef struct Notice Notice;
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
    STAGE_COUNT
} Stage;

/* The attempt to publish that is in hand, or was the last. */
typedef struct Attempt {
    int64_t model;
    bool baseline_only;
    char *former_baskets; /* if it is to settle them */
    bool scans;           /* for revisions of old rows */
    double retry_at;      /* by the monotonic clock, while a retry is waiting */
    double patient_until; /* the same, while some symbols lack the newest bar; or 0 */
    bool has_waited;      /* for those, so that the next tick goes without them */
} Attempt;

/* A job's scans for revisions of old rows. Times are by the monotonic clock. */
typedef struct Scans {
    Child *worker;   /* of the one in the background; or NULL */
    double began_at; /* the last, of either kind; 0 if none counts */
    double due_at;   /* the next in the background may begin */
    bool is_owed;    /* a publication has gone without, since the last began */
} Scans;

typedef struct PublishWorker PublishWorker;

/* How the notices of a job, or the last test, are getting on. */
typedef struct Delivery {
    int failures;      /* in a row */
    double not_before; /* by the monotonic clock */
    char fault[512];   /* of the last try; or "" */
} Delivery;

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
    char *marks;          /* of the last run's probe */
    char told[64];        /* the state of its check that was last notified */
    bool dirty;

    Run *active; /* the one run that may change what is served; experiments are not it */
    double last_forecast_tick, served_tick;
    Publishing publishing;
    Attempt attempt;
    PublishWorker *worker; /* of the attempt, or one that stays for the next; or NULL */
    Scans scans;
    Watch watch;
    int64_t reweighted;       /* the request to publish after its baskets or positions changed */
    Publication *publication; /* the newest; or NULL */
    Delivery delivery;

    /* Since the daemon started. */
    int64_t ended[RUN_STATE_COUNT], restarts;
    Histogram delays; /* from a commit of new bars to their publication */
} JobState;

struct Run {
    Run *next; /* the one before it in time */
    JobState *job;

    /* Stored. Times are 0 until they come, and the last three are JSON. */
    int64_t id, step, restarts, exit_status;
    char *job_name;
    RunState state;
    bool scheduled, stop_asked;
    bool experiment; /* it trains and reports, and changes nothing that is served */
    double queued_at, started_at, ended_at;
    char fingerprint[24];
    char message[1024]; /* why it failed, or what was decided and why */
    char *document;     /* its job, with --set applied */
    char *changes;      /* the keys that --set gave, with their values; or NULL */
    char *summary;      /* of its report; NULL until it has a model */
    bool dirty;

    RunPlan plan;     /* from the document */
    RunResult result; /* from the summary */

    Stage stage;
    bool busy;                     /* with a task, a child or a publication */
    bool gives_way;                /* its worker has been asked to stop for a scheduled run */
    int retries;                   /* after failures that may pass */
    double not_before, wait_until; /* by the monotonic clock */
    int64_t first_publication;     /* it trains once this request has been answered */
    Child *child;
    Error probe_fault;
    Marks marks;
    RunProgress progress;
    json_t *last_message, *curve; /* of its worker, for the API */
};

/* At most one job's notice is on its way, and one test. */
typedef struct Notifier {
    Notice *notice, *test;
    JobState *last; /* whose turn it was */
    double not_before;
    Delivery tested;
} Notifier;

struct Server {
    uv_loop_t loop;
    Service settings;
    uv_idle_t waker; /* while it is active, the loop does not wait */
    uv_idle_cb on_wake;
    Workers workers;
    TaskQueue writes; /* one lane, so one connection of one process writes the database */
    TaskQueue reads;  /* each lane has a connection, so none waits for a write or for another */
    TaskQueue logs;   /* one lane, which keeps their lines in order */
    TaskQueue looks;  /* at the markets' files, which may be on a slow disk */
    int64_t last_run; /* the highest number that any row or folder has had */
    Notifier notifier;
    Child *comparison;
    GQueue waiters;
    JobState *jobs; /* by name */
    Run *runs;      /* the newest first */
    Listener *socket, *port;
    Gpus *gpus;
    Room room;
    double measure_room_at; /* by the monotonic clock */
    char address[96];       /* of the port, or "" */
    double started_at;
    bool stopping;
    double save_not_before;
    char save_fault[1024];
};

/* Has the server take its next steps, and save what has changed, before the loop next waits. */
void server_wake(Server *server);

/* A file of a run's folder, or with "" the folder. Free it with g_free(). */
char *server_run_file(const Service *settings, int64_t run, const char *name);

/* The wait before a retry: `worker.backoff`, doubled for each so far, up to a few minutes. */
double server_backoff(const Server *server, int retries);

static inline bool run_is_active(const Run *run) {
    return run->state == RUN_QUEUED || run->state == RUN_RUNNING;
}

static inline bool run_has_model(const Run *run) {
    return run->state == RUN_SUCCEEDED && run->summary;
}
