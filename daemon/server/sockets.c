#include "daemon/server/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/file.h"

#define STREAM (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)

/* Removes a socket that nobody listens on, and nothing else. */
static bool clear_path(const struct sockaddr_un *address, Error *error) {
    struct stat status;
    if (lstat(address->sun_path, &status) != 0) {
        return true;
    }
    int probe = socket(AF_UNIX, STREAM, 0);
    bool dead = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                errno == ECONNREFUSED;
    close(probe);
    if (S_ISSOCK(status.st_mode) && dead && unlink(address->sun_path) == 0) {
        return true;
    }
    return error_set(error, "%s is in use%s; choose another path with --socket", address->sun_path,
                     S_ISSOCK(status.st_mode) ? " by another program" : ", and is not a socket");
}

static bool open_local(Sockets *s, const char *path, Error *error) {
    struct sockaddr_un address = {AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        return error_input(error,
                           "the socket's path %s is longer than the limit of %zu bytes; choose "
                           "a shorter one with --socket",
                           path, sizeof address.sun_path - 1);
    }
    memcpy(address.sun_path, path, strlen(path));
    if (!folder_make(path_folder(path).text, error)) {
        return error_prefix(error, "--socket");
    }
    if (!clear_path(&address, error)) {
        return false;
    }
    s->local = socket(AF_UNIX, STREAM, 0);
    mode_t mask = umask(0117);
    s->owns_path = bind(s->local, (struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    return (s->owns_path && listen(s->local, SOMAXCONN) == 0) ||
           error_errno(error, ERROR_FAILED, "cannot listen on %s (choose another with --socket)",
                       path);
}

static bool open_port(Sockets *s, const char *text, Error *error) {
    const char *colon = strrchr(text, ':');
    int brackets = *text == '[';
    char host[256];
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    snprintf(host, sizeof host, "%.*s", colon ? (int)(colon - text) - 2 * brackets : 0,
             text + brackets);
    if (!colon || strtol(colon + 1, NULL, 10) > UINT16_MAX ||
        getaddrinfo(host, colon + 1, &hints, &found) != 0) {
        return error_input(error, "--listen must be like 127.0.0.1:18383, or off, not \"%s\"",
                           text);
    }
    s->port = socket(found->ai_family, STREAM, 0);
    bool ok = (setsockopt(s->port, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
               bind(s->port, found->ai_addr, found->ai_addrlen) == 0 &&
               listen(s->port, SOMAXCONN) == 0) ||
              error_errno(error, ERROR_FAILED, "cannot listen on %s (choose another with --listen)",
                          text);
    freeaddrinfo(found);
    return ok;
}

static void name_port(Sockets *s) {
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[64];
    char port[8];
    if (getsockname(s->port, (struct sockaddr *)&address, &size) == 0 &&
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) == 0) {
        snprintf(s->address, sizeof s->address, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s",
                 host, port);
    }
}

bool sockets_open(Sockets *s, const Service *settings, Error *error) {
    *s = (Sockets){.local = -1, .port = -1};
    for (int fd = SD_LISTEN_FDS_START, end = fd + sd_listen_fds(true); fd < end; fd++) {
        fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
        if (sd_is_socket_unix(fd, SOCK_STREAM, 1, NULL, 0) > 0) {
            s->local = fd;
        } else {
            s->port = fd;
        }
    }
    bool wants_port = s->port < 0 && strcmp(settings->listen, "off") != 0;
    if (wants_port && !open_port(s, settings->listen, error)) {
        return false;
    }
    name_port(s);
    return s->local >= 0 || open_local(s, settings->socket, error);
}
