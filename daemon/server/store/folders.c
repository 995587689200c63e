#include "daemon/server/store/folders.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "daemon/server/runs.h"
#include "daemon/server/store/query.h"

EMBED_SQL(published_models);

/* It ends with a 0, even while it is empty. */
static GArray *new_model_list(void) {
    return g_array_sized_new(true, true, sizeof(int64_t), 1);
}

static void append_model(void *models, sqlite3_stmt *row) {
    int64_t model = sqlite3_column_int64(row, 0);
    g_array_append_val(models, model);
}

static bool list_published(GArray *models, sqlite3 *db, Error *error) {
    return query_visit(db, published_models_sql, NO_VALUES, append_model, models, error);
}

static int is_numbered(const struct dirent *entry) {
    size_t digits = strspn(entry->d_name, "0123456789");
    return digits > 0 && digits <= 18;
}

typedef bool NumberVisitor(void *context, int64_t number, const char *path, Error *error);

/* The highest first. A folder that is not there has none. */
static bool visit_numbers(const char *state, const char *name, NumberVisitor *visit, void *context,
                          Error *error) {
    g_autofree char *folder = g_build_filename(state, name, NULL);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_numbered, versionsort);
    if (count < 0 && errno != ENOENT) {
        return error_errno(error, ERROR_FAILED, "cannot list %s", folder);
    }
    bool ok = true;
    for (int i = count - 1; i >= 0; i--) {
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        ok = ok && visit(context, strtoll(entries[i]->d_name, NULL, 10), path, error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static bool note_number(void *context, int64_t number, const char *path, Error *error) {
    (void)error;
    Server *server = context;
    server->last_run = MAX(server->last_run, number);
    if (!g_str_has_suffix(path, ".safetensors") && !runs_find(server, number)) {
        log_warning(
            "%s belongs to no run of tftd.db, which may be an older copy; it is left as it is",
            path);
    }
    return true;
}

static void look_for_model(JobState *job) {
    int64_t model = serving_model(&job->standing);
    g_autofree char *path = server_run_file(&job->server->settings, model, "model.safetensors");
    if (model && !path_exists(path)) {
        job->publishing.lost_model = true;
        log_error("%s: its model %s is missing; restore it, or train again", job->name, path);
    }
}

bool folders_survey(Server *server, sqlite3 *db, Error *error) {
    g_autoptr(GArray) published = new_model_list();
    if (!list_published(published, db, error)) {
        return false;
    }
    server->last_run =
        MAX(server->runs ? server->runs->id : 0, g_array_index(published, int64_t, 0));
    for (JobState *job = server->jobs; job; job = job->next) {
        look_for_model(job);
    }
    if (!visit_numbers(server->settings.state, "runs", note_number, server, error)) {
        return false;
    }
    return visit_numbers(server->settings.state, "models", note_number, server, error);
}

static bool retire(const Service *settings, int64_t id, Error *error) {
    g_autofree char *run = server_run_file(settings, id, "");
    g_autofree char *model = server_run_file(settings, id, "model.safetensors");
    g_autofree char *kept =
        g_strdup_printf("%s/models/%" PRId64 ".safetensors", settings->state, id);
    if (path_exists(model)) {
        if (!folder_make(path_folder(kept).text, error)) {
            return false;
        }
        if (rename(model, kept) != 0) {
            return error_errno(error, ERROR_FAILED, "cannot move %s", model);
        }
    }
    return folder_remove(run, error);
}

typedef struct Keeping {
    const int64_t *published; /* the falling numbers that are still to come, and then a 0 */
    const GArray *retired;
    int64_t room;
} Keeping;

static bool contains(const GArray *ids, int64_t id) {
    for (guint i = 0; i < ids->len; i++) {
        if (g_array_index(ids, int64_t, i) == id) {
            return true;
        }
    }
    return false;
}

static bool keep_or_remove(void *context, int64_t number, const char *path, Error *error) {
    Keeping *keeping = context;
    while (*keeping->published > number) {
        keeping->published++;
    }
    /* While an older one is published, this one's rows may only be missing from a restored copy. */
    bool may_be_named = *keeping->published && !contains(keeping->retired, number);
    if (*keeping->published != number && !may_be_named) {
        return folder_remove(path, error);
    }
    struct stat status = {0};
    stat(path, &status);
    keeping->room -= status.st_size;
    return keeping->room >= 0 || folder_remove(path, error);
}

static bool prune_models(const Tidying *tidying, sqlite3 *db, Error *error) {
    g_autoptr(GArray) published = new_model_list();
    if (!list_published(published, db, error)) {
        return false;
    }
    Keeping keeping = {.published = (const void *)published->data,
                       .retired = tidying->retired,
                       .room = (int64_t)tidying->settings->keep.megabytes * 1000000};
    return visit_numbers(tidying->settings->state, "models", keep_or_remove, &keeping, error);
}

bool folders_tidy(const Tidying *tidying, sqlite3 *db, Error *error) {
    for (guint i = 0; i < tidying->succeeded->len; i++) {
        int64_t id = g_array_index(tidying->succeeded, int64_t, i);
        g_autofree char *checkpoints = server_run_file(tidying->settings, id, "checkpoints");
        if (!folder_remove(checkpoints, error)) {
            return false;
        }
    }
    for (guint i = 0; i < tidying->retired->len; i++) {
        if (!retire(tidying->settings, g_array_index(tidying->retired, int64_t, i), error)) {
            return false;
        }
    }
    return tidying->retired->len == 0 || prune_models(tidying, db, error);
}
