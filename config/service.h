/* The daemon's own settings. docs/operations.md lists them. */
#pragma once

#include "config/settings.h"

#define DEFAULT_SETTINGS "/etc/tftd/tftd.json"
#define DEFAULT_SOCKET "/run/tftd/tftd.sock"

typedef struct Service {
    json_t *document;
    const char *jobs, *state, *socket, *listen;
    bool dashboard;
    const json_t *hosts;     /* a list of names */
    const json_t *launchers; /* for each name, a list of words */
    struct {
        const json_t *command; /* a list of words; or NULL */
        const char *url;       /* or NULL */
        double timeout;
    } notify;
    struct {
        int restarts;
        double backoff, hang_timeout, stop_timeout;
    } worker;
    struct {
        int runs, megabytes;
        double publications;
    } keep;
} Service;

extern const Setting service_settings[];

/* Reads `path`, unless it is NULL, then applies each "key=value". Free it whether or not this
 * succeeds. */
bool service_load(Service *service, const char *path, const char *const *assignments, int count,
                  Error *error);
void service_free(Service *service);
