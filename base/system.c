#include "base/system.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/text.h"
#include <sys/mman.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

/* What follows `marker` on the first line of a file that holds it; empty if none does. */
static Path read_after(const char *path, const char *marker) {
    Path value = {""};
    FILE *file = fopen(path, "re");
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        const char *found = strstr(line, marker);
        if (found) {
            found += strlen(marker);
            snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(found, "\n"), found);
            break;
        }
    }
    if (file) {
        fclose(file);
    }
    return value;
}

/* The positive number after `marker` in a control file. "max", -1 and no file all give NAN. */
static double control(const char *root, const char *controller, const char *group, const char *file,
                      const char *marker) {
    Path path;
    Error ignored;
    if (!path_format(&path, &ignored, "%s%s%s/%s", root, controller, group, file)) {
        return NAN;
    }
    Path text = read_after(path.text, marker);
    double value = strtod(text.text, NULL);
    return value > 0 ? value : NAN;
}

static double cores_of(const char *root, const char *group) {
    return fmin(control(root, "", group, "cpu.max", "") / control(root, "", group, "cpu.max", " "),
                control(root, "/cpu", group, "cpu.cfs_quota_us", "") /
                    control(root, "/cpu", group, "cpu.cfs_period_us", ""));
}

static double memory_of(const char *root, const char *group) {
    return fmin(control(root, "", group, "memory.max", ""),
                control(root, "/memory", group, "memory.limit_in_bytes", ""));
}

static double least_upwards(double (*limit_of)(const char *, const char *), const char *root,
                            const char *group) {
    Path at;
    snprintf(at.text, sizeof at.text, "%s", group);
    double least = fmin(INFINITY, limit_of(root, at.text));
    for (char *slash = NULL; (slash = strrchr(at.text, '/'));) {
        *slash = '\0';
        least = fmin(least, limit_of(root, at.text));
    }
    return least;
}

double system_cgroup_cores(const char *root, const char *group) {
    return least_upwards(cores_of, root, group);
}

double system_cgroup_memory(const char *root, const char *group) {
    return least_upwards(memory_of, root, group);
}

static Path own_group(const char *version_1_marker) {
    Path group = read_after("/proc/self/cgroup", version_1_marker);
    return group.text[0] ? group : read_after("/proc/self/cgroup", "0::");
}

int system_cores(void) {
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                       ? CPU_COUNT(&allowed)
                       : (double)sysconf(_SC_NPROCESSORS_ONLN);
    Path group = own_group("cpuacct:");
    return (int)fmax(1, fmin(cores, ceil(system_cgroup_cores(CGROUP_ROOT, group.text))));
}

int64_t system_data_limit(void) {
    struct rlimit data = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_DATA, &data);
    return (int64_t)MIN(data.rlim_cur, (rlim_t)INT64_MAX);
}

int64_t system_memory_limit(void) {
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    Path group = own_group("memory:");
    installed = fmin(installed, (double)system_data_limit());
    return (int64_t)fmin(installed, system_cgroup_memory(CGROUP_ROOT, group.text));
}

static int64_t status_bytes(const char *field) {
    Path kibibytes = read_after("/proc/self/status", field);
    return strtoll(kibibytes.text, NULL, 10) * 1024;
}

int64_t system_memory_used(void) {
    return status_bytes("RssAnon:");
}

void system_release(void *block, size_t bytes) {
    size_t page = (size_t)getpagesize();
    size_t skipped = ROUND_UP((uintptr_t)block, page) - (uintptr_t)block;
    if (bytes >= skipped + page) {
        madvise((char *)block + skipped, (bytes - skipped) / page * page, MADV_DONTNEED);
    }
}

int64_t system_memory_peak(void) {
    return status_bytes("VmHWM:");
}

double system_quota(void) {
    return system_cgroup_cores(CGROUP_ROOT, own_group("cpuacct:").text);
}
