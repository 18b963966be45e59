/* Times patterns in the model, as the same instructions that loops.c gives a real CPU. */
#include "probe/backends.h"

#include "base/error.h"
#include "base/text.h"
#include "model/model.h"

#include <math.h>

#define MIB (UINT64_C(1) << 20)

/* Any addresses would do that are apart, and not 0. */
#define CODE UINT64_C(0x400000)
#define CELL UINT64_C(0x800000)
#define ARENA(huge) ((UINT64_C(1) + (huge)) << 32)

enum {
    INSTRUCTION_BYTES = 4,
    UNROLL = 48,            /* a multiple of every likely width */
    MAX_BLOCK_FILLER = 192, /* instructions */
    COMPUTE_STEPS = 100 * UNROLL,
    CHASE_STEPS = 1 << 12,
    FILLED_STEPS = 1 << 6,
    STREAM_LINES = 1 << 14,
    SETTLING_STEPS =
        1 << 14,            /* random replacement takes a few laps to settle, where that is cheap */
    VALUE = MAX_CHAINS + 1, /* registers; those below hold the chains */
    SCRATCH,
};

struct modelled {
    struct backend backend;
    struct machine machine;
    struct model *model;
    struct stream_writer *writer;
    struct route route;
    struct block_builder builder;
    uint32_t loads[MAX_CHAINS]; /* the block that takes each chain one node on */
};

static void begin(struct modelled *self, unsigned instruction)
{
    block_begin(&self->builder, CODE + instruction * INSTRUCTION_BYTES, BLOCK_NOT_FETCHED);
}

/* Adds an instruction of one op, from one register (or 0) to another. */
static void add(struct modelled *self, enum op_kind kind, unsigned bytes, unsigned from,
                unsigned to)
{
    struct block_builder *builder = &self->builder;
    unsigned source = from ? block_read(builder, from) : SLOT_NONE;
    block_add_instruction(builder, INSTRUCTION_BYTES);
    bool is_data = kind == OP_STORE;
    unsigned slot = block_add_op(builder, kind, bytes, is_data ? SLOT_NONE : source, SLOT_NONE,
                                 is_data ? source : SLOT_NONE);
    block_write(builder, to, slot);
}

static uint32_t end(struct modelled *self, enum block_ending ending)
{
    return stream_put_block(self->writer, &self->builder, ending);
}

static void run(struct modelled *self, uint32_t block, unsigned accesses, uint64_t address,
                unsigned stride)
{
    uint64_t *addresses = stream_put(self->writer, STREAM_RUN, block, accesses);
    for (unsigned i = 0; i < accesses; i++)
        addresses[i] = address + i * stride;
}

static void chase(struct modelled *self, unsigned chains, size_t steps, const uint32_t *fillers,
                  unsigned filler_blocks)
{
    struct route *route = &self->route;
    size_t at[MAX_CHAINS];
    for (unsigned i = 0; i < chains; i++)
        at[i] = route_advance(route, steps);
    for (size_t step = 0; step < steps; step++)
        for (unsigned i = 0; i < chains; i++) {
            run(self, self->loads[i], 1, ARENA(route->ring.huge) + route->offsets[at[i]], 0);
            at[i] = at[i] + 1 < route->count ? at[i] + 1 : 0;
            for (unsigned j = 0; j < filler_blocks; j++)
                run(self, fillers[i * filler_blocks + j], 0, 0, 0);
        }
}

/* Returns how many blocks it took. */
static unsigned define_filler(struct modelled *self, const struct pattern *pattern, unsigned chain,
                              uint32_t *blocks)
{
    unsigned count = 0;
    for (unsigned done = 0; done < pattern->filler; done += MAX_BLOCK_FILLER) {
        begin(self, MAX_CHAINS + done);
        for (unsigned i = 0; i < MIN(MAX_BLOCK_FILLER, pattern->filler - done); i++)
            add(self, OP_SIMPLE, 0, pattern->loop == LOOP_SCHEDULER ? 1 + chain : 0, SCRATCH);
        blocks[count++] = end(self, ENDS_PLAIN);
    }
    return count;
}

/* What follows each load of a volley: nothing, until the last, when every chain waits for all. */
static void define_volley(struct modelled *self, uint32_t *blocks)
{
    struct block_builder *builder = &self->builder;
    begin(self, MAX_CHAINS);
    block_add_instruction(builder, INSTRUCTION_BYTES);
    uint32_t nothing = end(self, ENDS_PLAIN);
    begin(self, MAX_CHAINS + 1);
    block_add_instruction(builder, INSTRUCTION_BYTES);
    unsigned all = SLOT_NONE;
    for (unsigned i = 0; i < VOLLEY_CHAINS; i++)
        all = block_add_op(builder, OP_JOIN, 0, all, block_read(builder, 1 + i), SLOT_NONE);
    for (unsigned i = 0; i < VOLLEY_CHAINS; i++) {
        block_write(builder, 1 + i, all);
        blocks[i] = nothing;
    }
    blocks[VOLLEY_CHAINS - 1] = end(self, ENDS_PLAIN);
}

static double time_chase(struct modelled *self, const struct pattern *pattern)
{
    if (route_plan(&self->route, &pattern->ring)) {
        size_t lap = self->route.count;
        chase(self, 1, CLAMP(SETTLING_STEPS, lap, 4 * lap), NULL, 0);
    }
    uint32_t fillers[2 * MACHINE_MAX_WINDOW / MAX_BLOCK_FILLER] = {0};
    unsigned blocks = define_filler(self, pattern, 0, fillers);
    define_filler(self, pattern, 1, fillers + blocks);
    if (pattern->loop == LOOP_VOLLEY) {
        define_volley(self, fillers);
        blocks = 1;
    }
    /* Several chains share one lap, so that none finds what another has just brought in. */
    size_t loads = pattern->chains > 1 ? MIN(CHASE_STEPS, self->route.count) : CHASE_STEPS;
    size_t steps = pattern->filler ? FILLED_STEPS : MAX(loads / pattern->chains, 1);
    double start = model_cycles(self->model);
    chase(self, pattern->chains, steps, fillers, blocks);
    return (model_cycles(self->model) - start) / (steps * pattern->chains);
}

static double time_stream(struct modelled *self, const struct pattern *pattern)
{
    enum { LOADS = PROBE_LINE / VECTOR_BYTES };
    begin(self, MAX_CHAINS);
    for (unsigned i = 0; i < LOADS; i++)
        add(self, i > 0 && pattern->loop == LOOP_UPDATE ? OP_STORE : OP_LOAD, VECTOR_BYTES, 0,
            SCRATCH);
    uint32_t block = end(self, ENDS_PLAIN);
    size_t lap = (size_t)pattern->ring.pages * LINES_PER_PAGE, warming = MAX(lap, STREAM_LINES);
    double start = 0;
    for (size_t i = 0; i < warming + STREAM_LINES; i++) {
        if (i == warming)
            start = model_cycles(self->model);
        if (pattern->loop != LOOP_SKIP || i % SKIP_LINES == 0)
            run(self, block, LOADS, ARENA(pattern->ring.huge) + i % lap * PROBE_LINE, VECTOR_BYTES);
    }
    self->route.ring.pages = 0; /* the ring is no longer warm */
    return (model_cycles(self->model) - start) / STREAM_LINES;
}

static double time_columns(struct modelled *self, const struct pattern *pattern)
{
    const struct ring *ring = &pattern->ring;
    begin(self, MAX_CHAINS);
    add(self, OP_LOAD, sizeof(size_t), 0, VALUE);
    if (pattern->loop == LOOP_COLUMN_STORE)
        add(self, OP_STORE, sizeof(size_t), VALUE, SCRATCH);
    uint32_t block = end(self, ENDS_PLAIN);
    double start = 0;
    for (unsigned lap = 0; lap < 2 * LINES_PER_PAGE; lap++) {
        if (lap == LINES_PER_PAGE)
            start = model_cycles(self->model);
        for (unsigned page = 0; page < ring->pages; page++)
            run(self, block, self->builder.access_count,
                ARENA(ring->huge) + column_offset(ring, lap, page), 0);
    }
    self->route.ring.pages = 0;
    return (model_cycles(self->model) - start) / LINES_PER_PAGE / ring->pages;
}

static void add_step(struct modelled *self, enum loop loop)
{
    static const enum op_kind chained[LOOP_COUNT] = {
        [LOOP_ADD] = OP_SIMPLE,          [LOOP_MULTIPLY] = OP_MULTIPLY,
        [LOOP_DIVIDE] = OP_DIVIDE,       [LOOP_VECTOR_ADD] = OP_VECTOR_SIMPLE,
        [LOOP_FP_ADD] = OP_FP_ADD,       [LOOP_FP_MULTIPLY] = OP_FP_MULTIPLY,
        [LOOP_FP_DIVIDE] = OP_FP_DIVIDE,
    };
    static const enum op_kind separate[LOOP_COUNT] = {
        [LOOP_NOTHING] = OP_JOIN,
        [LOOP_ADDS] = OP_SIMPLE,
        [LOOP_MULTIPLIES] = OP_MULTIPLY,
        [LOOP_FP_ADDS] = OP_FP_ADD,
        [LOOP_FP_MULTIPLIES] = OP_FP_MULTIPLY,
        [LOOP_DIVIDES] = OP_DIVIDE,
        [LOOP_FP_DIVIDES] = OP_FP_DIVIDE,
    };
    if (loop >= LOOP_NOTHING && loop < LOOP_VECTOR_LOADS)
        add(self, separate[loop], 0, 0, VALUE);
    if (loop == LOOP_VECTOR_LOADS)
        add(self, OP_LOAD, 2 * sizeof(double), 0, VALUE);
    if (loop < LOOP_ATOMIC)
        add(self, chained[loop], 0, VALUE, VALUE);
    if (loop_is_placed(loop))
        add(self, loop == LOOP_SPLIT_LOAD ? OP_LOAD : OP_STORE, sizeof(uint32_t), 0, SCRATCH);
    if (loop == LOOP_FORWARD_FAIL) {
        add(self, OP_STORE, sizeof(uint16_t), 0, SCRATCH);
        add(self, OP_LOAD, sizeof(uint32_t), 0, VALUE);
    }
    bool updates = loop == LOOP_FORWARD || loop == LOOP_ATOMIC;
    if (updates || loop == LOOP_LOAD)
        add(self, OP_LOAD, sizeof(uint64_t), 0, VALUE);
    if (updates)
        add(self, OP_SIMPLE, 0, VALUE, VALUE);
    if (updates || loop == LOOP_STORE)
        add(self, OP_STORE, sizeof(uint64_t), VALUE, SCRATCH);
    if (loop == LOOP_ATOMIC)
        add(self, OP_ATOMIC, 0, 0, SCRATCH);
}

static double time_compute(struct modelled *self, enum loop loop)
{
    begin(self, MAX_CHAINS);
    for (unsigned i = 0; i < UNROLL; i++)
        add_step(self, loop);
    uint32_t block = end(self, ENDS_PLAIN);
    double start = 0;
    for (unsigned done = 0; done < 2 * COMPUTE_STEPS; done += UNROLL) {
        if (done == COMPUTE_STEPS)
            start = model_cycles(self->model);
        run(self, block, self->builder.access_count, CELL + placement_of(loop).offset,
            placement_of(loop).stride);
    }
    return (model_cycles(self->model) - start) / COMPUTE_STEPS;
}

static double time_call(struct modelled *self)
{
    static const enum block_ending endings[] = {ENDS_CALL, ENDS_RETURN};
    uint32_t blocks[G_N_ELEMENTS(endings)];
    for (unsigned i = 0; i < G_N_ELEMENTS(endings); i++) {
        begin(self, MAX_CHAINS + 2 * i);
        block_add_instruction(&self->builder, INSTRUCTION_BYTES);
        blocks[i] = end(self, endings[i]);
    }
    double start = model_cycles(self->model);
    for (unsigned i = 0; i < 2 * COMPUTE_STEPS; i++)
        run(self, blocks[i % 2], block_trailing_words(endings[i % 2]), CELL, 0);
    return (model_cycles(self->model) - start) / COMPUTE_STEPS;
}

static double time_aliased(struct modelled *self, size_t period)
{
    begin(self, MAX_CHAINS);
    add(self, OP_LOAD, sizeof(uint64_t), 0, VALUE);
    add(self, OP_MULTIPLY, 0, VALUE, VALUE);
    block_add_instruction(&self->builder, INSTRUCTION_BYTES);
    block_add_op(&self->builder, OP_STORE, sizeof(uint64_t), block_read(&self->builder, VALUE),
                 SLOT_NONE, SLOT_NONE);
    uint32_t block = end(self, ENDS_PLAIN);
    double start = model_cycles(self->model);
    for (size_t step = 1; step <= COMPUTE_STEPS; step++)
        run(self, block, 2, CELL, step % period ? sizeof(uint64_t) : 0);
    return (model_cycles(self->model) - start) / COMPUTE_STEPS;
}

/* A branch over one instruction, and a jump back. The model sees which block comes next. */
static double time_branch(struct modelled *self, bool is_random)
{
    static const enum block_ending endings[] = {ENDS_CONDITIONAL, ENDS_PLAIN, ENDS_JUMP};
    uint32_t blocks[G_N_ELEMENTS(endings)];
    for (unsigned i = 0; i < G_N_ELEMENTS(endings); i++) {
        begin(self, MAX_CHAINS + i);
        add(self, endings[i] == ENDS_CONDITIONAL ? OP_BRANCH : OP_SIMPLE, 0, 0, SCRATCH);
        blocks[i] = end(self, endings[i]);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double start = model_cycles(self->model);
    for (unsigned i = 0; i < COMPUTE_STEPS; i++) {
        run(self, blocks[0], 0, 0, 0);
        if (is_random && g_rand_boolean(random))
            run(self, blocks[1], 0, 0, 0);
        run(self, blocks[2], 0, 0, 0);
    }
    return (model_cycles(self->model) - start) / COMPUTE_STEPS;
}

static double model_backend_time(struct backend *backend, const struct pattern *pattern)
{
    struct modelled *self = (struct modelled *)backend;
    enum loop loop = pattern->loop;
    if (pattern->neighbours || (loop >= LOOP_NEAR_CODE && loop <= LOOP_FIRST_WRITE))
        return NAN;
    if (loop >= LOOP_COLUMN_LOAD)
        return time_columns(self, pattern) * 1e9 / self->machine.core.clock_hz;
    double cycles = loop < LOOP_STREAM          ? time_chase(self, pattern)
                    : loop < LOOP_ADD           ? time_stream(self, pattern)
                    : loop == LOOP_CALL         ? time_call(self)
                    : loop < LOOP_NEVER_ALIASED ? time_compute(self, loop)
                    : loop < LOOP_STEADY_BRANCH ? time_aliased(self, alias_period(loop))
                                                : time_branch(self, loop == LOOP_RANDOM_BRANCH);
    return cycles * 1e9 / self->machine.core.clock_hz;
}

static void model_backend_free(struct backend *backend)
{
    struct modelled *self = (struct modelled *)backend;
    model_free(self->model);
    route_clear(&self->route);
    g_ptr_array_unref(backend->notes);
    g_free(self);
}

/* Past every cache and TLB. With random replacement, a cache keeps some of a far larger ring. */
static uint64_t wanted_bytes(const struct machine *machine)
{
    uint64_t caches = 0, entries = MAX(machine->dtlb.entries, machine->stlb.entries);
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        caches += machine->levels[level].size *
                  (machine->levels[level].replacement == REPLACE_RANDOM ? 8 : 3);
    uint64_t bytes = MAX(MAX(caches, 6 * entries * machine->paging.page), MIB);
    return (bytes + MIB - 1) / MIB * MIB;
}

/* As arena_map does: anonymous memory, advised, and written. */
static void map_arena(struct modelled *self, bool huge, uint64_t bytes)
{
    const uint64_t map[] = {ARENA(huge), bytes + MACHINE_HUGE_PAGE, 0};
    stream_put_text(self->writer, STREAM_MAP, MAPPED_ZEROED, map, G_N_ELEMENTS(map), "");
    stream_put_range(self->writer, STREAM_MEMORY, huge ? MEMORY_HUGE : MEMORY_NOT_HUGE, map[0],
                     map[1]);
    stream_put_range(self->writer, STREAM_MEMORY, MEMORY_KERNEL_WROTE, map[0], map[1]);
}

struct backend *model_backend_new(const struct machine *machine, GError **error)
{
    uint64_t bytes = wanted_bytes(machine);
    if (bytes > 2048 * MIB) {
        error_set(error, "cannot probe %s: it would take rings of %s, and the limit is 2 GiB",
                  machine->name, text_bytes(bytes).text);
        return NULL;
    }
    struct modelled *self = g_new0(struct modelled, 1);
    self->backend = (struct backend){model_backend_time,
                                     model_backend_free,
                                     bytes / MACHINE_PAGE,
                                     .page_bytes = machine->paging.page,
                                     .has_huge_pages = machine->paging.huge_pages != HUGE_NEVER,
                                     .notes = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(self->backend.notes,
                    g_strdup("Left out, with one modelled core: memory latency under load, and "
                             "transfer between cores."));
    self->machine = *machine;
    self->model = model_new(&self->machine, &(struct model_options){.exact = true});
    self->writer = model_writer(self->model);
    map_arena(self, false, bytes);
    map_arena(self, true, bytes);
    for (unsigned i = 0; i < MAX_CHAINS; i++) {
        begin(self, i);
        add(self, OP_LOAD, sizeof(uint64_t), 1 + i, 1 + i);
        self->loads[i] = end(self, ENDS_PLAIN);
    }
    return &self->backend;
}
