#include "daemon/server/child.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/date.h"
#include "base/macros.h"
#include "base/text.h"

enum { OUTPUT, ERRORS, STREAM_COUNT };
enum { MAX_MESSAGE_BYTES = 16 << 20, LAST_WORDS_MILLISECONDS = 1000 };

struct Child {
    uv_process_t process;
    uv_pipe_t pipes[STREAM_COUNT];
    uv_timer_t deadline;
    int requests; /* our end of its standard input, if it takes them; or -1 */
    GString *lines[STREAM_COUNT];
    ChildEvents events;
    ChildLimits limits;
    bool running, stopping, resting, hung, may_pass;
    int open_streams, open_handles;
    Error why;
    char last_line[sizeof(((Error *)NULL)->message)];
    char buffer[1 << 14];
};

static void on_closed(uv_handle_t *handle) {
    Child *c = handle->data;
    if (--c->open_handles > 0) {
        return;
    }
    if (c->why.kind != ERROR_NONE && !*c->why.message) {
        snprintf(c->why.message, sizeof c->why.message, "%s",
                 *c->last_line ? c->last_line : "the worker failed and did not say why");
    }
    c->why.passing = c->may_pass && c->why.kind == ERROR_FAILED;
    c->events.on_end(c->events.context, &c->why);
    if (c->requests >= 0) {
        close(c->requests);
    }
    g_string_free(c->lines[OUTPUT], true);
    g_string_free(c->lines[ERRORS], true);
    g_free(c);
}

static void close_all(Child *c) {
    uv_handle_t *handles[] = {(uv_handle_t *)&c->process, (uv_handle_t *)&c->pipes[OUTPUT],
                              (uv_handle_t *)&c->pipes[ERRORS], (uv_handle_t *)&c->deadline};
    c->open_handles = COUNT_OF(handles);
    for (int i = 0; i < COUNT_OF(handles); i++) {
        handles[i]->data = c;
        uv_close(handles[i], on_closed);
    }
}

static void on_deadline(uv_timer_t *timer) {
    Child *c = timer->data;
    if (!c->running) { /* something that it started still holds the pipes */
        close_all(c);
        return;
    }
    c->hung = true;
    uv_kill(-c->process.pid, SIGKILL);
}

static void set_deadline(Child *c, double seconds) {
    uv_timer_start(&c->deadline, on_deadline, (uint64_t)(seconds * 1000), 0);
}

static void take_message(Child *c, const char *line) {
    json_auto_t *message = json_loads(line, 0, NULL);
    if (json_is_true(json_object_get(message, "passing"))) {
        c->may_pass = true;
    } else if (json_is_object(message) && c->events.on_message) {
        c->events.on_message(c->events.context, message);
    }
}

static void take_plain_line(Child *c, char *line) {
    bool is_ours = g_str_has_prefix(line, "tft: "); /* a launcher may go on after it */
    if (is_ours) {
        line += strlen("tft: ");
    }
    text_make_printable(line);
    if (*line && (is_ours || !*c->last_line)) {
        g_strlcpy(c->last_line, line, sizeof c->last_line);
    }
    if (c->events.on_log) {
        c->events.on_log(c->events.context, line);
    }
}

static void end_line(Child *c, int stream) {
    GString *line = c->lines[stream];
    if (line->len == 0) {
        return;
    }
    if (stream == OUTPUT && !c->limits.is_plain) {
        take_message(c, line->str);
    } else {
        take_plain_line(c, line->str);
    }
    g_string_truncate(line, 0);
}

static void lend_buffer(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer) {
    (void)wanted;
    Child *c = handle->data;
    *buffer = uv_buf_init(c->buffer, sizeof c->buffer);
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer) {
    Child *c = pipe->data;
    int stream = (int)((uv_pipe_t *)pipe - c->pipes);
    GString *line = c->lines[stream];
    if (size < 0) {
        uv_read_stop(pipe);
        end_line(c, stream);
        if (--c->open_streams == 0 && !c->running) {
            close_all(c);
        }
        return;
    }
    if (c->running && !c->stopping && !c->resting && !c->limits.in_all) {
        set_deadline(c, c->limits.hang_timeout);
    }
    for (char *at = buffer->base, *end = at + size; at < end;) {
        char *line_end = memchr(at, '\n', (size_t)(end - at));
        if (line->len < MAX_MESSAGE_BYTES) {
            g_string_append_len(line, at, (line_end ? line_end : end) - at);
        }
        if (line_end) {
            end_line(c, stream);
        }
        at = line_end ? line_end + 1 : end;
    }
}

static void on_exit_status(uv_process_t *process, int64_t status, int signal_number) {
    Child *c = process->data;
    c->running = false;
    if (c->hung) {
        error_set(&c->why, "the worker %s for %s, and was killed",
                  c->stopping ? "did not stop" : "was silent",
                  span_format(c->stopping ? c->limits.stop_timeout : c->limits.hang_timeout).text);
    } else if (signal_number) {
        error_set(&c->why, "the worker was ended by signal %d (%s)%s", signal_number,
                  strsignal(signal_number),
                  signal_number == SIGKILL ? ", perhaps for want of memory" : "");
    } else if (status != 0) {
        c->why.kind =
            status == ERROR_INPUT || status == ERROR_STOPPED ? (ErrorKind)status : ERROR_FAILED;
    }
    if (c->open_streams == 0) {
        close_all(c);
    } else {
        set_deadline(c, LAST_WORDS_MILLISECONDS / 1000.0);
    }
}

/* The daemon's environment, but for what systemd meant for the daemon alone. */
static char **worker_environment(void) {
    char **environment = g_environ_unsetenv(g_get_environ(), "NOTIFY_SOCKET");
    environment = g_environ_unsetenv(environment, "WATCHDOG_USEC");
    return g_environ_unsetenv(environment, "WATCHDOG_PID");
}

/* A file in memory, which unlike a pipe never makes its writer wait. */
static int file_of(const char *text) {
    int descriptor = memfd_create("input", MFD_CLOEXEC);
    if (descriptor >= 0 && pwrite(descriptor, text, strlen(text), 0) < 0) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

/* The child's end of its standard input; or -1. */
static int open_input(Child *c) {
    int ends[2];
    if (c->limits.takes_requests && pipe2(ends, O_CLOEXEC) == 0) {
        c->requests = ends[1];
        return ends[0];
    }
    return c->limits.input ? file_of(c->limits.input) : -1;
}

static void spawn(Child *c, uv_loop_t *loop, char **arguments) {
    g_auto(GStrv) environment = worker_environment();
    uv_stdio_container_t streams[1 + STREAM_COUNT] = {{.flags = UV_IGNORE}};
    int input = open_input(c);
    if (input >= 0) {
        streams[0] = (uv_stdio_container_t){.flags = UV_INHERIT_FD, .data.fd = input};
    }
    for (int i = 0; i < STREAM_COUNT; i++) {
        uv_pipe_init(loop, &c->pipes[i], 0);
        streams[1 + i] = (uv_stdio_container_t){UV_CREATE_PIPE | UV_WRITABLE_PIPE,
                                                {(uv_stream_t *)&c->pipes[i]}};
        c->pipes[i].data = c;
    }
    /* In a group of its own, so that Ctrl-C reaches only the daemon, and a kill all that it
     * started. */
    uv_process_options_t options = {.exit_cb = on_exit_status,
                                    .file = arguments[0],
                                    .args = arguments,
                                    .env = environment,
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = COUNT_OF(streams),
                                    .stdio = streams};
    uv_timer_init(loop, &c->deadline);
    c->process.data = c->deadline.data = c;
    int status = uv_spawn(loop, &c->process, &options);
    if (input >= 0) {
        close(input);
    }
    if (status < 0) {
        error_set(&c->why, "cannot run %s (%s)", arguments[0], uv_strerror(status));
        close_all(c);
        return;
    }
    c->running = true;
    if (c->limits.is_nice) {
        uv_os_setpriority(c->process.pid, UV_PRIORITY_BELOW_NORMAL);
    }
    for (; c->open_streams < STREAM_COUNT; c->open_streams++) {
        uv_read_start((uv_stream_t *)&c->pipes[c->open_streams], lend_buffer, on_read);
    }
    set_deadline(c, c->limits.hang_timeout);
}

GPtrArray *words_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

void words_add(GPtrArray *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(words, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

Child *child_start(uv_loop_t *loop, GPtrArray *words, ChildEvents events, ChildLimits limits) {
    Child *c = g_new0(Child, 1);
    c->requests = -1;
    c->events = events;
    c->limits = limits;
    c->lines[OUTPUT] = g_string_new(NULL);
    c->lines[ERRORS] = g_string_new(NULL);
    g_ptr_array_add(words, NULL);
    spawn(c, loop, (char **)words->pdata);
    g_ptr_array_unref(words);
    return c;
}

/* One short line at a time never fills the pipe. If the child has gone, on_end will say so. */
void child_request(Child *c, const char *line) {
    c->resting = false;
    dprintf(c->requests, "%s\n", line);
    if (c->running && !c->stopping) {
        set_deadline(c, c->limits.hang_timeout);
    }
}

void child_rest(Child *c) {
    c->resting = true;
    if (c->running && !c->stopping) {
        uv_timer_stop(&c->deadline);
    }
}

void child_release(Child *c) {
    close(c->requests);
    c->requests = -1;
    if (c->running && !c->stopping) {
        c->stopping = true;
        set_deadline(c, c->limits.stop_timeout);
    }
}

void child_stop(Child *c) {
    if (c && c->running && !c->stopping) {
        c->stopping = true;
        uv_process_kill(&c->process, c->limits.stop_signal ? c->limits.stop_signal : SIGTERM);
        set_deadline(c, c->limits.stop_timeout);
    }
}

int child_pid(const Child *child) {
    return child && child->running ? child->process.pid : 0;
}
