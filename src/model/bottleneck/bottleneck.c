#include "model/bottleneck/bottleneck.h"

#include "model/bottleneck/planners.h"

/* Excerpts that are studied. A longer run can afford more. */
enum { FEWEST_STUDIED = 6, MOST_STUDIED = 32, INSTRUCTIONS_PER_STUDIED = 4000000 };

/* A window's trials count against the recorded program's time, so they take only so much of each
 * excerpt: enough that the warm-up fills any reorder buffer, and that a loop shows its habits. */
enum { BRIEF_INSTRUCTIONS = 6144, BRIEF_BLOCKS = 256 };

static const double LEAST_GAIN = 0.02; /* of an excerpt's time; less is not worth a record */

/* The last is the baseline of the others, and so is always reported. */
static core_planner *const PLANNERS[] = {
    plan_chain,  plan_match_store, plan_align,        plan_branch,       plan_reciprocal,
    plan_vector, plan_inline,      plan_compact_code, plan_half_latency, plan_twice_throughput};

static bool gains(const struct study *study, const ticks *after)
{
    ticks left = 0;
    for (uint32_t place = 0; place < study->excerpt->block_count; place++)
        left += after[place];
    return (double)left < (1 - LEAST_GAIN) * (double)study->time;
}

/* Its first blocks, in its own arrays. */
static struct excerpt beginning_of(const struct code *code, const struct excerpt *excerpt)
{
    struct excerpt part = *excerpt;
    unsigned instructions = 0;
    for (part.block_count = 0;
         part.block_count < excerpt->block_count &&
         (instructions < BRIEF_INSTRUCTIONS || part.block_count < BRIEF_BLOCKS);
         part.block_count++)
        instructions += code_layout(code, excerpt->blocks[part.block_count])->instructions;
    part.access_count = excerpt_whole(&part)->accesses;
    return part;
}

static void try_excerpt(const struct finished_run *run, struct rerun *rerun,
                        const struct excerpt *whole, double time)
{
    struct excerpt part = run->is_marked ? beginning_of(run->code, whole) : *whole;
    const struct excerpt *excerpt = &part;
    g_autofree ticks *after = g_new(ticks, excerpt->block_count);
    struct study study;
    study_init(&study, rerun, excerpt);
    for (size_t i = 0; study.time > 0 && i < G_N_ELEMENTS(PLANNERS); i++) {
        struct record_trial head = {.place = place_of_block(&study, study.hot->id)};
        if (!PLANNERS[i](&study, rerun, &head))
            continue;
        rerun_time(rerun, after);
        if (head.fix == FIX_TWICE_THROUGHPUT || gains(&study, after))
            trial_put(run, head, (struct trial_times){excerpt, time, study.times, after});
    }
    study_destroy(&study);
}

/* A trace that lists only addresses says nothing of the core. */
static bool has_instructions(const struct code *code, const struct excerpt *excerpt)
{
    for (uint32_t place = 0; place < excerpt->block_count; place++)
        if (code_block(code, excerpt->blocks[place])->write_count > 0)
            return true;
    return false;
}

/* Systematic sampling: an excerpt stands for the evenly spaced moments that fall in its time. */
void bottleneck_report(const struct excerpts *excerpts, struct finished_run run)
{
    if (excerpts->count == 0 || !is_worth_trials(&run, excerpts))
        return;
    double step = excerpts_time(excerpts) /
                  CLAMP(run.instructions / INSTRUCTIONS_PER_STUDIED, FEWEST_STUDIED, MOST_STUDIED);
    struct rerun *rerun = rerun_new(run.code);
    double ahead = step / 2;
    for (unsigned i = 0; step > 0 && i < excerpts->count; i++) {
        ahead += excerpt_time(excerpts, i);
        unsigned moments = (unsigned)(ahead / step);
        ahead -= moments * step;
        if (moments > 0 && has_instructions(run.code, excerpts->kept[i]))
            try_excerpt(&run, rerun, excerpts->kept[i], moments * step);
    }
    rerun_free(rerun);
}
