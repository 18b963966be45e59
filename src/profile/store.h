/* Writes a profile as the SQLite file that docs/profile.md describes. */
#ifndef LINEFILL_PROFILE_STORE_H
#define LINEFILL_PROFILE_STORE_H

#include "profile/profile.h"

#include <stdio.h>

enum {
    PROFILE_APPLICATION_ID = 0x4c46494c, /* "LFIL" */
    PROFILE_FORMAT = 1, /* raised only by a change that an older reader would misread */
};

/* A failure to write shows in `out`, not here. */
bool profile_store(const struct profile *profile, FILE *out, GError **error);

#endif
