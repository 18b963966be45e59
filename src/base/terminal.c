#include "base/terminal.h"

#include <glib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int columns_of(FILE *stream)
{
    const char *asked = g_getenv("COLUMNS");
    gint64 columns = 0;
    if (asked && g_ascii_string_to_signed(asked, 10, 1, G_MAXINT16, &columns, NULL))
        return (int)columns;
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

struct terminal terminal_of(FILE *stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    bool interactive = isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (struct terminal){.interactive = interactive,
                             .colour = interactive && !(no_colour && *no_colour),
                             .columns = columns_of(stream)};
}
