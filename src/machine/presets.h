/* The machine files that come with linefill. */
#ifndef LINEFILL_MACHINE_PRESETS_H
#define LINEFILL_MACHINE_PRESETS_H

#include "machine/draft.h"

/* Sorted. The caller frees them with g_strfreev. */
char **preset_names(void);

/* Both ignore letter case. */
bool preset_exists(const char *name);
struct machine_draft *preset_read(const char *name, GError **error);

#endif
