#include "base/quota.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/value/number.h"

// The number at `position` among a small file's words, or 0.
static int64_t cgroup_number(Bytes folder, const char *name, int position) {
    Buffer path = {0}, contents = {0};
    buffer_printf(&path, "/sys/fs/cgroup%.*s/%s", (int)folder.size, folder.data, name);
    Error ignored; // No file, no limit.
    int64_t number = 0;
    if (!path.failed && file_read_all(buffer_text(&path), KIB, &contents, &ignored)) {
        Bytes rest = bytes_trim(buffer_bytes(&contents)), word = rest;
        for (; position >= 0; position--) {
            bytes_cut(&rest, ' ', &word);
        }
        if (!number_parse_int64(word, &number)) number = 0;
    }
    buffer_release(&path);
    buffer_release(&contents);
    return number;
}

// Both take 0 or less for no limit.
static int64_t quota_least(int64_t most, int64_t limit) {
    return limit > 0 ? MIN(most, limit) : most;
}

static int64_t cores_of_period(int64_t quota, int64_t period) {
    return quota > 0 && period > 0 ? (quota - 1) / period + 1 : 0;
}

static int64_t cgroup_cores(Bytes folder) {
    return cores_of_period(cgroup_number(folder, "cpu.max", 0),
                           cgroup_number(folder, "cpu.max", 1));
}

static int64_t cgroup_memory(Bytes folder) {
    int64_t hard = quota_least(INT64_MAX, cgroup_number(folder, "memory.max", 0));
    return quota_least(hard, cgroup_number(folder, "memory.high", 0));
}

// Version 2 limits our group and each one above it. Version 1 is read as a container shows it.
static int64_t cgroups_least(int64_t most, int64_t (*limit_of)(Bytes folder)) {
    Buffer groups = {0};
    Error ignored;
    bool known = file_read_all("/proc/self/cgroup", 64 * KIB, &groups, &ignored);
    for (Bytes rest = buffer_bytes(&groups), line; known && rest.size > 0;) {
        bytes_cut(&rest, '\n', &line);
        if (!bytes_start_with(line, BYTES("0::"))) continue;
        Bytes path = bytes_drop(line, 3);
        for (size_t size = 0; size <= path.size; size++) {
            if (size < path.size && path.data[size] != '/') continue;
            most = quota_least(most, limit_of(bytes_take(path, size)));
        }
    }
    buffer_release(&groups);
    return most;
}

int64_t quota_cores(int64_t cores) {
    int64_t limit = cores_of_period(cgroup_number(BYTES("/cpu"), "cpu.cfs_quota_us", 0),
                                    cgroup_number(BYTES("/cpu"), "cpu.cfs_period_us", 0));
    return cgroups_least(quota_least(cores, limit), cgroup_cores);
}

uint64_t quota_memory_bytes(void) {
    int64_t most = (int64_t)(SIZE_MAX / 2);
    most = quota_least(most, (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) most = quota_least(most, (int64_t)limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0) most = quota_least(most, (int64_t)limit.rlim_cur);
    most = quota_least(most, cgroup_number(BYTES("/memory"), "memory.limit_in_bytes", 0));
    return (uint64_t)cgroups_least(most, cgroup_memory);
}

void quota_allow_all_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}
