/* What this process may use of the machine, allowing for its affinity, ulimit and cgroup. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int system_cores(void);
double system_quota(void); /* the cgroup's, in cores, which its processes share; or INFINITY */
int64_t system_memory_limit(void);
int64_t system_data_limit(void); /* `ulimit -d` alone, which counts pages that are never touched */

/* This process's resident memory in bytes: now, less files that the system can page out; and in
 * all, at its highest. */
int64_t system_memory_used(void);
int64_t system_memory_peak(void);

/* The smallest quota (in cores) and memory limit set on the cgroup `group` or its ancestors, in the
 * hierarchy mounted at `root`; INFINITY if there is none. Both cgroup versions are read. */
double system_cgroup_cores(const char *root, const char *group);
double system_cgroup_memory(const char *root, const char *group);

/* Gives back the whole pages within part of a block, whose contents are of no more use. */
void system_release(void *block, size_t bytes);
