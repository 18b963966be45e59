/* linefill sim: replay a trace on a modelled machine. */
#include "base/progress.h"
#include "capture/trace/trace.h"
#include "cli/machine_options.h"
#include "cli/output_check.h"
#include "cli/save_profile.h"
#include "model/model.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPTION_EXACT = 0x100, OPTION_TRACE_FORMAT, OPTION_COLUMNS };

struct sim_options {
    struct machine_options machine;
    enum trace_format format;
    struct columns columns;
    bool exact;
    const char *output;
    const char *path;
};

static void parse_columns(struct columns *columns, const char *list)
{
    GError *error = NULL;
    if (!columns_parse(columns, list, &error))
        cli_usage_error(&sim_command, "--columns: %s", error->message);
}

static void parse_options(struct sim_options *options, int argc, char **argv)
{
    static const struct option known[] = {
        MACHINE_OPTIONS,
        {"exact", no_argument, NULL, OPTION_EXACT},
        {"trace-format", required_argument, NULL, OPTION_TRACE_FORMAT},
        {"columns", required_argument, NULL, OPTION_COLUMNS},
        {"output", required_argument, NULL, 'o'},
        {0}};
    for (int letter; (letter = cli_next_option(&sim_command, argc, argv, "o:", known)) != -1;) {
        if (letter == 'o')
            options->output = optarg;
        else if (letter == OPTION_EXACT)
            options->exact = true;
        else if (letter == OPTION_TRACE_FORMAT)
            options->format =
                cli_choice(&sim_command, "--trace-format", optarg, TRACE_FORMAT_NAMES);
        else if (letter == OPTION_COLUMNS)
            parse_columns(&options->columns, optarg);
        else
            machine_options_parse(&options->machine, &sim_command, letter);
    }
    if (argc - optind != 1)
        cli_usage_error(&sim_command, "sim needs one trace, or - for standard input");
    options->path = argv[optind];
    if (options->columns.count == 0)
        return;
    if (options->format != TRACE_UNKNOWN && options->format != TRACE_COLUMNS)
        cli_usage_error(&sim_command, "give --columns or --trace-format, not both");
    options->format = TRACE_COLUMNS;
}

static bool open_trace(const struct sim_options *options, struct trace *trace, GError **error)
{
    bool is_stdin = strcmp(options->path, "-") == 0;
    struct stat in;
    trace->name = is_stdin ? "stdin" : options->path;
    trace->fd = is_stdin ? STDIN_FILENO : open(options->path, O_RDONLY);
    if (trace->fd < 0 || fstat(trace->fd, &in) != 0)
        return failure(error, "cannot read %s: %s", trace->name, g_strerror(errno));
    if (S_ISDIR(in.st_mode))
        return failure(error, "cannot read %s: %s", trace->name, g_strerror(EISDIR));
    return output_check_input(options->output, is_stdin ? NULL : options->path, "the trace", error);
}

static void show_progress(uint64_t records)
{
    progress_show_count(records, "records");
}

static unsigned shortest_line(const struct machine *machine)
{
    unsigned shortest = MACHINE_PAGE;
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        if (machine->levels[level].size > 0)
            shortest = MIN(shortest, machine->levels[level].line);
    return shortest;
}

static bool simulate(struct trace *trace, const struct machine *machine, bool exact,
                     struct profile_writer *writer, GError **error)
{
    struct model *model = model_new(machine, &(struct model_options){.exact = exact});
    trace->writer = model_writer(model);
    trace->shortest_line = shortest_line(machine);
    bool done = trace_replay(trace, error);
    if (done)
        model_report(model, 0, profile_writer_sink(writer));
    model_free(model);
    if (!done)
        return false;

    g_autofree char *format = trace_describe_format(trace);
    profile_writer_note(writer, "%s", format);
    profile_writer_note(writer, "%s", trace_caveat(trace));
    struct modelled_run run = {.command = (char *[]){(char *)trace->name, NULL},
                               .machine = machine,
                               .exact = exact,
                               .complete = true,
                               .metrics = model_metrics(machine, exact)};
    trace_limit_metrics(trace, &run.metrics);
    return save_profile(writer, &run, stdout, error);
}

static int sim_main(int argc, char **argv)
{
    struct sim_options options = {.format = TRACE_UNKNOWN};
    parse_options(&options, argc, argv);

    GError *error = NULL;
    struct machine machine;
    struct trace trace = {
        .format = options.format, .columns = options.columns, .progress = show_progress};
    if (!machine_options_resolve(&options.machine, &machine, &error) ||
        !open_trace(&options, &trace, &error))
        return cli_fail(STATUS_FAILED, error);
    struct profile_writer *writer = profile_writer_open(options.output, &error);
    if (!writer)
        return cli_fail(STATUS_FAILED, error);
    bool done = simulate(&trace, &machine, options.exact, writer, &error);
    progress_clear();
    profile_writer_free(writer);
    return done ? STATUS_OK : cli_fail(STATUS_FAILED, error);
}

const struct command sim_command = {
    .name = "sim",
    .summary = "Replay a trace of memory accesses on a modelled machine",
    .help = "Usage: linefill sim [OPTION]... TRACE\n\n"
            "Replay a trace through a model of the caches, and save a profile. TRACE is a file or\n"
            "- for standard input, plain or compressed.\n\n"
            "Options:\n" MACHINE_OPTIONS_HELP
            "  --exact            tell the kind of every miss, and time every record; slower\n"
            "  --trace-format F   din, xdin, lackey, champsim or columns; by default the content\n"
            "                     says\n"
            "  --columns LIST     what each column of a text trace is: kind, address,\n"
            "                     decimal-address, size, hex-size, pc, or - to ignore it\n"
            "  -o, --output FILE  the profile (linefill.%p.db)\n\n"
            "Examples:\n"
            "  linefill sim --machine course.ini --exact cc1.din\n"
            "  linefill sim --machine course.ini --columns kind,address,- gcc.trace\n"
            "  linefill sim --machine skylake 429.mcf.champsimtrace.xz\n"
            "  valgrind --tool=lackey --trace-mem=yes --log-fd=3 ./prog 3>&1 >/dev/null |\n"
            "    linefill sim -\n",
    .main = sim_main,
};
