#include "machine/presets.h"

#include "base/paths.h"
#include "machine/file.h"

#include <string.h>

#define SUFFIX ".ini"

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **preset_names(void)
{
    g_autofree char *path = paths_data("machines");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GPtrArray *names = g_ptr_array_new();
    for (const char *file; folder && (file = g_dir_read_name(folder));)
        if (g_str_has_suffix(file, SUFFIX))
            g_ptr_array_add(names, g_strndup(file, strlen(file) - strlen(SUFFIX)));
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

bool preset_exists(const char *name)
{
    g_auto(GStrv) names = preset_names();
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains((const char *const *)names, lower);
}

struct machine_draft *preset_read(const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *file = g_strconcat("machines/", lower, SUFFIX, NULL);
    g_autofree char *path = paths_data(file);
    struct machine_draft *draft = draft_read(path, error);
    if (draft)
        draft_rename(draft, lower);
    return draft;
}
