#include "scenario.h"

enum {
    CODE_START = 0x400000,
    HOT_BYTES = 512,
    AREA_BYTES = 6 * MACHINE_PAGE,
    TURN_RUNS = 40, /* on average, between two switches of thread */
    CHANGE_RUNS = 150,
};

/* The first lies across two huge pages, and the last at the top of a 47-bit address space. */
static const uint64_t AREAS[] = {5 * MACHINE_HUGE_PAGE - AREA_BYTES / 2, 0, UINT64_C(1) << 32,
                                 (UINT64_C(1) << 47) - AREA_BYTES};

/* How an instruction goes through memory. */
struct walker {
    uint64_t area;
    uint64_t offset;
    int stride; /* 0 to jump about */
};

struct author {
    struct scenario *scenario;
    GRand *random;
    unsigned features;
    struct walker walkers[SCENARIO_SITES];
};

static enum op_kind pick_kind(GRand *random, unsigned features)
{
    if (features & WITH_FLUSHES && one_in(random, 6))
        return PICK(random, OP_FLUSH, OP_CLEAN, OP_INVALIDATE, OP_STREAMING_STORE);
    if (features & WITH_PREFETCH && one_in(random, 12))
        return OP_PREFETCH;
    if (one_in(random, 16))
        return OP_FETCH;
    return PICK(random, OP_LOAD, OP_LOAD, OP_LOAD, OP_STORE, OP_STORE, OP_SIMPLE);
}

static void write_code(struct author *author)
{
    GRand *random = author->random;
    uint64_t address = CODE_START;
    unsigned site = 1;
    for (int i = 0; i < SCENARIO_BLOCKS; i++) {
        struct scenario_block *block = &author->scenario->blocks[i];
        block->count = g_rand_int_range(random, 1, SCENARIO_BLOCK_LENGTH + 1);
        block->flags =
            PICK(random, 0, 0, 0, 0, BLOCK_NOT_FETCHED, BLOCK_NOT_FETCHED | BLOCK_NOT_RETIRED);
        address += PICK(random, 0, 0, 50, 1024);
        for (unsigned j = 0; j < block->count; j++, site++) {
            block->instructions[j] = (struct instruction){
                address, g_rand_int_range(random, 1, 16), site, pick_kind(random, author->features),
                PICK(random, 1, 4, 4, 8, 8, 8, 16, 32, 64, 160)};
            address += block->instructions[j].length;
            author->walkers[site] =
                (struct walker){AREAS[PICK(random, 0, 0, 0, 1, 2, 3)], 0,
                                PICK(random, 0, 0, 0, 1, 8, 8, -8, 64, -64, 200, 1024)};
        }
    }
}

static uint64_t pick_address(struct author *author, const struct instruction *instruction)
{
    GRand *random = author->random;
    struct walker *walker = &author->walkers[instruction->site];
    if (one_in(random, 100))
        return STREAM_NO_ACCESS;
    if (one_in(random, 100))
        return CODE_START + g_rand_int_range(random, 0, HOT_BYTES);
    if (walker->stride == 0 && !one_in(random, 4))
        return walker->area + AREA_BYTES / 2 + g_rand_int_range(random, -HOT_BYTES, HOT_BYTES) / 2;
    if (walker->stride == 0 || one_in(random, 60))
        walker->offset = g_rand_int_range(random, 0, AREA_BYTES) & PICK(random, -1, -8, -64);
    walker->offset = (walker->offset + AREA_BYTES + walker->stride) % AREA_BYTES;
    return walker->area + walker->offset;
}

static void add_run(struct author *author, unsigned number)
{
    const struct scenario_block *block = &author->scenario->blocks[number];
    struct scenario_step step = {.type = STREAM_RUN, .argument = number};
    for (unsigned i = 0; i < block->count; i++)
        step.addresses[i] = pick_address(author, &block->instructions[i]);
    g_array_append_val(author->scenario->steps, step);
}

static void add_step(struct author *author, enum stream_type type, unsigned argument,
                     struct stream_range range)
{
    struct scenario_step step = {.type = type, .argument = argument, .range = range};
    g_array_append_val(author->scenario->steps, step);
}

/* A few pages of an area, or all the huge pages that it touches. */
static struct stream_range pick_pages(GRand *random)
{
    uint64_t area = AREAS[PICK(random, 0, 0, 1, 2)];
    if (g_rand_boolean(random))
        return (struct stream_range){area & -(uint64_t)MACHINE_HUGE_PAGE,
                                     2 * (uint64_t)MACHINE_HUGE_PAGE};
    return (struct stream_range){area + (uint64_t)MACHINE_PAGE * g_rand_int_range(random, 0, 6),
                                 (uint64_t)MACHINE_PAGE * g_rand_int_range(random, 1, 3)};
}

static void add_change(struct author *author)
{
    GRand *random = author->random;
    if (author->features & WITH_MARKS && g_rand_boolean(random)) {
        struct stream_range range = {AREAS[0] + g_rand_int_range(random, 0, AREA_BYTES),
                                     PICK(random, 1, 100, 3000, 9000)};
        add_step(author, STREAM_MEMORY,
                 PICK(random, MEMORY_CACHED, MEMORY_L1_ONLY, MEMORY_UNCACHED), range);
    } else if (author->features & WITH_PAGING && one_in(random, 3)) {
        add_step(author, STREAM_MAP, PICK(random, 0, MAPPED_ZEROED, MAPPED_ZEROED, MAPPED_ZEROED),
                 pick_pages(random));
    } else if (author->features & WITH_PAGING) {
        enum memory_change change =
            PICK(random, MEMORY_UNMAPPED, MEMORY_KERNEL_WROTE, MEMORY_DISCARDED, MEMORY_HUGE,
                 MEMORY_HUGE, MEMORY_NOT_HUGE);
        add_step(author, STREAM_MEMORY, change, pick_pages(random));
    }
}

void scenario_init(struct scenario *scenario, uint32_t seed, unsigned features, unsigned runs)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    *scenario = (struct scenario){.seed = seed,
                                  .machine = scenario_machine(random, features),
                                  .steps = g_array_new(FALSE, FALSE, sizeof(struct scenario_step))};
    struct author author = {.scenario = scenario, .random = random, .features = features};
    write_code(&author);
    for (unsigned block = 0; runs > 0; runs--) {
        if (one_in(random, CHANGE_RUNS))
            add_change(&author);
        if (features & WITH_THREADS && one_in(random, TURN_RUNS))
            add_step(&author, STREAM_THREAD, g_rand_int_range(random, 1, SCENARIO_THREADS + 1),
                     (struct stream_range){0});
        /* Mostly loops, so that there is something to predict. */
        if (one_in(random, 5))
            block = g_rand_int_range(random, 0, SCENARIO_BLOCKS);
        add_run(&author, block);
    }
}

void scenario_destroy(struct scenario *scenario)
{
    g_array_unref(scenario->steps);
}
