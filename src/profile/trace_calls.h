/* Makes a profile's call paths and timeline from the evidence. */
#ifndef LINEFILL_PROFILE_TRACE_CALLS_H
#define LINEFILL_PROFILE_TRACE_CALLS_H

#include "profile/evidence.h"

/* The profile has its symbols. */
void profile_trace_calls(struct profile *profile, struct evidence *evidence);

#endif
