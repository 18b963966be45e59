#include "scenario.h"

#include "machine/check.h"
#include "machine/file.h"

/* The usual numbers of ways take the SIMD searches; the others cannot. */
static void pick_geometry(struct machine_level *level, GRand *random, unsigned line, int most_lines)
{
    level->ways = PICK(random, 1, 2, 3, 4, 4, 5, 8, 8, 12, 16, 20, 64, 68);
    int sets = g_rand_int_range(random, 1, MAX(most_lines / (int)level->ways, 1) + 1);
    if (g_rand_boolean(random))
        sets = 1 << g_bit_nth_msf(sets, -1);
    level->line = line;
    level->size = (uint64_t)sets * level->ways * line;
}

static void make_usual(struct machine_level *level, GRand *random, enum level which, int most_lines)
{
    level->ways = PICK(random, 1, 2, 3, 4, 8, 8, 8, 12, 16, 20);
    int sets = g_rand_int_range(random, 2, MAX(most_lines / (int)level->ways, 2) + 1);
    if (which < LEVEL_L3 || g_rand_boolean(random))
        sets = 1 << g_bit_nth_msf(sets, -1);
    level->line = 64;
    level->size = (uint64_t)sets * level->ways * level->line;
    if (which == LEVEL_L2 && level->inclusion == INCLUSION_EXCLUSIVE)
        level->inclusion = INCLUSION_INCLUSIVE;
    if (which == LEVEL_L3)
        level->prefetch = PREFETCH_NONE;
}

static void pick_policies(struct machine_level *level, GRand *random, unsigned features)
{
    if (features & WITH_REPLACEMENT)
        level->replacement = PICK(random, REPLACE_LRU, REPLACE_FIFO, REPLACE_PLRU, REPLACE_RANDOM);
    if (features & WITH_WRITE_POLICIES) {
        level->write_through = one_in(random, 3);
        level->allocate = !one_in(random, 3);
    }
    if (features & WITH_PREFETCH) {
        level->prefetch =
            PICK(random, PREFETCH_NONE, PREFETCH_NEXT_LINE, PREFETCH_STRIDE, PREFETCH_STREAM);
        level->prefetch_distance = PICK(random, 1, 2, 8);
        level->prefetch_streams = PICK(random, 1, 4, 16, 32);
        level->prefetch_crosses_pages = g_rand_boolean(random);
        level->prefetch_fills_gaps = g_rand_boolean(random);
    }
}

static void pick_levels(struct machine *machine, GRand *random, unsigned features)
{
    static const int most_lines[LEVEL_COUNT] = {16, 96, 96, 192, 384};
    bool is_unified = one_in(random, 4), is_shared = false;
    const bool exists[LEVEL_COUNT] = {!is_unified && !one_in(random, 4), !is_unified, is_unified,
                                      !one_in(random, 6) || features & WITH_USUAL_SHAPE,
                                      g_rand_boolean(random) ||
                                          (features & WITH_USUAL_SHAPE && g_rand_boolean(random))};
    unsigned line = PICK(random, 16, 32, 64);
    const struct machine_level usual = machine->levels[LEVEL_L1D];
    for (enum level which = 0; which < LEVEL_COUNT; which++) {
        struct machine_level *level = &machine->levels[which];
        *level = exists[which] ? usual : (struct machine_level){0};
        if (!exists[which])
            continue;
        if (features & WITH_LINE_SIZES && g_rand_boolean(random))
            line = PICK(random, 1, 2, 4, 16, 32, 64, 128, 256);
        pick_geometry(level, random, line, most_lines[which]);
        pick_policies(level, random, features);
        if (which < LEVEL_L2)
            continue;
        level->latency.cycles *= which;
        level->shared = is_shared |= g_rand_boolean(random);
        if (features & WITH_INCLUSION)
            level->inclusion =
                PICK(random, INCLUSION_NONE, INCLUSION_INCLUSIVE, INCLUSION_EXCLUSIVE);
    }
    for (enum level which = 0; which < LEVEL_COUNT && features & WITH_USUAL_SHAPE; which++)
        if (exists[which])
            make_usual(&machine->levels[which], random, which, most_lines[which]);
}

static struct machine_tlb pick_tlb(GRand *random, int most_sets)
{
    unsigned ways = PICK(random, 1, 2, 3, 4, 8);
    return (struct machine_tlb){ways * g_rand_int_range(random, 1, most_sets + 1), ways, 7};
}

static void pick_paging(struct machine *machine, GRand *random)
{
    machine->dtlb = pick_tlb(random, 3);
    if (g_rand_boolean(random))
        machine->stlb = pick_tlb(random, 6);
    machine->paging.page = PICK(random, 4096, 4096, 16384, 65536);
    machine->paging.walkers = PICK(random, 1, 2);
    machine->paging.huge_pages = PICK(random, HUGE_NEVER, HUGE_MADVISE, HUGE_ALWAYS);
    machine->paging.nested = g_rand_boolean(random);
    machine->paging.huge_reach = !one_in(random, 3);
    machine->paging.seed = PICK(random, 0, 1, 99);
}

static void pick_core(struct machine_core *core, GRand *random, unsigned features)
{
    core->in_order = one_in(random, 3);
    core->blocking = core->in_order && g_rand_boolean(random);
    core->wrong_path_loads = PICK(random, 1, 4, 16);
    core->speculation = features & WITH_SPECULATION
                            ? PICK(random, SPECULATION_CANCEL, SPECULATION_FILL)
                            : SPECULATION_OFF;
}

struct machine scenario_machine(GRand *random, unsigned features)
{
    struct machine machine;
    struct machine_setting fault;
    do {
        if (!machine_parse("[l1d]\nsize=1K\nways=1\nline=64\n", "random", &machine, NULL))
            g_error("the plainest machine was refused");
        pick_core(&machine.core, random, features);
        pick_levels(&machine, random, features);
        if (features & WITH_PAGING && !one_in(random, 4))
            pick_paging(&machine, random);
    } while (!machine_check(&machine, &fault, NULL));
    return machine;
}
