#include "cli/cli.h"

#include "base/text.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void say(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);

static void say(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *printable = text_printable(message);
    fprintf(stderr, "linefill: %s\n", printable);
}

void cli_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int cli_fail(int status, GError *error)
{
    cli_say("%s", error->message);
    g_error_free(error);
    return status;
}

void cli_usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try: linefill %s --help\n", command->name);
    exit(command->runs_program ? STATUS_OWN_FAILURE : STATUS_USAGE);
}

int cli_next_option(const struct command *command, int argc, char **argv, const char *letters,
                    const struct option *options)
{
    g_autofree char *spec = g_strconcat(command->runs_program ? "+:" : ":", letters, NULL);
    int letter = getopt_long(argc, argv, spec, options, NULL);
    const char *word = argv[optind - 1];
    if (letter == ':')
        cli_usage_error(command, "%s needs a value", word);
    if (letter != '?')
        return letter;
    if (optopt == 'h' || strcmp(word, "--help") == 0) {
        fputs(command->help, stdout);
        exit(STATUS_OK);
    }
    if (optopt && !g_str_has_prefix(word, "--"))
        cli_usage_error(command, "%s has no option -%c", command->name, optopt);
    cli_usage_error(command, "%s has no option %s", command->name, word);
}

int cli_choice(const struct command *command, const char *option, const char *value,
               const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(value, choices[i]) == 0)
            return i;
    g_autofree char *listed = g_strjoinv(", ", (char **)choices);
    cli_usage_error(command, "%s takes one of %s, not '%s'", option, listed, value);
}

double cli_percent(const struct command *command, const char *option, const char *value)
{
    char *end;
    double percent = g_ascii_strtod(value, &end);
    if (end == value || !isfinite(percent) || percent < 0 || (*end && strcmp(end, "%") != 0))
        cli_usage_error(command, "%s takes a percentage such as 10 or 10%%, not '%s'", option,
                        value);
    return percent;
}

void cli_end_as(int status)
{
    if (!WIFSIGNALED(status))
        exit(WEXITSTATUS(status));
    fflush(NULL);
    /* A core file of linefill would overwrite the program's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigset_t none;
    sigemptyset(&none);
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(WTERMSIG(status));
    exit(128 + WTERMSIG(status));
}
