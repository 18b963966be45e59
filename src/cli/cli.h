/* What the commands share: their table entry, exit statuses and the way they complain. */
#ifndef LINEFILL_CLI_CLI_H
#define LINEFILL_CLI_CLI_H

#include <getopt.h>
#include <glib.h>
#include <stdbool.h>

enum {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_REGRESSION = 3,
    /* A command that runs a program ends as the program did, and keeps these for itself. */
    STATUS_OWN_FAILURE = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

struct command {
    const char *name;
    const char *summary; /* one line, for `linefill --help` */
    const char *help;    /* usage, options and examples */
    bool runs_program;   /* options end at the first other word, and bad usage is 125 */
    int (*main)(int argc, char **argv); /* argv[0] is the command's name */
};

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* getopt_long for `command`. Answers -h and --help, and exits on an unknown or incomplete option.
 */
int cli_next_option(const struct command *command, int argc, char **argv, const char *letters,
                    const struct option *options);

/* Prints "linefill: MESSAGE" on stderr, safe for a terminal. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Says and frees `error`, and returns `status`. */
int cli_fail(int status, GError *error);

/* Says what was wrong with the command line, and exits. */
_Noreturn void cli_usage_error(const struct command *command, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

/* The index of an option's `value` in the NULL-terminated `choices`; else a usage error. */
int cli_choice(const struct command *command, const char *option, const char *value,
               const char *const *choices);

/* An option's "10" or "10%", as 10.0; else a usage error. */
double cli_percent(const struct command *command, const char *option, const char *value);

/* Ends this process as waitpid's `status` says a child ended: same code, or same signal. */
_Noreturn void cli_end_as(int status);

#endif
