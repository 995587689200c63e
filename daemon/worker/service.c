/* tft publish, scan and probe, which are for tftd. */
#include <malloc.h>
#include <time.h>

#include "daemon/worker/commands.h"
#include "forecast/probe.h"
#include "forecast/publish/resume.h"
#include "forecast/publish/series.h"

static bool load_served_model(Model *model, const Arguments *a, Error *error) {
    const char *checksum = cli_text(a, "checksum", NULL);
    if (!worker_load_model(model, a, error)) {
        return false;
    }
    return !checksum || strcmp(checksum, model->checksum) == 0 ||
           error_input(
               error,
               "%s is not the model that its run made (%s, not %s); restore it, or train again",
               a->operands[0], model->checksum, checksum);
}

static void say_written(void) {
    json_auto_t *message = json_pack("{sb}", "written", true);
    worker_print_line(message);
}

/* Each publication needs about the memory that the last one freed, and fresh pages are slow. So
 * they are given back only now and then, for the sake of those that a replay has taken. */
enum { PUBLICATIONS_PER_TRIM = 16 };

static void keep_freed_memory(void) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

/* Each line of the input asks for a publication, and is the time of the last one's newest bar. */
static bool publish_on_request(PublicationSeries *series, Error *error) {
    char line[64];
    malloc_trim(0);
    keep_freed_memory();
    for (int64_t count = 1; fgets(line, sizeof line, stdin); count++) {
        Time since = TIME_MAX;
        if (*g_strchomp(line) && !time_parse(&since, NULL, line)) {
            return error_input(error, "\"%s\" is not a time", line);
        }
        if (!series_publish(series, since, false, error)) {
            return false;
        }
        if (count % PUBLICATIONS_PER_TRIM == 0) {
            malloc_trim(0);
        }
    }
    return true;
}

bool command_publish(const Arguments *a, Error *error) {
    Model model = {0};
    bool stays = cli_flag(a, "stay");
    PublicationSeries series = {.model = &model,
                                .path = cli_text(a, "out", NULL),
                                .bookmarks = cli_text(a, "bookmarks", NULL),
                                .baseline_only = cli_flag(a, "baseline"),
                                .goes_on = stays,
                                .on_written = stays ? say_written : NULL};
    Time since = TIME_MAX;
    worker_follow_parent();
    bool ok = cli_time(&since, a, "from", false, error) && load_served_model(&model, a, error);
    ok = ok && (series.ops = ops_open(&(OpsOptions){.device = "cpu"}, error));
    ok = ok && series_publish(&series, since, !cli_flag(a, "no-scan"), error);
    ok = ok && (!stays || publish_on_request(&series, error));
    series_free(&series);
    ops_close(series.ops);
    model_free(&model);
    return worker_conclude(ok, error);
}

bool command_scan(const Arguments *a, Error *error) {
    Model model = {0};
    worker_follow_parent();
    bool ok = load_served_model(&model, a, error);
    if (ok) {
        Resumption resumption;
        resume_open(&resumption, cli_text(a, "bookmarks", NULL), &model, cli_flag(a, "baseline"));
        bool is_revised = resume_count_revised(&resumption) > 0;
        json_auto_t *found = json_pack("{sb sf}", "revised", is_revised, "seconds",
                                       (double)clock() / CLOCKS_PER_SEC);
        worker_print_line(found);
        resume_close(&resumption);
    }
    model_free(&model);
    return worker_conclude(ok, error);
}

bool command_probe(const Arguments *a, Error *error) {
    Job job = {0};
    worker_follow_parent();
    json_t *found = worker_load_job(&job, a, error) ? probe(&job, error) : NULL;
    bool ok = found && (worker_print_line(found) ||
                        error_errno(error, ERROR_FAILED, "cannot write the output"));
    json_decref(found);
    job_free(&job);
    return worker_conclude(ok, error);
}
