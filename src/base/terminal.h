/* What an output stream can show. */
#ifndef LINEFILL_BASE_TERMINAL_H
#define LINEFILL_BASE_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

struct terminal {
    bool interactive; /* a terminal that can redraw a line */
    bool colour;      /* interactive, and NO_COLOR is unset or empty */
    int columns;      /* COLUMNS, else the terminal's width, else 0: no limit */
};

struct terminal terminal_of(FILE *stream);

#endif
