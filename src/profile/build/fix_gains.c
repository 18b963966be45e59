#include "profile/build/fix_gains.h"

#include "profile/instruction_index.h"

#include <math.h>

/* The part of one function that a fix's trials ran. */
struct function_times {
    double cycles;   /* in the profile, that the model accounts for */
    double beyond;   /* the rest of those that were measured in user space */
    double baseline; /* in all excerpts */
    double saved;    /* in the trials */
};

struct gain {
    GHashTable *instructions; /* a set */
    GHashTable *functions;    /* to struct function_times */
};

static struct function_times *times_of(const struct gain *gain, const struct function *function)
{
    struct function_times *times = g_hash_table_lookup(gain->functions, function);
    if (!times)
        g_hash_table_insert(gain->functions, (void *)function,
                            times = g_new0(struct function_times, 1));
    return times;
}

static void add_cycles(struct function_times *times, const struct instruction *instruction)
{
    struct cost cost = {0};
    cost_add_packed(&cost, instruction->cost);
    times->cycles += (double)cost_modelled_cycles(&cost);
    times->beyond += (double)cost_user_cycles(&cost) - (double)cost_modelled_cycles(&cost);
}

/* The measured time is the "before". But where that is far above the model's, something else is at
 * work, which a fix in the core is not known to shorten. */
static double shortened_cycles(const struct function_times *times, enum fix_kind kind)
{
    /* The core's other thread alone can halve its speed. */
    static const double MOST_SLOWER = 2.5;
    double measured = times->cycles + times->beyond;
    return fix_is_for_core(kind) ? fmin(measured, MOST_SLOWER * times->cycles) : measured;
}

static void add_block(const struct gain *gain, const struct block_sample *block)
{
    const struct function *function = block->first->function;
    struct function_times *times = times_of(gain, function);
    times->saved += block->before - block->after;
    for (uint32_t byte = 0; byte < MAX(block->bytes, 1); byte++) {
        struct instruction *instruction =
            instruction_index_find(function->module->index, block->first->address + byte);
        if (instruction && instruction->function == function &&
            g_hash_table_add(gain->instructions, instruction))
            add_cycles(times, instruction);
    }
}

static void add_baseline(const struct gain *gain, const struct trial_sample *trial)
{
    for (const struct block_sample *block = trial->blocks; block < trial->blocks + trial->count;
         block++)
        if (g_hash_table_contains(gain->instructions, block->first))
            times_of(gain, block->first->function)->baseline += block->before;
}

/* The details are those of the trial that saved most. */
static void add_trial(const struct gain *gain, const struct trial_sample *trial, struct fix *fix,
                      double *most_saved)
{
    double saved = 0;
    for (uint32_t i = 0; i < trial->count; i++) {
        add_block(gain, &trial->blocks[i]);
        saved += trial->blocks[i].before - trial->blocks[i].after;
    }
    if (saved > *most_saved) {
        *most_saved = saved;
        *fix = trial->fix;
    }
}

/* That trial may have seen no end of the inner loop, where another of the same loop did. */
static void find_outer_loop(const GPtrArray *trials, struct fix *fix)
{
    for (guint i = 0; fix->inner_loop && !fix->outer_loop && i < trials->len; i++) {
        const struct fix *other = &((struct trial_sample *)trials->pdata[i])->fix;
        fix->outer_loop = other->inner_loop == fix->inner_loop ? other->outer_loop : NULL;
    }
}

static void add_savings(const struct profile *profile, const struct gain *gain, struct fix *fix)
{
    for (guint i = 0; i < profile->functions->len; i++) {
        const struct function *function = profile->functions->pdata[i];
        const struct function_times *times = g_hash_table_lookup(gain->functions, function);
        if (!times || times->baseline <= 0)
            continue;
        double saving =
            shortened_cycles(times, fix->kind) * fmin(times->saved / times->baseline, 1);
        fix->run_saving += saving;
        fix->function_saving += function == fix->instruction->function ? saving : 0;
    }
}

/* The trials list only the costliest blocks, so the rest are taken to gain as those do. */
static void extend_to_all_code(const struct profile *profile, const struct gain *gain,
                               struct fix *fix)
{
    double listed = 0;
    for (guint i = 0; i < profile->functions->len; i++) {
        const struct function_times *times =
            g_hash_table_lookup(gain->functions, profile->functions->pdata[i]);
        listed += times ? times->cycles : 0;
    }
    fix->run_saving *= listed > 0 ? (double)cost_modelled_cycles(&profile->total) / listed : 0;
}

static void add_unchanged(const struct gain *gain, const struct trial_sample *baseline)
{
    for (uint32_t i = 0; i < baseline->count; i++) {
        struct block_sample block = baseline->blocks[i];
        block.after = block.before;
        add_block(gain, &block);
    }
}

static void add_fix(struct profile *profile, const GPtrArray *trials, const struct fix *first)
{
    g_autoptr(GHashTable) instructions = g_hash_table_new(NULL, NULL),
                          functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct gain gain = {instructions, functions};
    struct fix fix = *first;
    double most_saved = -INFINITY;
    for (guint i = 0; i < trials->len; i++) {
        const struct trial_sample *trial = trials->pdata[i];
        if (fixes_are_same(first, &trial->fix))
            add_trial(&gain, trial, &fix, &most_saved);
        else if (fix_is_widespread(first->kind) && trial->fix.kind == fix_baseline(first->kind))
            add_unchanged(&gain, trial);
    }
    for (guint i = 0; i < trials->len; i++)
        if (((struct trial_sample *)trials->pdata[i])->fix.kind == fix_baseline(first->kind))
            add_baseline(&gain, trials->pdata[i]);
    find_outer_loop(trials, &fix);
    add_savings(profile, &gain, &fix);
    if (fix_is_widespread(fix.kind))
        extend_to_all_code(profile, &gain, &fix);
    g_ptr_array_add(profile->fixes, g_memdup2(&fix, sizeof fix));
}

void fix_gains_build(struct profile *profile, const GPtrArray *trials)
{
    /* Each thread waits for its own object, and one change parts them. */
    for (guint i = 0; i < trials->len; i++) {
        struct fix *fix = &((struct trial_sample *)trials->pdata[i])->fix;
        if (fix->kind == FIX_SEPARATE && fix->object)
            fix->object = object_line_mate(profile->contentions, fix->object);
    }
    for (guint i = 0; i < trials->len; i++) {
        const struct fix *fix = &((struct trial_sample *)trials->pdata[i])->fix;
        bool is_new = fix->kind != FIX_NONE;
        for (guint j = 0; is_new && j < profile->fixes->len; j++)
            is_new = !fixes_are_same(fix, profile->fixes->pdata[j]);
        if (is_new)
            add_fix(profile, trials, fix);
    }
}
