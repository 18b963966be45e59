/* A file that appears whole or not at all. Until the commit it has no name, so a kill or a full
 * disk leaves an older file as it was, and nothing beside it. A device, a pipe or /dev/stdout is
 * written in place. */
#ifndef LINEFILL_BASE_OUTPUT_H
#define LINEFILL_BASE_OUTPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct output;

/* NULL if `path` cannot be written. Child programs do not inherit it. */
struct output *output_open(const char *path, GError **error);

/* Write errors need no check: the commit reports them. */
FILE *output_stream(struct output *output);

bool output_commit(struct output *output, GError **error);

/* Discards what was not committed. */
void output_free(struct output *output);

#endif
