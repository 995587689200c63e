#include "base/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/log.h"

#define ADVICE "free some room, or name another folder in TMPDIR"

enum { HEADER_BYTES = 64 }; /* which hold the size of the mapping */

/* /tmp is often in memory itself. */
static const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

bool scratch_check(double bytes, Error *error) {
    struct statvfs disk;
    if (statvfs(scratch_folder(), &disk) != 0) {
        return error_errno(error, ERROR_FAILED, "cannot keep scratch files in %s",
                           scratch_folder());
    }
    double room = (double)disk.f_bavail * (double)disk.f_frsize;
    return bytes <= room ||
           error_set(error, "scratch files need about %.0f MB, and %s has %.0f MB; " ADVICE,
                     bytes / 1e6, scratch_folder(), room / 1e6);
}

static void *after_header(char *mapping, size_t size) {
    memcpy(mapping, &size, sizeof size);
    return mapping + HEADER_BYTES;
}

void *scratch_new_sparse(size_t bytes) {
    size_t size = HEADER_BYTES + bytes;
    char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) {
        g_log("GLib", G_LOG_LEVEL_ERROR, "out of memory");
    }
    madvise(mapping, size, MADV_NOHUGEPAGE);
    return after_header(mapping, size);
}

void *scratch_new(size_t bytes) {
    size_t size = HEADER_BYTES + bytes;
    int file = open(scratch_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    int failure = file < 0 ? errno : posix_fallocate(file, 0, (off_t)size);
    char *mapping = MAP_FAILED;
    if (!failure) {
        mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        failure = errno;
    }
    if (mapping == MAP_FAILED) {
        log_error("cannot make a scratch file of %.0f MB in %s (%s); " ADVICE, (double)size / 1e6,
                  scratch_folder(), strerror(failure));
        _exit(ERROR_FAILED);
    }
    close(file);
    return after_header(mapping, size);
}

void scratch_free(void *block) {
    if (block) {
        char *mapping = (char *)block - HEADER_BYTES;
        size_t size = 0;
        memcpy(&size, mapping, sizeof size);
        munmap(mapping, size);
    }
}
