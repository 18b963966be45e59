/* Machine files: text to a machine and back. docs/machines.md describes them. */
#ifndef LINEFILL_MACHINE_FILE_H
#define LINEFILL_MACHINE_FILE_H

#include "machine/draft.h"

enum { MACHINE_MAX_FILE = 1 << 20 }; /* bytes */

/* `source` is what messages call the text, and the machine's name if it gives none. */
bool machine_parse(const char *text, const char *source, struct machine *machine, GError **error);

/* Every key that applies, so that the text means the same whatever the defaults. Caller frees. */
char *machine_format(const struct machine *machine);

/* NULL on failure. The error names the line. */
struct machine_draft *draft_parse(const char *text, size_t length, const char *source,
                                  GError **error);
struct machine_draft *draft_read(const char *path, GError **error);

/* As machine_format, with the heading and the source of each value. NULL if it breaks a rule. */
char *draft_format(const struct machine_draft *draft, GError **error);

#endif
