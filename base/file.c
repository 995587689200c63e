#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <glib.h>

bool path_format(Path *path, Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    return (length >= 0 && length < PATH_MAX) ||
           error_input(error, "the path %.60s... is too long", path->text);
}

bool path_absolute(Path *path, const char *folder, const char *name, Error *error) {
    if (name[0] == '/') {
        return path_format(path, error, "%s", name);
    }
    Path start;
    if (!realpath(folder, start.text)) {
        return error_errno(error, ERROR_INPUT, "cannot find the folder %s", folder);
    }
    return path_format(path, error, "%s/%s", start.text, name);
}

bool path_beside_program(Path *path, const char *name, Error *error) {
    Path program;
    return realpath("/proc/self/exe", program.text)
               ? path_format(path, error, "%s/%s", path_folder(program.text).text, name)
               : error_errno(error, ERROR_FAILED, "cannot find this program's folder");
}

Path path_folder(const char *path) {
    Path copy;
    Path folder;
    snprintf(copy.text, sizeof copy.text, "%s", path);
    snprintf(folder.text, sizeof folder.text, "%s", dirname(copy.text));
    return folder;
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool folder_make(const char *path, Error *error) {
    Path partial;
    if (!path_format(&partial, error, "%s/", path)) {
        return false;
    }
    for (char *slash = strchr(partial.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial.text, 0777) != 0 && errno != EEXIST) {
            return error_errno(error, ERROR_INPUT, "cannot create the folder %s", partial.text);
        }
        *slash = '/';
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

bool folder_remove(const char *path, Error *error) {
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           error_errno(error, ERROR_FAILED, "cannot remove %s", path);
}

bool folder_lock(int *descriptor, const char *path, const char *holder, Error *error) {
    *descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*descriptor < 0) {
        return error_errno(error, ERROR_INPUT, "cannot open the folder %s", path);
    }
    /* A file system without locks is no reason to refuse the work. */
    if (flock(*descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
        return true;
    }
    close(*descriptor);
    *descriptor = -1;
    return error_set(error, "%s is in use by another %s; stop it or choose another folder", path,
                     holder);
}

bool atomic_file_open(AtomicFile *file, const char *path, Error *error) {
    file->failure = 0;
    /* A fixed name, so that what a crash leaves behind is reused rather than piled up. */
    if (!path_format(&file->target, error, "%s", path) ||
        !path_format(&file->temporary, error, "%s.tmp", path)) {
        return false;
    }
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW;
    file->descriptor = open(file->temporary.text, flags, 0666);
    return file->descriptor >= 0 || error_errno(error, ERROR_FAILED, "cannot write %s", path);
}

void atomic_file_write(AtomicFile *file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size && !file->failure;) {
        ssize_t written = write(file->descriptor, (const char *)bytes + done, size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            file->failure = errno;
        }
    }
}

static void note_failure(AtomicFile *file, int result) {
    if (result < 0 && !file->failure) {
        file->failure = errno;
    }
}

bool atomic_file_commit(AtomicFile *file, Error *error) {
    note_failure(file, fsync(file->descriptor));
    note_failure(file, close(file->descriptor));
    if (!file->failure) {
        note_failure(file, rename(file->temporary.text, file->target.text));
    }
    if (file->failure) {
        unlink(file->temporary.text);
    } else {
        Path folder = path_folder(file->target.text);
        int descriptor = open(folder.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        note_failure(file, descriptor);
        if (descriptor >= 0) {
            note_failure(file, fsync(descriptor));
            close(descriptor);
        }
    }
    errno = file->failure;
    return !errno || error_errno(error, ERROR_FAILED, "cannot write %s", file->target.text);
}

void atomic_file_abandon(AtomicFile *file) {
    close(file->descriptor);
    unlink(file->temporary.text);
}

static ssize_t write_stream(void *file, const char *bytes, size_t size) {
    atomic_file_write(file, bytes, size);
    return (ssize_t)size;
}

FILE *atomic_file_stream(AtomicFile *file) {
    return fopencookie(file, "w", (cookie_io_functions_t){.write = write_stream});
}

bool file_replace(const char *path, const void *bytes, size_t size, Error *error) {
    AtomicFile file;
    if (!atomic_file_open(&file, path, error)) {
        return false;
    }
    atomic_file_write(&file, bytes, size);
    return atomic_file_commit(&file, error);
}

/* Pipes have no size, so a file's is only the first guess. */
static bool read_all(char **bytes, size_t *size, int descriptor, size_t limit, Error *error) {
    struct stat status = {0};
    fstat(descriptor, &status);
    size_t capacity = MIN((size_t)status.st_size, limit) + 4096;
    for (ssize_t got = 1; got != 0;) {
        if (*size > limit || (size_t)status.st_size > limit) {
            return error_input(error, "it is larger than the limit of %zu bytes", limit);
        }
        if (*size + 2 > capacity) {
            capacity *= 2;
        }
        *bytes = g_renew(char, *bytes, capacity);
        got = read(descriptor, *bytes + *size, capacity - *size - 1);
        if (got < 0 && errno != EINTR) {
            return error_errno(error, ERROR_INPUT, "a read failed");
        }
        *size += got > 0 ? (size_t)got : 0;
        (*bytes)[*size] = '\0';
    }
    return true;
}

bool file_read(char **bytes, size_t *size, const char *path, size_t limit, Error *error) {
    *bytes = NULL;
    *size = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return error_input(error, "cannot read %s (%s); check the path", path, strerror(errno));
    }
    bool ok = read_all(bytes, size, descriptor, limit, error);
    close(descriptor);
    if (!ok) {
        free(*bytes);
        *bytes = NULL;
    }
    return ok || error_prefix(error, "cannot read %s", path);
}
