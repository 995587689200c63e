/* Preloaded into a program, makes one call fail, and then creates the file FAULT_MARK.
 *   FAULT=memory:N  the first allocation from the Nth distinct chain of callers
 *   FAULT=disk:N    the Nth write, fsync or rename of a file
 *   FAULT=full:N    that and all later writes, as on a full disk
 *   FAULT=kill:N    the program is killed at the Nth of them
 *   FAULT=flag:0    all of them, while the file FAULT_FLAG exists
 *   FAULT=room:N    none, but every disk has only N blocks free while that file exists */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { DEPTH = 5, SLOTS = 1 << 16 };

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static const char *fault = "";
static long wanted, seen;
static bool in_main; /* before it, a library that cannot set itself up has nobody to tell */
static _Thread_local bool inside;

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

__attribute__((constructor)) static void arm(void) {
    void *frame = NULL;
    backtrace(&frame, 1); /* its first call allocates */
    if (strcmp(program_invocation_short_name, setting("FAULT_PROGRAM")) == 0) {
        fault = setting("FAULT");
        wanted = strtol(fault + strcspn(fault, "0123456789"), NULL, 10);
    }
}

static bool strike(int cause) {
    close(creat(setting("FAULT_MARK"), 0600));
    errno = cause;
    return true;
}

static bool memory_fails(void) {
    static uintptr_t chains[SLOTS];
    if (*fault != 'm' || !in_main || inside || seen > wanted) {
        return false;
    }
    void *frames[DEPTH + 2];
    uintptr_t chain = 0;
    inside = true;
    bool is_spared = false; /* libarchive 3.6 crashes when some of its own allocations fail */
    for (int i = backtrace(frames, DEPTH + 2) - 1; i >= 0; i--) {
        struct dl_find_object place;
        chain = chain * 1000003 + (uintptr_t)frames[i];
        is_spared |= _dl_find_object(frames[i], &place) == 0 &&
                     strstr(place.dlfo_link_map->l_name, "libarchive") && i < 4;
    }
    inside = false;
    size_t slot = chain % SLOTS;
    while (chains[slot] && chains[slot] != chain) {
        slot = (slot + 1) % SLOTS;
    }
    bool is_new = !chains[slot] && !is_spared;
    chains[slot] = chain;
    return is_new && seen++ == wanted && strike(ENOMEM);
}

static bool disk_fails(int descriptor) {
    struct stat status;
    if (!*fault || *fault == 'm' || *fault == 'r' ||
        (descriptor >= 0 && (descriptor <= 2 || fstat(descriptor, &status) != 0 ||
                             !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))))) {
        return false;
    }
    long turn = seen++;
    if (*fault == 'k' && turn == wanted) {
        raise(SIGKILL);
    }
    bool fails = fault[1] == 'l'   ? access(setting("FAULT_FLAG"), F_OK) == 0
                 : fault[1] == 'u' ? turn >= wanted
                                   : turn == wanted;
    return fails && strike(ENOSPC);
}

void *malloc(size_t size) {
    return memory_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return memory_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    return memory_fails() ? NULL : __libc_realloc(memory, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = memory_fails() ? NULL : __libc_memalign(alignment, size);
    return *memory ? 0 : ENOMEM;
}

char *setlocale(int category, const char *locale) {
    char *name = ((__typeof__(setlocale) *)dlsym(RTLD_NEXT, "setlocale"))(category, locale);
    in_main = true;
    return name;
}

#define UNLESS_FAILING(descriptor, name, ...)                                                      \
    (disk_fails(descriptor) ? -1 : ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))(__VA_ARGS__))

ssize_t write(int descriptor, const void *bytes, size_t size) {
    return UNLESS_FAILING(descriptor, write, descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return UNLESS_FAILING(descriptor, pwrite64, descriptor, bytes, size, offset);
}

int fsync(int descriptor) {
    return UNLESS_FAILING(descriptor, fsync, descriptor);
}

int fdatasync(int descriptor) {
    return UNLESS_FAILING(descriptor, fdatasync, descriptor);
}

int statvfs(const char *path, struct statvfs *disk) {
    int status = ((__typeof__(statvfs) *)dlsym(RTLD_NEXT, "statvfs"))(path, disk);
    if (*fault == 'r' && access(setting("FAULT_FLAG"), F_OK) == 0) {
        disk->f_bavail = (fsblkcnt_t)wanted;
    }
    return status;
}

int rename(const char *from, const char *to) {
    return UNLESS_FAILING(-1, rename, from, to);
}
