#include "capture/emulator.h"

#include "base/error.h"
#include "base/paths.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Valgrind reserves the whole stack at the start, and sets up every thread's state. */
enum { LARGEST_STACK = 1 << 30, SMALLEST_STACK = 1 << 20, MAX_THREADS = 2048 };

/* Debian's `valgrind` is a script that changes the program's environment. */
static char *find_valgrind(void)
{
    char *path = g_find_program_in_path("valgrind.bin");
    return path ? path : g_find_program_in_path("valgrind");
}

static unsigned stack_bytes(void)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_STACK, &limit);
    return CLAMP(limit.rlim_cur, SMALLEST_STACK, LARGEST_STACK);
}

static char **valgrind_argv(const char *valgrind, char **command, int socket)
{
    static const char *const fixed[] = {
        "--command-line-only=yes", /* not the user's .valgrindrc, which is for other tools */
        "--tool=linefill",
        "--trace-children=yes",
        "--fair-sched=yes", /* or a spinning thread starves the others */
        "--smc-check=all-non-file",
        "--vgdb=no", /* or a killed run leaves pipes behind */
        "--px-file-backed=sp-at-mem-access",
        NULL};
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, valgrind);
    g_strv_builder_addv(argv, (const char **)fixed);
    const char *log = g_getenv("LINEFILL_VALGRIND_LOG");
    g_autofree char *logging =
        log ? g_strconcat("--log-file=", log, NULL) : g_strdup("--log-fd=-1");
    g_autofree char *stack = g_strdup_printf("--main-stacksize=%u", stack_bytes());
    g_autofree char *threads = g_strdup_printf("--max-threads=%d", MAX_THREADS);
    g_autofree char *model = g_strdup_printf("--model-socket=%d", socket);
    g_strv_builder_add_many(argv, logging, stack, threads, model, "--", NULL);
    g_strv_builder_addv(argv, (const char **)command);
    return g_strv_builder_end(argv);
}

static bool check_program(const char *path, GError **error)
{
    struct stat file;
    if (stat(path, &file) == 0 && file.st_mode & (S_ISUID | S_ISGID))
        return failure(error,
                       "cannot profile %s: it is setuid or setgid, which an emulator cannot "
                       "honour. Profile a copy without that bit",
                       path);
    if (access(path, R_OK) != 0)
        return failure(error, "cannot profile %s: it is not readable", path);
    return true;
}

bool emulator_for(struct emulator *emulator, const struct capture_options *options, int socket,
                  bool *unrunnable, GError **error)
{
    *unrunnable = !check_program(options->program, error);
    if (*unrunnable)
        return false;
    g_autofree char *valgrind = find_valgrind();
    if (!valgrind)
        return failure(error, "valgrind is not on PATH. On Debian: apt install valgrind");
    g_autofree char *tools = paths_tool(NULL);
    if (!g_file_test(tools, G_FILE_TEST_IS_DIR))
        return failure(
            error, "the capture tool is missing from %s. Build or install linefill again", tools);
    *emulator = (struct emulator){
        .name = "Valgrind",
        .argv = valgrind_argv(valgrind, options->argv, socket),
        .environment = g_environ_setenv(g_get_environ(), "VALGRIND_LIB", tools, TRUE),
    };
    return true;
}

void emulator_clear(struct emulator *emulator)
{
    g_strfreev(emulator->argv);
    g_strfreev(emulator->environment);
}
