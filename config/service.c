#include "config/service.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

static bool is_words(const json_t *list) {
    bool ok = json_is_array(list);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        ok = json_is_string(json_array_get(list, i));
    }
    return ok;
}

static bool read_words(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    *(const json_t **)field = value;
    return is_words(value);
}

static bool read_commands(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting, (void)error;
    const char *name = NULL;
    json_t *words = NULL;
    bool ok = json_is_object(value);
    *(const json_t **)field = value;
    json_object_foreach(value, name, words) {
        ok = ok && is_words(words) && json_array_size(words) > 0;
    }
    return ok;
}

/* It has its own message, which does not repeat the value. */
static bool read_secret_url(void *field, const Setting *setting, json_t *value, Error *error) {
    (void)setting;
    const char *url = json_is_string(value) ? json_string_value(value) : "";
    *(const char **)field = url;
    return g_str_has_prefix(url, "https://") || g_str_has_prefix(url, "http://") ||
           error_input(error, "it must start with https:// or http://");
}

static const SettingType setting_secret_url = {read_secret_url, "a URL", "{\"type\": \"string\"}"};
static const SettingType setting_words = {read_words, "a list of texts", "{\"type\": \"array\"}"};
static const SettingType setting_commands = {
    read_commands, "like {\"four\": [\"mpirun\", \"-n\", \"4\"]}", "{\"type\": \"object\"}"};

#define KEY(member, kind) #member, &setting_##kind, offsetof(Service, member)

const Setting service_settings[] = {
    {KEY(jobs, path), "\"/etc/tftd/jobs\"", "The folder of NAME.json jobs."},
    {KEY(state, path), "\"/var/lib/tftd\"", "The folder for tftd.db and the runs."},
    {KEY(socket, path), "\"" DEFAULT_SOCKET "\"", "The Unix socket, which alone accepts changes."},
    {KEY(listen, text), "\"127.0.0.1:18383\"", "The TCP address, or off."},
    {KEY(dashboard, flag), "false", "Serve the read-only pages and API over TCP."},
    {KEY(hosts, words), "[]", "Host names, besides localhost, by which the dashboard is reached."},
    {KEY(launchers, commands), "{}", "Commands that a job may name in schedule.launcher."},
    {KEY(notify.command, words), NULL,
     "A program that gets each change of a job's check, as JSON on its input."},
    {KEY(notify.url, secret_url), NULL, "An address to which each is posted."},
    {KEY(notify.timeout, span), "\"20s\"", "The time that either may take.", 0.1},
    {KEY(worker.restarts, integer), "3", "Times to resume a worker that crashed or hung.", 0, 100},
    {KEY(worker.backoff, span), "\"2s\"", "The wait before the first of those; it then doubles."},
    {KEY(worker.hang_timeout, span), "\"15m\"", "A worker that is silent this long is killed.",
     0.1},
    {KEY(worker.stop_timeout, span), "\"30s\"", "The time a worker has to write its checkpoint.",
     0.1},
    {KEY(keep.runs, integer), "30",
     "Runs with a model to keep for each job, as many without, and as many experiments of each "
     "sort.",
     1, 1000},
    {KEY(keep.megabytes, integer), "2000",
     "For the models of older runs, which stay while their publications do.", 0, 1e9},
    {KEY(keep.publications, span), NULL, "Remove older forecasts. Default: keep them all.", 1},
    {0},
};

static bool check(const Service *s, Error *error) {
    return !s->notify.command || !s->notify.url ||
           error_input(error, "notify takes a command or a url; remove one");
}

bool service_load(Service *s, const char *path, const char *const *assignments, int count,
                  Error *error) {
    *s = (Service){.document =
                       path ? json_read_file(path, MAX_SETTINGS_BYTES, error) : json_object()};
    if (!s->document) {
        char *quotation = strstr(error->message, " near '");
        if (quotation) { /* which may be of a secret */
            *quotation = '\0';
        }
        return false;
    }
    bool ok =
        !path || settings_anchor(s->document, service_settings, path_folder(path).text, error);
    for (int i = 0; ok && i < count && json_is_object(s->document); i++) {
        ok = settings_assign(s->document, service_settings, assignments[i], false, error);
    }
    if (!ok) {
        return false;
    }
    ok = settings_read(s, service_settings, s->document, error);
    ok = ok && check(s, error);
    return ok || error_prefix(error, "%s", path ? path : "the options");
}

void service_free(Service *service) {
    json_decref(service->document);
    *service = (Service){0};
}
