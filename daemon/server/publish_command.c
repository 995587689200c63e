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

GPtrArray *publish_command(const JobState *job) {
    const Attempt *attempt = &job->attempt;
    const Run *run = runs_find(job->server, attempt->model);
    GPtrArray *words = workers_command(&job->server->workers, "publish");
    g_ptr_array_add(words,
                    server_run_file(&job->server->settings, attempt->model, "model.safetensors"));
    words_add(words, "--out");
    g_ptr_array_add(words, publish_command_output(job));
    if (attempt->baseline_only) {
        words_add(words, "--baseline");
    }
    words_add(words, "--bookmark");
    g_ptr_array_add(
        words, server_run_file(&job->server->settings, attempt->model, "bookmark.safetensors"));
    if (!attempt->scans) {
        words_add(words, "--no-scan");
    }
    if (run && *run->result.checksum) {
        words_add(words, "--checksum=%s", run->result.checksum);
    }
    if (job->job.document) {
        add_present_settings(words, &job->job, run);
    }
    if (attempt->former_baskets) {
        words_add(words, "--set=data.baskets=%s", attempt->former_baskets);
        words_add(words, "--from=%s", job->publication->former_since);
    } else if (job->publication) {
        words_add(words, "--from=%s", job->publication->newest);
    }
    return words;
}
