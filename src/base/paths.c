#include "base/paths.h"

#include <glib.h>

static char *under_prefix(const char *folder, const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *bin = g_path_get_dirname(program ? program : ".");
    g_autofree char *prefix = g_path_get_dirname(bin);
    return g_build_filename(prefix, folder, "linefill", name, NULL);
}

char *paths_data(const char *name)
{
    return under_prefix("share", name);
}

char *paths_tool(const char *name)
{
    return under_prefix("libexec", name);
}
