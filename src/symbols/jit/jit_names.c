#include "symbols/jit/jit_names.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE = 2048 };

static void clear_name(void *name)
{
    g_free(((struct jit_name *)name)->name);
}

GArray *jit_names_new(void)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(struct jit_name));
    g_array_set_clear_func(names, clear_name);
    return names;
}

static int by_address(const void *left, const void *right)
{
    const struct jit_name *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static guint first_from(const GArray *names, uint64_t address)
{
    guint low = 0, high = names->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(names, struct jit_name, middle).address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void apply_line(char *line, GArray *names)
{
    uint64_t start = g_ascii_strtoull(line, &line, 16), bytes = g_ascii_strtoull(line, &line, 16);
    if (!g_ascii_isspace(*line) || !*g_strstrip(line))
        return;
    for (guint i = first_from(names, start); i < names->len; i++) {
        struct jit_name *name = &g_array_index(names, struct jit_name, i);
        if (name->address - start >= bytes)
            return;
        g_free(name->name);
        name->start = start;
        name->name = g_strdup(line);
    }
}

void jit_names_read(const struct jit_map *map, GArray *names)
{
    g_autofree char *path =
        g_strdup_printf("%sperf-%d.map", map->folder < 0 ? "/tmp/" : "", map->pid);
    int fd = openat(map->folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return;
    struct stat status;
    bool is_trusted = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                      (status.st_uid == map->owner || status.st_uid == 0);
    g_array_sort(names, by_address);
    char line[LONGEST_LINE];
    for (bool starts_line = true; is_trusted && fgets(line, sizeof line, file);) {
        bool is_whole = strchr(line, '\n');
        if (starts_line)
            apply_line(line, names);
        starts_line = is_whole;
    }
    fclose(file);
}
