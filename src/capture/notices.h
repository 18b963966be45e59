/* Explains, in the user's terms, what the emulator could not do. */
#ifndef LINEFILL_CAPTURE_NOTICES_H
#define LINEFILL_CAPTURE_NOTICES_H

#include "model/model.h"

/* `mappings` holds a struct request for each piece of code that was mapped, oldest first. NULL if
 * there is nothing to say. The caller frees it. */
char *notice_explain(const struct model_notice *notice, const GArray *mappings);

#endif
