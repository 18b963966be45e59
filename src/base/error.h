/* Library code returns errors; only src/cli prints them. */
#ifndef LINEFILL_BASE_ERROR_H
#define LINEFILL_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* The message says what failed, why, and what to try. */
void error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For `return failure(error, ...)`. A macro, so that static analysis sees the false. */
#define failure(...) (error_set(__VA_ARGS__), false)

#endif
