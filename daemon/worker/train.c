/* tft train and backtest. */
#include "forecast/train/train.h"

#include <fcntl.h>
#include <unistd.h>

#include "daemon/progress.h"
#include "daemon/summary.h"
#include "daemon/web/assets.h"
#include "daemon/worker/commands.h"
#include "data/dataset.h"
#include "forecast/book/positions.h"
#include "forecast/diagnose/guard.h"
#include "forecast/train/backtest.h"

static volatile sig_atomic_t stop_asked; /* a signal handler can reach nothing but a global */

static void ask_to_stop(int signal_number) {
    (void)signal_number;
    stop_asked = 1;
}

/* If nobody is listening any more, there is nobody to train for. */
static void print_event(void *context, const json_t *progress) {
    (void)context;
    if (!worker_print_line(progress)) {
        stop_asked = 1;
    }
}

/* A second Ctrl-C ends the program at once, as the first would have without this. */
static Watcher watch(ProgressView *view, const Arguments *a) {
    struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL); /* which mpirun forwards, where it would kill on SIGTERM */
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    if (cli_flag(a, "events")) {
        worker_follow_parent();
    }
    return (Watcher){cli_flag(a, "events") ? print_event : progress_show, view, &stop_asked};
}

/* What both commands need. */
typedef struct Work {
    const Arguments *arguments;
    ProgressView view;
    Watcher watcher;
    Text page;
    Job job;
    OpsOptions options;
    Ranks joined, *ranks;
    int error_stream; /* of a rank that does not lead, and speaks only if it fails; or -1 */
} Work;

static bool begin(Work *s, const Arguments *a, Error *error) {
    bool joined = false;
    *s = (Work){.arguments = a, .watcher = watch(&s->view, a), .error_stream = -1};
    bool ok = ranks_join(&s->joined, &joined, error);
    s->ranks = joined ? &s->joined : NULL;
    if (!ranks_leads(s->ranks)) {
        s->watcher.on_progress = NULL;
        s->error_stream = dup(STDERR_FILENO);
        int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        dup2(nowhere, STDERR_FILENO);
        close(nowhere);
    }
    assets_report_page(&s->page);
    ok = ok && worker_load_job(&s->job, a, error);
    s->options = worker_job_options(&s->job);
    s->options.ranks = s->ranks;
    return ok && worker_read_device(&s->options, a, error);
}

static bool print_nothing(const json_t *report, Error *error) {
    (void)report, (void)error;
    return true;
}

/* Takes over `report`, which is NULL after a failure. */
static bool print_report(const Work *s, json_t *report, Error *error) {
    const Arguments *a = s->arguments;
    if (json_is_null(report)) {
        return true;
    }
    bool ok =
        worker_finish(report, a, cli_flag(a, "events") ? print_nothing : summary_print, error);
    if (ok && !cli_flag(a, "json") && !cli_flag(a, "events")) {
        printf("The report is %s/report.html.\n", cli_text(a, "out", ""));
    }
    return ok;
}

static bool end(Work *s, bool ok, Error *error) {
    if (s->error_stream >= 0 && !ok && error->kind != ERROR_STOPPED) {
        dup2(s->error_stream, STDERR_FILENO);
        error_prefix(error, "rank %d", s->joined.rank);
    }
    ranks_leave(s->ranks, ok ? 0 : (int)error->kind);
    job_free(&s->job);
    text_free(&s->page);
    return cli_flag(s->arguments, "events") ? worker_conclude(ok, error) : ok;
}

/* After a GPU has failed in mid-run, this goes on from the checkpoint, if there is one to use. */
static bool train_on(DeviceChoice *device, void *work, Error *error) {
    const Work *s = work;
    const Arguments *a = s->arguments;
    bool again = device->attempt->has_begun;
    TrainRequest request = {.folder = cli_text(a, "out", NULL),
                            .as_of = AS_OF_NOW,
                            .parent = cli_text(a, "parent", NULL),
                            .resume = again || cli_flag(a, "resume"),
                            .restart = again || cli_flag(a, "restart"),
                            .page = s->page.data,
                            .watcher = s->watcher};
    return cli_time(&request.as_of, a, "as-of", true, error) &&
           print_report(s, train(device, &s->job, &request, error), error);
}

bool command_train(const Arguments *a, Error *error) {
    Work s;
    bool ok = begin(&s, a, error) && guard_run(&s.options, train_on, &s, &stop_asked, error);
    return end(&s, ok, error);
}

/* A backtest always goes on from what its folder holds. */
static bool backtest_on(DeviceChoice *device, void *work, Error *error) {
    const Work *s = work;
    const Arguments *a = s->arguments;
    int64_t folds = 4;
    BacktestRequest request = {.folder = cli_text(a, "out", NULL),
                               .from = TIME_MIN,
                               .as_of = AS_OF_NOW,
                               .page = s->page.data,
                               .ranks = s->ranks,
                               .exact = cli_flag(a, "exact"),
                               .watcher = s->watcher};
    bool ok = cli_time(&request.from, a, "from", false, error) &&
              cli_time(&request.as_of, a, "to", true, error) &&
              cli_span(&request.every, a, "every", error) &&
              cli_integer(&folds, a, "folds", 1, MAX_FOLDS, error) &&
              (!cli_flag(a, "every") || !cli_flag(a, "folds") ||
               error_input(error, "backtest takes --every or --folds; leave one out"));
    request.folds = (int)folds;
    return ok && print_report(s, backtest(device, &s->job, &request, error), error);
}

bool command_backtest(const Arguments *a, Error *error) {
    Work s;
    bool ok = begin(&s, a, error);
    ok = ok && positions_check(&s.job, error);
    s.options.apart = !s.job.training.warm_start; /* a warm fold needs the one before */
    ok = ok && guard_run(&s.options, backtest_on, &s, &stop_asked, error);
    return end(&s, ok, error);
}
