/* A replay's result, for people and for scripts. */
#ifndef LINEFILL_GOVERN_OUTPUT_H
#define LINEFILL_GOVERN_OUTPUT_H

#include "govern/replay.h"

#include <stdio.h>

void replay_write_text(const struct replay *replay, FILE *out);
void replay_write_json(const struct replay *replay, FILE *out);

#endif
