#include "probe/arena.h"

#include "machine/machine.h"

#include <glib.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The number after `label` in a file, or 0. */
static uint64_t number_in(const char *path, const char *label)
{
    g_autofree char *text = NULL;
    const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    return at ? g_ascii_strtoull(at + strlen(label), NULL, 10) : 0;
}

static uint64_t tighter(uint64_t limit, uint64_t other)
{
    return other ? MIN(limit, other) : limit;
}

/* `entry` is a line of /proc/self/cgroup: "0::/path" for version 2, "N:memory:/path" for 1. */
static uint64_t cgroup_limit(const char *entry)
{
    g_auto(GStrv) fields = g_strsplit(entry, ":", 3);
    uint64_t limit = UINT64_MAX;
    if (g_strv_length(fields) != 3 || (*fields[1] && strcmp(fields[1], "memory") != 0))
        return limit;
    for (char *end = strchr(fields[2], '\0'); end; end = strrchr(fields[2], '/')) {
        *end = '\0';
        g_autofree char *path =
            g_build_filename("/sys/fs/cgroup", fields[1], fields[2],
                             *fields[1] ? "memory.limit_in_bytes" : "memory.max", NULL);
        limit = tighter(limit, number_in(path, ""));
    }
    return limit;
}

uint64_t arena_memory_limit(void)
{
    uint64_t limit = tighter(SIZE_MAX, number_in("/proc/meminfo", "MemAvailable:") * 1024);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0)
        limit = tighter(limit, space.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &space) == 0)
        limit = tighter(limit, space.rlim_cur);
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL);
    g_auto(GStrv) entries = g_strsplit(text ? text : "", "\n", -1);
    for (char **entry = entries; *entry; entry++)
        limit = tighter(limit, cgroup_limit(*entry));
    return limit;
}

static uint64_t huge_bytes(void)
{
    return number_in("/proc/self/smaps_rollup", "AnonHugePages:") * 1024;
}

bool arena_map(struct arena *arena, size_t bytes, bool ask_for_huge)
{
    char *mapping = mmap(NULL, bytes + MACHINE_HUGE_PAGE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    *arena =
        (struct arena){mapping, mapping + -(uintptr_t)mapping % MACHINE_HUGE_PAGE, bytes, false};
    uint64_t huge_before = huge_bytes();
    madvise(arena->start, bytes, ask_for_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    /* Each page is different, so that a host cannot merge them either. */
    for (size_t at = 0; at < bytes; at += MACHINE_PAGE)
        *(void **)(arena->start + at) = arena->start + at;
    arena->is_huge = huge_bytes() >= huge_before + bytes / 2;
    return true;
}

void arena_unmap(struct arena *arena)
{
    if (arena->mapping)
        munmap(arena->mapping, arena->bytes + MACHINE_HUGE_PAGE);
    *arena = (struct arena){0};
}
