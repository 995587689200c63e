/* A failure as one sentence. It gains context on its way up, and only main() turns it into an exit.
 * Every function here returns false, so that `return error_set(...)` reports and fails at once. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* The values are the programs' exit statuses. */
typedef enum ErrorKind {
    ERROR_NONE = 0,
    ERROR_FAILED = 1,
    ERROR_INPUT = 2,    /* bad usage, job or data: trying again cannot help */
    ERROR_STOPPED = 75, /* interrupted, and resumable */
} ErrorKind;

typedef struct Error {
    ErrorKind kind;
    char message[1019];
    bool passing; /* as a full disk or a lock is: the same may work later */
} Error;

void error_write(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void error_write_errno(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void error_write_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Macros, so that compilers and analysers see the `false`. */
#define ERROR_FALSE(call) ((call), error_false())
#define error_set(error, ...) ERROR_FALSE(error_write(error, ERROR_FAILED, __VA_ARGS__))
#define error_input(error, ...) ERROR_FALSE(error_write(error, ERROR_INPUT, __VA_ARGS__))
#define error_stopped(error, ...) ERROR_FALSE(error_write(error, ERROR_STOPPED, __VA_ARGS__))
#define error_passing(error, ...)                                                                  \
    ERROR_FALSE((error_write(error, ERROR_FAILED, __VA_ARGS__), (error)->passing = true))

/* Appends the text of errno. A full disk or a failed read is passing, whatever the kind. */
#define error_errno(error, kind, ...) ERROR_FALSE(error_write_errno(error, kind, __VA_ARGS__))

/* Puts "context: " before the message and keeps its kind. */
#define error_prefix(error, ...) ERROR_FALSE(error_write_prefix(error, __VA_ARGS__))

static inline bool error_false(void) {
    return false;
}
