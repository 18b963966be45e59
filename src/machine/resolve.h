/* From what a user asks for, with --machine and --set, to a machine. */
#ifndef LINEFILL_MACHINE_RESOLVE_H
#define LINEFILL_MACHINE_RESOLVE_H

#include "machine/draft.h"

/* `name` is "host" (as is NULL), a preset's name or a file, in that order. `assignments` ends at
 * NULL, and may be NULL. The description says what they changed. */
bool machine_resolve(const char *name, const char *const *assignments, struct machine *machine,
                     GError **error);

/* The same, not yet finished. NULL on failure. */
struct machine_draft *draft_resolve(const char *name, const char *const *assignments,
                                    GError **error);

#endif
