/* What the commands that read profiles share. */
#ifndef LINEFILL_CLI_PROFILES_H
#define LINEFILL_CLI_PROFILES_H

#include "cli/cli.h"
#include "profile/profile.h"

/* The sum of the profiles, or the newest if there are none. Says why and returns NULL on failure.
 */
struct profile *cli_read_profiles(char **paths, int count);

/* An option's metric; else a usage error. */
enum metric cli_metric(const struct command *command, const char *option, const char *value);

/* The value of --top, a number or "all"; else a usage error. */
unsigned cli_top(const struct command *command, const char *value);

/* Whether the profile has the metric. Says so if not. */
bool cli_profile_has(const struct profile *profile, enum metric metric);

#endif
