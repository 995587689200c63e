#include "daemon/server/publish_command.h"

#include "daemon/server/jobs.h"
#include "daemon/server/record.h"
#include "daemon/server/runs.h"

char *publish_command_output(const JobState *job) {
    return server_run_file(&job->server->settings, job->attempt.model, "publication.db");
}

static void add_setting(GPtrArray *words, const json_t *document, const char *key) {
    g_autofree char *value = record_dump(json_at(document, key));
    words_add(words, "--set=%s=%s", key, value ? value : "null");
}

static bool differs(const json_t *a, const json_t *b, const char *key) {
    return jobs_differ(a, b, (const char *[]){key, NULL});
}

/* A model of another kind may have no use for baskets, and one without risk has none for positions.
 */
static void add_present_settings(GPtrArray *words, const Job *job, const Run *run) {
    json_auto_t *own = json_loads(run ? run->document : NULL, 0, NULL);
    const json_t *now = job->document;
    words_add(words, "--database=%s", job->data.database);
    add_setting(words, now, "data.holidays");
    add_setting(words, now, "data.exclude");
    if (differs(own, now, "data.real_jumps")) {
        add_setting(words, now, "data.real_jumps");
    }
    bool takes_baskets =
        json_is_object(json_at(own, "data.baskets")) || !differs(own, now, "target.kind");
    if (takes_baskets && differs(own, now, "data.baskets")) {
        add_setting(words, now, "data.baskets");
    }
    if (json_is_object(json_at(own, "risk")) && differs(own, now, "risk.positions")) {
        add_setting(words, now, "risk.positions");
    }
}

/* What publishing and scanning share. */
static void add_model_options(GPtrArray *words, const JobState *job, int64_t model,
                              bool baseline_only) {
    const Run *run = runs_find(job->server, model);
    if (baseline_only) {
        words_add(words, "--baseline");
    }
    if (run && *run->result.checksum) {
        words_add(words, "--checksum=%s", run->result.checksum);
    }
    if (job->job.document) {
        add_present_settings(words, &job->job, run);
    }
}

static GPtrArray *command_on(const JobState *job, const char *command, int64_t model) {
    GPtrArray *words = workers_command(&job->server->workers, command);
    g_ptr_array_add(words, server_run_file(&job->server->settings, model, "model.safetensors"));
    return words;
}

static void add_bookmarks(GPtrArray *words, const JobState *job, int64_t model) {
    words_add(words, "--bookmarks");
    g_ptr_array_add(words, server_run_file(&job->server->settings, model, "bookmarks"));
}

GPtrArray *publish_command(const JobState *job) {
    const Attempt *attempt = &job->attempt;
    GPtrArray *words = command_on(job, "publish", attempt->model);
    words_add(words, "--out");
    g_ptr_array_add(words, publish_command_output(job));
    add_model_options(words, job, attempt->model, attempt->baseline_only);
    if (attempt->former_baskets) {
        words_add(words, "--set=data.baskets=%s", attempt->former_baskets);
    } else {
        add_bookmarks(words, job, attempt->model);
    }
    return words;
}

const char *publish_command_since(const JobState *job) {
    if (job->attempt.former_baskets) {
        return job->publication->former_since;
    }
    return job->publication ? job->publication->newest : "";
}

GPtrArray *publish_command_to_scan(const JobState *job) {
    const Publication *last = job->publication;
    GPtrArray *words = command_on(job, "scan", last->model);
    add_model_options(words, job, last->model, last->baseline);
    add_bookmarks(words, job, last->model);
    return words;
}
