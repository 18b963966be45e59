/* Time in the model, on loops whose cycles can be worked out on paper. */
#include "unit.h"

#include "machine/file.h"
#include "model/model.h"

/* At 1 GHz a cycle is a nanosecond. Each test adds its own keys to these. */
#define BASE                                                                                       \
    "[l1d]\nsize=4K\nways=4\nline=64\nlatency=4\n"                                                 \
    "[memory]\nlatency=100ns\n"
#define AT_1GHZ BASE "[core]\nclock=1GHz\n"
#define WITH_L2 "[l2]\nsize=256K\nways=8\nline=64\nlatency=10\n"

#define DATA (UINT64_C(1) << 32)
#define MIB (UINT64_C(1) << 20)

enum { CODE = 0x400000, LINE = 64, TURNS = 4000, CLOSE_PERCENT = 2 };
enum { NONE, A, B, C }; /* registers */

struct rig {
    struct machine machine;
    struct model *model;
    struct stream_writer *writer;
    struct block_builder builder;
};

/* Leaves a block begun. */
static struct rig *rig_new(const char *machine)
{
    struct rig *rig = g_new0(struct rig, 1);
    assert_true(machine_parse(machine, "test", &rig->machine, NULL));
    rig->model = model_new(&rig->machine, &(struct model_options){.exact = true});
    rig->writer = model_writer(rig->model);
    block_begin(&rig->builder, CODE, 0);
    return rig;
}

static void rig_free(struct rig *rig)
{
    model_free(rig->model);
    g_free(rig);
}

/* An instruction of one op. An access takes its address from `from`. */
static void add(struct rig *rig, enum op_kind kind, unsigned from, unsigned to)
{
    struct block_builder *builder = &rig->builder;
    block_add_instruction(builder, 1);
    unsigned slot = block_add_op(builder, kind, kind < OP_ACCESS_KINDS ? 8 : 0,
                                 block_read(builder, from), SLOT_NONE, SLOT_NONE);
    if (to != NONE)
        block_write(builder, to, slot);
}

static void add_many(struct rig *rig, unsigned count, enum op_kind kind, unsigned from, unsigned to)
{
    while (count-- > 0)
        add(rig, kind, from, to);
}

/* The loop's accesses go through `span` bytes by `stride`, round and round. Ends the rig, and
 * returns the cycles of a turn once it is warm. */
static double turn_over(struct rig *rig, uint64_t stride, uint64_t span)
{
    uint32_t block = stream_put_block(rig->writer, &rig->builder, ENDS_PLAIN);
    uint64_t offset = 0;
    double start = 0;
    for (unsigned turn = 0; turn < 2 * TURNS; turn++) {
        if (turn == TURNS)
            start = model_cycles(rig->model);
        uint64_t *addresses = stream_put(rig->writer, STREAM_RUN, block, rig->builder.access_count);
        for (unsigned i = 0; i < rig->builder.access_count; i++, offset += stride)
            addresses[i] = DATA + offset % span;
    }
    double cycles = (model_cycles(rig->model) - start) / TURNS;
    rig_free(rig);
    return cycles;
}

/* Every access is to a new line. */
static double missing_turn(struct rig *rig)
{
    return turn_over(rig, LINE, UINT64_MAX);
}

static struct rig *loop_of(const char *machine, enum op_kind kind, unsigned from)
{
    struct rig *rig = rig_new(machine);
    add(rig, kind, from, A);
    return rig;
}

static struct rig *chase(const char *machine)
{
    return loop_of(machine, OP_LOAD, A);
}

static struct rig *gather(const char *machine)
{
    return loop_of(machine, OP_LOAD, NONE);
}

#define assert_cycles(found, expected) assert_near(found, expected, CLOSE_PERCENT / 100.0)

static void a_chase_takes_the_latency_of_the_level_that_holds_it(void **state)
{
    assert_cycles(turn_over(chase(AT_1GHZ WITH_L2), LINE, 2048), 4);
    assert_cycles(turn_over(chase(AT_1GHZ WITH_L2), LINE, 65536), 10);
    assert_cycles(missing_turn(chase(AT_1GHZ WITH_L2)), 100);
}

static void independent_misses_overlap_as_far_as_there_are_buffers(void **state)
{
    struct rig *rig = chase(AT_1GHZ);
    add(rig, OP_LOAD, B, B);
    assert_cycles(missing_turn(rig), 100);
    assert_cycles(missing_turn(gather(AT_1GHZ "[l1d]\nbuffers=5\n")), 100.0 / 5);
    assert_cycles(missing_turn(gather(AT_1GHZ "[l1d]\nbuffers=20\n")), 100.0 / 20);
}

static void bandwidth_bounds_a_stream_and_write_backs_share_that_of_memory(void **state)
{
#define NARROW AT_1GHZ "[memory]\nbandwidth=2GB/s\n"
    assert_cycles(missing_turn(gather(NARROW)), 64.0 / 2);
    assert_cycles(missing_turn(loop_of(NARROW, OP_STORE, NONE)), 2 * 64.0 / 2);
    assert_cycles(missing_turn(loop_of(NARROW "duplex=yes\n", OP_STORE, NONE)), 64.0 / 2);
    assert_cycles(missing_turn(loop_of(NARROW, OP_STREAMING_STORE, NONE)), 64.0 / 2);
}

static void victims_take_nothing_from_the_reads_of_an_exclusive_level(void **state)
{
    struct rig *rig = gather(AT_1GHZ WITH_L2 "inclusion=exclusive\nbandwidth=8B/cycle\n");
    assert_cycles(turn_over(rig, LINE, 65536), 64.0 / 8);
}

static void other_tenants_take_the_lines_of_a_slow_loop_and_not_of_a_fast_one(void **state)
{
#define CONTESTED AT_1GHZ WITH_L2 "lifetime=4us\n"
    /* A lap of 1,000 lines takes a chase 10 us at best, and loads that overlap under 1 us. */
    assert_cycles(turn_over(chase(CONTESTED), LINE, 1000 * LINE), 100);
    assert_cycles(turn_over(chase(AT_1GHZ WITH_L2 "lifetime=1ms\n"), LINE, 1000 * LINE), 10);
    struct rig *rig = gather(CONTESTED "[l1d]\nbuffers=100\n[core]\nload_queue=128\n");
    assert_true(turn_over(rig, LINE, 1000 * LINE) <= 1);
}

static double nested_walk(unsigned walk_cycles, unsigned map_flags)
{
    g_autofree char *machine = g_strdup_printf(
        AT_1GHZ WITH_L2 "[dtlb]\nentries=4\nways=4\n[paging]\nnested=yes\nwalk=%u\n", walk_cycles);
    struct rig *rig = chase(machine);
    stream_put_text(rig->writer, STREAM_MAP, map_flags, (const uint64_t[]){DATA, MIB, 0}, 3, "");
    return turn_over(rig, MACHINE_PAGE, 16 * MACHINE_PAGE);
}

static void a_nested_walk_to_the_zero_page_has_half_as_far_to_go(void **state)
{
    assert_cycles(nested_walk(200, 0) - nested_walk(100, 0), 100);
    assert_cycles(nested_walk(200, MAPPED_ZEROED) - nested_walk(100, MAPPED_ZEROED), 50);
}

static void a_prefetcher_gains_as_many_lines_as_it_runs_ahead(void **state)
{
    struct rig *rig = chase(AT_1GHZ "[l1d]\nprefetch=stride\nprefetch_distance=4\n"
                                    "prefetch_crosses_pages=yes\n");
    /* A line is asked for as the load four before it starts, and its own load ends five later. */
    assert_cycles(missing_turn(rig), 100.0 / 5);
}

static double miss_among(const char *machine, unsigned instructions, unsigned waiting_for)
{
    struct rig *rig = gather(machine);
    add_many(rig, instructions - 1, OP_SIMPLE, waiting_for, B);
    return missing_turn(rig);
}

static void the_window_and_the_scheduler_limit_the_overlap(void **state)
{
#define SMALL_CORE AT_1GHZ "width=16\nwindow=64\nscheduler=32\n"
    assert_cycles(miss_among(SMALL_CORE, 16, NONE), 100.0 / (64.0 / 16));
    assert_cycles(miss_among(SMALL_CORE, 32, NONE), 100.0 / (64.0 / 32));
    /* Fifteen wait for each load, so a third load gets in, and not all of its users. */
    assert_near(miss_among(SMALL_CORE, 16, A), 100.0 / 3, 0.05);
}

static void arithmetic_takes_its_latency_in_a_chain_and_the_width_otherwise(void **state)
{
    assert_cycles(missing_turn(loop_of(AT_1GHZ "fp_add=5\n", OP_FP_ADD, A)), 5);
    assert_cycles(missing_turn(loop_of(AT_1GHZ "vector_add=2\n", OP_VECTOR_SIMPLE, A)), 2);
    struct rig *rig = rig_new(AT_1GHZ "width=4\n");
    add_many(rig, 12, OP_SIMPLE, NONE, A);
    assert_cycles(missing_turn(rig), 12.0 / 4);
}

static void an_in_order_core_stops_at_the_use_and_a_blocking_one_at_the_miss(void **state)
{
    static const char *const machines[] = {AT_1GHZ "in_order=yes\n",
                                           AT_1GHZ "in_order=yes\nblocking=yes\n"};
    for (unsigned blocks = 0; blocks < 2; blocks++) {
        struct rig *rig = gather(machines[blocks]);
        add(rig, OP_LOAD, NONE, B);
        add(rig, OP_SIMPLE, B, C);
        assert_cycles(missing_turn(rig), blocks ? 200 : 100);
    }
}

static double load_after_late_store(const char *machine)
{
    struct rig *rig = gather(machine);
    add(rig, OP_MULTIPLY, A, A);
    add(rig, OP_STORE, A, NONE);
    return turn_over(rig, LINE, 2 * LINE);
}

static void the_busiest_ports_set_the_pace(void **state)
{
    static const struct {
        enum op_kind kind;
        double cycles; /* for 12 */
    } cases[] = {{OP_SIMPLE, 4}, {OP_MULTIPLY, 12}, {OP_FP_ADD, 6}, {OP_FP_MULTIPLY, 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct rig *rig = rig_new(AT_1GHZ "width=6\nalu_ports=3\nmultiply_ports=1\n"
                                          "fp_add_ports=2\nfp_multiply_ports=4\n");
        add_many(rig, 12, cases[i].kind, NONE, A);
        assert_cycles(turn_over(rig, 0, LINE), cases[i].cycles);
    }
}

#define SLOW_SETS AT_1GHZ "set_fill=8\nset_writeback=40\n" WITH_L2

static double column_turn(const char *machine, enum op_kind kind, uint64_t stride)
{
    struct rig *rig = rig_new(machine);
    add(rig, kind, NONE, NONE);
    return turn_over(rig, stride, 32 * stride);
}

/* The first level has 16 sets. */
static void a_set_takes_fills_at_its_own_rate(void **state)
{
    assert_cycles(column_turn(SLOW_SETS, OP_LOAD, 16 * LINE), 8);
    assert_cycles(column_turn(SLOW_SETS, OP_LOAD, 8 * LINE), 8.0 / 2);
    assert_cycles(column_turn(SLOW_SETS, OP_STORE, 16 * LINE), 8 + 40);
    assert_cycles(column_turn(SLOW_SETS, OP_STORE, 17 * LINE), 1);
    assert_cycles(column_turn(SLOW_SETS "[l1d]\nprefetch=stride\nprefetch_crosses_pages=yes\n",
                              OP_LOAD, 16 * LINE),
                  8);
    assert_cycles(
        column_turn(SLOW_SETS
                    "[l1d]\nprefetch=stride\nprefetch_crosses_pages=yes\nprefetch_distance=4\n",
                    OP_LOAD, 16 * LINE),
        8);
}

static void ordered_loads_wait_for_the_addresses_of_older_stores(void **state)
{
    assert_cycles(load_after_late_store(AT_1GHZ), 1);
    assert_cycles(load_after_late_store(AT_1GHZ "ordered_loads=yes\nmultiply=3\nforward=5\n"),
                  4 + 3 + 5);
}

/* A load, a multiply, and a store whose address takes the product. One store in `period` is to the
 * word that is loaded. */
static double turn_with_collisions(const char *machine, unsigned period)
{
    struct rig *rig = gather(machine);
    add(rig, OP_MULTIPLY, A, A);
    add(rig, OP_STORE, A, NONE);
    uint32_t block = stream_put_block(rig->writer, &rig->builder, ENDS_PLAIN);
    for (unsigned turn = 1; turn <= 10 * TURNS; turn++) {
        uint64_t *addresses = stream_put(rig->writer, STREAM_RUN, block, 2);
        addresses[0] = DATA;
        addresses[1] = turn % period ? DATA + 8 : DATA;
    }
    double cycles = model_cycles(rig->model) / (10 * TURNS);
    rig_free(rig);
    return cycles;
}

static void a_load_that_overtook_its_store_waits_for_a_while(void **state)
{
    const char *cautious = AT_1GHZ "store_wait=20\nmultiply=3\nforward=5\n";
    assert_cycles(turn_with_collisions(cautious, 10), 4 + 3 + 5);
    assert_cycles(turn_with_collisions(cautious, UINT32_MAX), 1);
    /* Twenty turns in a thousand wait. The others take a cycle, or pass in their shadow. */
    assert_in_range(1000 * turn_with_collisions(cautious, 1000), 20 * 12 + 900, 20 * 12 + 1000);
}

/* The cycles that a line takes, for each of several threads that read memory by turns. */
static double line_among_threads(const char *machine, unsigned threads)
{
    enum { TURN = 1000, ROUNDS = 60 };
    struct rig *rig = gather(machine);
    uint32_t block = stream_put_block(rig->writer, &rig->builder, ENDS_PLAIN);
    uint64_t address = DATA;
    double start = 0;
    for (unsigned round = 0; round < 2 * ROUNDS; round++) {
        if (round == ROUNDS)
            start = model_cycles(rig->model);
        for (unsigned thread = 1; thread <= threads; thread++) {
            stream_put(rig->writer, STREAM_THREAD, thread, 0);
            for (unsigned turn = 0; turn < TURN; turn++)
                *stream_put(rig->writer, STREAM_RUN, block, 1) = address += LINE;
        }
    }
    double cycles = (model_cycles(rig->model) - start) / (ROUNDS * TURN);
    rig_free(rig);
    return cycles;
}

/* The cycles of an atomic add, in each of so many threads that add to one line. */
static double atomic_add(const char *machine, unsigned threads)
{
    enum { TURN = 1000, ROUNDS = 20 };
    struct rig *rig = gather(machine);
    add(rig, OP_SIMPLE, A, A);
    add(rig, OP_STORE, A, NONE);
    add(rig, OP_ATOMIC, NONE, NONE);
    uint32_t block = stream_put_block(rig->writer, &rig->builder, ENDS_PLAIN);
    for (unsigned turn = 0; turn < ROUNDS * threads * TURN; turn++) {
        unsigned thread = 1 + turn / TURN % threads;
        if (turn % TURN == 0)
            stream_put(rig->writer, STREAM_THREAD, thread, 0);
        uint64_t *addresses = stream_put(rig->writer, STREAM_RUN, block, 2);
        addresses[0] = addresses[1] = DATA + thread * sizeof(uint64_t);
    }
    double cycles = model_cycles(rig->model) / (ROUNDS * TURN);
    rig_free(rig);
    return cycles;
}

static void an_atomic_add_takes_its_latency_with_its_load(void **state)
{
    assert_near(atomic_add(AT_1GHZ "atomic=20\n", 1), 20, 0.05);
}

/* Half a transfer of work, reckoned at 4 + 20 cycles an add; then one transfer to read the line,
 * and one to own it. */
static void a_contended_line_costs_the_same_however_far_it_goes(void **state)
{
    assert_near(atomic_add(AT_1GHZ "atomic=20\ntransfer=400\n", 2), 20 + 4 * 24, 0.1);
    assert_near(atomic_add(AT_1GHZ "atomic=20\ntransfer=1600\n", 2), 20 + 4 * 24, 0.1);
}

static void a_stream_fetches_what_a_stride_skips_only_if_it_fills_gaps(void **state)
{
#define STREAMED                                                                                   \
    AT_1GHZ "[memory]\nbandwidth=2GB/s\n" WITH_L2 "prefetch=stream\nprefetch_crosses_pages=yes\n"
#define UNFILLED STREAMED "prefetch_fills_gaps=no\n"
    assert_near(turn_over(gather(STREAMED), 3 * LINE, UINT64_MAX), 3 * 32, 0.05);
    assert_near(turn_over(gather(UNFILLED), 3 * LINE, UINT64_MAX), 32, 0.05);
    assert_near(turn_over(gather(UNFILLED), 2 * LINE, UINT64_MAX), 32, 0.05);
    assert_near(turn_over(gather(UNFILLED), 3 * LINE / 2, UINT64_MAX), 1.5 * 32, 0.05);
}

static void threads_share_the_total_bandwidth(void **state)
{
    const char *machine = AT_1GHZ "[memory]\nbandwidth=2GB/s\ntotal_bandwidth=4GB/s\ncores=4\n";
    assert_cycles(line_among_threads(machine, 1), 32);
    assert_cycles(line_among_threads(machine, 2), 32);
    assert_cycles(line_among_threads(machine, 4), 64);
    assert_cycles(line_among_threads(machine, 6), 64);
    assert_cycles(line_among_threads(AT_1GHZ "[memory]\nbandwidth=2GB/s\n", 4), 32);
}

/* A branch on a load that misses, which goes either way if `is_random`. */
static double branch_turn(bool is_random)
{
    struct rig *rig = gather(AT_1GHZ "mispredict=19\n");
    add(rig, OP_BRANCH, A, NONE);
    uint32_t test = stream_put_block(rig->writer, &rig->builder, ENDS_CONDITIONAL), sides[2];
    for (unsigned i = 0; i < 2; i++) {
        block_begin(&rig->builder, CODE + 2 + i, 0);
        add(rig, OP_SIMPLE, NONE, B);
        sides[i] = stream_put_block(rig->writer, &rig->builder, ENDS_JUMP);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned turn = 0; turn < TURNS; turn++) {
        *stream_put(rig->writer, STREAM_RUN, test, 1) = DATA + (uint64_t)turn * LINE;
        stream_put(rig->writer, STREAM_RUN, sides[is_random && g_rand_boolean(random)], 0);
    }
    double cycles = model_cycles(rig->model) / TURNS;
    rig_free(rig);
    return cycles;
}

static void a_mispredicted_branch_waits_for_its_load(void **state)
{
    assert_cycles(branch_turn(false), 100.0 / 10);
    assert_near(branch_turn(true), (100 + 1 + 19) / 2.0, 0.05);
}

static void halving_the_clock_doubles_compute_and_leaves_memory_alone(void **state)
{
    const char *fast = BASE "[core]\nclock=2GHz\n";
    assert_cycles(missing_turn(loop_of(AT_1GHZ, OP_MULTIPLY, A)) / 1,
                  2 * missing_turn(loop_of(fast, OP_MULTIPLY, A)) / 2);
    assert_cycles(missing_turn(chase(AT_1GHZ)) / 1, missing_turn(chase(fast)) / 2);
}

static void background_load_takes_bandwidth_and_adds_latency(void **state)
{
#define HALF_TAKEN AT_1GHZ "[memory]\nbandwidth=4GB/s\nbackground=2GB/s\n"
    assert_cycles(missing_turn(gather(HALF_TAKEN)), 64.0 / (4 - 2));
    /* A half-loaded queue makes one wait for half a service time, which is 45 ns. */
    assert_cycles(missing_turn(chase(HALF_TAKEN)), 100 + 45 / 2.0);
}

static void refresh_is_in_the_latency_and_comes_off_the_bandwidth(void **state)
{
#define REFRESHING AT_1GHZ "[memory]\nbandwidth=2GB/s\nrefresh=20%\n"
    assert_cycles(missing_turn(chase(REFRESHING)), 100);
    assert_near(missing_turn(gather(REFRESHING)), 64.0 / (2 * 0.8), 0.05);
}

/* Sixteen misses to different pages, and only then the next sixteen. */
static double volley(const char *machine)
{
    struct rig *rig = rig_new(machine);
    for (unsigned i = 0; i < 16; i++) {
        add(rig, OP_LOAD, A, B);
        struct block_builder *builder = &rig->builder;
        block_write(builder, C,
                    block_add_op(builder, OP_JOIN, 0, block_read(builder, B),
                                 block_read(builder, C), SLOT_NONE));
    }
    add(rig, OP_JOIN, C, A);
    return turn_over(rig, MACHINE_PAGE, UINT64_MAX);
}

static void many_ranks_leave_a_lone_miss_as_it_was_and_hold_up_a_volley(void **state)
{
#define RANKED AT_1GHZ "loads_per_cycle=16\nwidth=16\n[l1d]\nbuffers=16\n[memory]\nrefresh=4%\n"
    assert_near(turn_over(chase(RANKED "ranks=64\n"), MACHINE_PAGE, UINT64_MAX), 100, 0.03);
    assert_cycles(volley(RANKED), 100);
    /* Of 16 misses, one arrives in a refresh 1 - 0.96^16 of the time, and waits half of its 312 ns
     * or more. No volley waits for more than the whole of one. */
    assert_in_range(volley(RANKED "ranks=64\n"), 90 + 0.48 * 312 / 2, 100 + 312);
}

#define PAGED AT_1GHZ WITH_L2 "[dtlb]\nentries=4\n[paging]\nwalk=20\n"

static double chase_in_new_memory(bool is_written)
{
    struct rig *rig = chase(PAGED);
    const uint64_t map[] = {DATA, 4 * MIB, 0};
    stream_put_text(rig->writer, STREAM_MAP, MAPPED_ZEROED, map, G_N_ELEMENTS(map), "");
    if (is_written)
        stream_put_range(rig->writer, STREAM_MEMORY, MEMORY_KERNEL_WROTE, map[0], map[1]);
    return turn_over(rig, LINE, map[1]);
}

static void memory_that_was_never_written_is_one_page_in_the_cache(void **state)
{
    /* A walk for each 64 lines, and its line of entries from memory for each eighth walk. */
    double walks = (20 + 10 + (100 - 10) / 8.0) / 64;
    assert_cycles(chase_in_new_memory(true), 100 + walks);
    assert_cycles(chase_in_new_memory(false), 4 + walks);
}

/* Sixteen pages, each with a page table of its own, and a line of each in the first level. */
static double far_turn(struct rig *rig)
{
    const uint64_t stride = 2 * MIB + 8 * MACHINE_PAGE + LINE;
    return turn_over(rig, stride, 16 * stride);
}

static void a_walk_reads_its_entries_and_may_have_to_find_their_tables(void **state)
{
    assert_cycles(far_turn(chase(PAGED "tables=16\nfind=50\n")), 20 + 10 + 4);
    assert_cycles(far_turn(chase(PAGED "tables=15\nfind=50\n")), 20 + 50 + 10 + 4);
    assert_cycles(far_turn(chase(PAGED "nested=yes\n")), 20 + 2 * 10 + 4);
}

static void walks_are_limited_in_number_and_in_rate(void **state)
{
    assert_cycles(far_turn(gather(PAGED "walkers=3\n")), (20 + 10) / 3.0);
    assert_cycles(far_turn(gather(PAGED "walkers=3\ninterval=16\n")), 16);
}

/* The loop's accesses are at these offsets, in every turn. Ends the rig. */
static double turn_at(struct rig *rig, const uint64_t *offsets)
{
    uint32_t block = stream_put_block(rig->writer, &rig->builder, ENDS_PLAIN);
    for (unsigned turn = 0; turn < 10 * TURNS; turn++) {
        uint64_t *addresses = stream_put(rig->writer, STREAM_RUN, block, rig->builder.access_count);
        for (unsigned i = 0; i < rig->builder.access_count; i++)
            addresses[i] = DATA + offsets[i];
    }
    double cycles = model_cycles(rig->model) / (10 * TURNS);
    rig_free(rig);
    return cycles;
}

/* Both are of 8 bytes. */
static double pair_turn(const char *machine, enum op_kind first, enum op_kind second,
                        uint64_t first_offset, uint64_t second_offset)
{
    struct rig *rig = loop_of(machine, first, NONE);
    add(rig, second, NONE, B);
    return turn_at(rig, (const uint64_t[]){first_offset, second_offset});
}

static void a_load_of_more_than_was_stored_waits_for_the_store_to_retire(void **state)
{
    const char *machine = AT_1GHZ "forward_fail=17\n";
    assert_cycles(pair_turn(machine, OP_STORE, OP_LOAD, 0, 0), 1);
    assert_cycles(pair_turn(machine, OP_STORE, OP_LOAD, 0, 8), 1);
    assert_cycles(pair_turn(machine, OP_STORE, OP_LOAD, 0, 7), 17);
    assert_cycles(pair_turn(machine, OP_STORE, OP_LOAD, 4, 0), 17);
}

static void an_access_costs_more_for_each_line_that_it_enters(void **state)
{
    const char *machine = AT_1GHZ "stores_per_cycle=2\nline_store=2\nsplit_store=5\n"
                                  "page_split_store=30\nsplit_load=3\n";
    assert_cycles(pair_turn(machine, OP_STORE, OP_STORE, 0, 8), 1);
    assert_cycles(pair_turn(machine, OP_STORE, OP_STORE, 0, LINE), 2 + 2);
    assert_cycles(pair_turn(machine, OP_STORE, OP_STORE, 0, 3 * LINE - 4), 2 + 5);
    assert_cycles(pair_turn(machine, OP_STORE, OP_STORE, 0, LINE - 4), 2 + 2);
    assert_cycles(pair_turn(machine, OP_STORE, OP_STORE, LINE, 4096 - 4), 2 + 30);
    assert_cycles(pair_turn(machine, OP_LOAD, OP_LOAD, LINE - 8, LINE), 1);
    assert_cycles(pair_turn(machine, OP_LOAD, OP_LOAD, LINE - 4, LINE - 1), 3 + 3);
}

static void a_divider_takes_operands_at_its_own_rate(void **state)
{
    assert_cycles(turn_at(loop_of(AT_1GHZ "divide_interval=7\n", OP_DIVIDE, NONE), NULL), 7);
    assert_cycles(turn_at(loop_of(AT_1GHZ "fp_divide_interval=3\n", OP_FP_DIVIDE, NONE), NULL), 3);
}

/* The cycles for each line, in a loop of so many blocks of one instruction, a line apart. */
static double line_of_code(const char *machine, unsigned lines)
{
    enum { LAPS = 40 };
    struct rig *rig = rig_new(machine);
    for (unsigned line = 0; line < lines; line++) {
        block_begin(&rig->builder, CODE + line * LINE, 0);
        add(rig, OP_SIMPLE, NONE, A);
        stream_put_block(rig->writer, &rig->builder, ENDS_JUMP);
    }
    double start = 0;
    for (unsigned run = 0; run < 2 * LAPS * lines; run++) {
        if (run == LAPS * lines)
            start = model_cycles(rig->model);
        stream_put(rig->writer, STREAM_RUN, run % lines, 0);
    }
    double cycles = (model_cycles(rig->model) - start) / LAPS / lines;
    rig_free(rig);
    return cycles;
}

static void code_that_misses_comes_at_the_rate_of_its_level(void **state)
{
    const char *machine = AT_1GHZ "near_fetch=6\nfar_fetch=19\n[l1i]\nsize=4K\nways=4\nline=64\n"
                                  "[l2]\nsize=16K\nways=4\nline=64\nlatency=10\n"
                                  "[l3]\nsize=1M\nways=4\nline=64\nlatency=15\n";
    assert_cycles(line_of_code(machine, 32), 1);
    assert_cycles(line_of_code(machine, 128), 6);
    assert_cycles(line_of_code(machine, 1024), 19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chase_takes_the_latency_of_the_level_that_holds_it),
        cmocka_unit_test(independent_misses_overlap_as_far_as_there_are_buffers),
        cmocka_unit_test(bandwidth_bounds_a_stream_and_write_backs_share_that_of_memory),
        cmocka_unit_test(victims_take_nothing_from_the_reads_of_an_exclusive_level),
        cmocka_unit_test(other_tenants_take_the_lines_of_a_slow_loop_and_not_of_a_fast_one),
        cmocka_unit_test(a_nested_walk_to_the_zero_page_has_half_as_far_to_go),
        cmocka_unit_test(a_prefetcher_gains_as_many_lines_as_it_runs_ahead),
        cmocka_unit_test(the_window_and_the_scheduler_limit_the_overlap),
        cmocka_unit_test(arithmetic_takes_its_latency_in_a_chain_and_the_width_otherwise),
        cmocka_unit_test(an_in_order_core_stops_at_the_use_and_a_blocking_one_at_the_miss),
        cmocka_unit_test(the_busiest_ports_set_the_pace),
        cmocka_unit_test(a_load_that_overtook_its_store_waits_for_a_while),
        cmocka_unit_test(an_atomic_add_takes_its_latency_with_its_load),
        cmocka_unit_test(a_contended_line_costs_the_same_however_far_it_goes),
        cmocka_unit_test(a_stream_fetches_what_a_stride_skips_only_if_it_fills_gaps),
        cmocka_unit_test(threads_share_the_total_bandwidth),
        cmocka_unit_test(a_set_takes_fills_at_its_own_rate),
        cmocka_unit_test(ordered_loads_wait_for_the_addresses_of_older_stores),
        cmocka_unit_test(a_mispredicted_branch_waits_for_its_load),
        cmocka_unit_test(halving_the_clock_doubles_compute_and_leaves_memory_alone),
        cmocka_unit_test(background_load_takes_bandwidth_and_adds_latency),
        cmocka_unit_test(refresh_is_in_the_latency_and_comes_off_the_bandwidth),
        cmocka_unit_test(many_ranks_leave_a_lone_miss_as_it_was_and_hold_up_a_volley),
        cmocka_unit_test(memory_that_was_never_written_is_one_page_in_the_cache),
        cmocka_unit_test(a_walk_reads_its_entries_and_may_have_to_find_their_tables),
        cmocka_unit_test(walks_are_limited_in_number_and_in_rate),
        cmocka_unit_test(a_load_of_more_than_was_stored_waits_for_the_store_to_retire),
        cmocka_unit_test(an_access_costs_more_for_each_line_that_it_enters),
        cmocka_unit_test(a_divider_takes_operands_at_its_own_rate),
        cmocka_unit_test(code_that_misses_comes_at_the_rate_of_its_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
