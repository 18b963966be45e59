#include "record/code/jit_map.h"

#include "window/proc/proc.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_other_tmp(pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root/tmp", tid);
    struct stat ours, its;
    bool is_ours = stat("/tmp", &ours) == 0 && stat(path, &its) == 0 && ours.st_dev == its.st_dev &&
                   ours.st_ino == its.st_ino;
    return is_ours ? -1 : open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

struct jit_map *jit_map_find(pid_t pid)
{
    g_autofree char *status = proc_read(pid, "status");
    struct jit_map *map = g_new(struct jit_map, 1);
    *map = (struct jit_map){open_other_tmp(proc_live_thread(pid)), pid,
                            status ? proc_number(status, "Uid:", 10) : geteuid()};
    /* The last of these is of the innermost namespace. */
    char *ids = (char *)proc_field(status, "NStgid:");
    while (ids && *ids == '\t')
        map->pid = (pid_t)g_ascii_strtoll(ids, &ids, 10);
    return map;
}

void jit_map_free(struct jit_map *map)
{
    if (map->folder >= 0)
        close(map->folder);
    g_free(map);
}
