#include "govern/output.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum { MAX_NAME_COLUMNS = 40, SHOWN_STEPS = 3 };

/* A share as a percentage to one decimal, without a "-0.0". */
static double percent(double share)
{
    return round(share * 1000) / 10 + 0.0;
}

static void write_verdict(const struct replay *replay, FILE *out)
{
    const struct replay_options *options = &replay->options;
    fprintf(out, "Replayed %u workload%s for %d periods each: budget %g%%, noise %g%%",
            replay->count, replay->count == 1 ? "" : "s", REPLAY_PERIODS, options->budget * 100,
            options->noise * 100);
    if (options->switch_every)
        fprintf(out, ", switching every %u", options->switch_every);
    fprintf(out, ".\n\nlinefill saves %.1f%% of ondemand's energy and is %.1f%% slower. ",
            percent(replay->linefill.saving), percent(replay->linefill.slowdown));
    fprintf(out, "%u of %u stay within the budget.\n", replay->within_budget, replay->count);
    fprintf(out, "The best fixed frequency for each would save %.1f%% and be %.1f%% slower.\n",
            percent(replay->best_fixed.saving), percent(replay->best_fixed.slowdown));
    if (options->switch_every)
        fprintf(out, "Periods from a switch to a frequency within the budget: %u at most.\n",
                replay->recovery_periods);
    fputs("Energy is the CPU rail's alone: the rest of the board draws its power for longer.\n\n",
          out);
}

/* The steps with the most time, most first. */
static void write_residency(const struct replay_row *row, FILE *out)
{
    unsigned left[POLICY_MAX_STEPS];
    memcpy(left, row->periods, sizeof left);
    for (int shown = 0; shown < SHOWN_STEPS; shown++) {
        unsigned most = 0;
        for (unsigned step = 1; step < row->workload->steps; step++)
            most = left[step] >= left[most] ? step : most;
        if (left[most] * 100 < REPLAY_PERIODS)
            break;
        fprintf(out, "%s%g:%.0f%%", shown ? " " : "  ", row->workload->at[most].khz / 1e3,
                100.0 * left[most] / REPLAY_PERIODS);
        left[most] = 0;
    }
}

static void write_row(const struct replay_row *row, int width, FILE *out)
{
    const struct workload *workload = row->workload;
    g_autofree char *name = text_printable(workload->name);
    int padding = MAX(width - (int)g_utf8_strlen(name, -1), 0);
    fprintf(out, "%s%*s %5g %7.3f", name, padding, "", workload->at[workload->steps - 1].khz / 1e3,
            row->ondemand.nanojoules_per_instruction);
    fprintf(out, "   %5g %5.1f%% %5.1f%%", workload->at[row->best_step].khz / 1e3,
            percent(row->best_fixed.slowdown), percent(row->best_fixed.saving));
    fprintf(out, "   %5.1f%% %5.1f%%", percent(row->linefill.slowdown),
            percent(row->linefill.saving));
    write_residency(row, out);
    fputc('\n', out);
}

void replay_write_text(const struct replay *replay, FILE *out)
{
    int width = strlen("workload");
    for (unsigned i = 0; i < replay->count; i++)
        width = MAX(width, g_utf8_strlen(replay->rows[i].workload->name, -1));
    width = MIN(width, MAX_NAME_COLUMNS);

    write_verdict(replay, out);
    fprintf(out, "%*s   %-11s     %-17s   %s\n", width, "", "ondemand", "best fixed", "linefill");
    fprintf(out, "%-*s   MHz nJ/inst     MHz slower  saved   slower  saved  MHz:time\n", width,
            "workload");
    for (unsigned i = 0; i < replay->count; i++)
        write_row(&replay->rows[i], width, out);
}
