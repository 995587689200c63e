#include "daemon/server/folders.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/macros.h"
#include "base/memory.h"
#include "base/sql_json.h"
#include "daemon/server/runs.h"

static int is_numbered(const struct dirent *entry) {
    return strspn(entry->d_name, "0123456789") - 1 < 18;
}

typedef bool NumberVisitor(void *context, int64_t number, const char *path, Error *error);

/* The highest first. A folder that is not there has none. */
static bool visit_numbers(const char *state, const char *name, NumberVisitor *visit, void *context,
                          Error *error) {
    struct dirent **entries = NULL;
    Path folder;
    bool ok = path_format(&folder, error, "%s/%s", state, name);
    int count = ok ? scandir(folder.text, &entries, is_numbered, versionsort) : 0;
    ok = ok && (count >= 0 || errno == ENOENT ||
                error_errno(error, ERROR_FAILED, "cannot list %s", folder.text));
    for (int i = count - 1; i >= 0; i--) {
        Path path;
        ok = ok && path_format(&path, error, "%s/%s", folder.text, entries[i]->d_name) &&
             visit(context, strtoll(entries[i]->d_name, NULL, 10), path.text, error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool note_number(void *context, int64_t number, const char *path, Error *error) {
    (void)error;
    Server *server = context;
    server->last_run = MAX(server->last_run, number);
    if (!text_ends_with(path, ".safetensors") && !runs_find(server, number)) {
        log_warning(
            "%s belongs to no run of tftd.db, which may be an older copy; it is left as it is",
            path);
    }
    return true;
}

bool folders_survey(Server *server, Error *error) {
    const char *state = server->settings.state;
    json_t *rows =
        sql_query(server->tasks.db, "SELECT max(model) AS model FROM publications", NULL, error);
    server->last_run =
        MAX(server->runs ? server->runs->id : 0, json_integer_at(json_array_get(rows, 0), "model"));
    bool ok = rows && visit_numbers(state, "runs", note_number, server, error) &&
              visit_numbers(state, "models", note_number, server, error);
    json_decref(rows);
    for (JobState *job = server->jobs; ok && job; job = job->next) {
        Path path;
        ok = path_format(&path, error, "%s/runs/%" PRId64 "/model.safetensors", state,
                         serving_model(&job->standing));
        job->lost_model = ok && serving_model(&job->standing) && !path_exists(path.text);
        if (job->lost_model) {
            log_error("%s: its model %s is missing; restore it, or train again", job->name,
                      path.text);
        }
    }
    return ok;
}

static bool retire(const char *state, int64_t id, Error *error) {
    Path run;
    Path model;
    Path kept;
    if (!path_format(&run, error, "%s/runs/%" PRId64, state, id) ||
        !path_format(&model, error, "%s/model.safetensors", run.text) ||
        !path_format(&kept, error, "%s/models/%" PRId64 ".safetensors", state, id)) {
        return false;
    }
    if (path_exists(model.text) &&
        !(folder_make(path_folder(kept.text).text, error) &&
          (rename(model.text, kept.text) == 0 ||
           error_errno(error, ERROR_FAILED, "cannot move %s", model.text)))) {
        return false;
    }
    return folder_remove(run.text, error);
}

typedef struct Keeping {
    json_t *published; /* rows, by falling model */
    const json_t *retired;
    size_t next;
    int64_t room;
} Keeping;

static bool has_row_with(const json_t *rows, int64_t id) {
    bool found = false;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        found |= json_integer_at(json_array_get(rows, i), "id") == id;
    }
    return found;
}

static bool keep_or_remove(void *context, int64_t number, const char *path, Error *error) {
    Keeping *keeping = context;
    struct stat status = {0};
    while (json_integer_at(json_array_get(keeping->published, keeping->next), "model") > number) {
        keeping->next++;
    }
    int64_t named = json_integer_at(json_array_get(keeping->published, keeping->next), "model");
    bool is_named = named == number;
    /* While an older one is published, this one's rows may only be missing from a restored copy. */
    is_named |= named && !has_row_with(keeping->retired, number);
    stat(path, &status);
    keeping->room -= is_named ? status.st_size : 0;
    return (is_named && keeping->room >= 0) || folder_remove(path, error);
}

static bool prune_models(const Task *task, Error *error) {
    Keeping keeping = {.published = sql_query(
                           task->tasks->db,
                           "SELECT DISTINCT model FROM publications ORDER BY 1 DESC", NULL, error),
                       .retired = json_at(task->in, "retired"),
                       .room = json_integer_at(task->in, "megabytes") * 1000000};
    bool ok = keeping.published &&
              visit_numbers(task->tasks->folder, "models", keep_or_remove, &keeping, error);
    json_decref(keeping.published);
    return ok;
}

bool folders_tidy(const Task *task, Error *error) {
    const char *state = task->tasks->folder;
    const json_t *runs = json_at(task->in, "runs");
    const json_t *retired = json_at(task->in, "retired");
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        Path path;
        if (strcmp(json_text_at(run, "state", ""), "succeeded") == 0) {
            ok = path_format(&path, error, "%s/runs/%" PRId64 "/checkpoints", state,
                             json_integer_at(run, "id")) &&
                 folder_remove(path.text, error);
        }
    }
    for (size_t i = 0; ok && i < json_array_size(retired); i++) {
        ok = retire(state, json_integer_at(json_array_get(retired, i), "id"), error);
    }
    return ok && (json_array_size(retired) == 0 || prune_models(task, error));
}
