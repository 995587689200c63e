#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(Error *error, const char *suffix) {
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ": %s", suffix);
}

#define FORMAT_MESSAGE(error, format)                                                              \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf((error)->message, sizeof(error)->message, format, arguments);                    \
        va_end(arguments);                                                                         \
    } while (0)

void error_write(Error *error, ErrorKind kind, const char *format, ...) {
    error->kind = kind;
    error->passing = false;
    FORMAT_MESSAGE(error, format);
}

void error_write_errno(Error *error, ErrorKind kind, const char *format, ...) {
    const char *cause = strerror(errno);
    error->passing = errno == ENOSPC || errno == EDQUOT || errno == EIO;
    error->kind = error->passing ? ERROR_FAILED : kind;
    FORMAT_MESSAGE(error, format);
    append(error, cause);
}

void error_write_prefix(Error *error, const char *format, ...) {
    Error inner = *error;
    FORMAT_MESSAGE(error, format);
    append(error, inner.message);
}
