/* Makes a profile's objects, fields, patterns and contentions from the evidence. */
#ifndef LINEFILL_PROFILE_ATTRIBUTE_H
#define LINEFILL_PROFILE_ATTRIBUTE_H

#include "profile/evidence.h"

/* The profile has its symbols. */
void profile_attribute(struct profile *profile, const struct evidence *evidence);

#endif
