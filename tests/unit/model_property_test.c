/* The tuned model against the reference, and the ledger's identities, on random scenarios.
 * LINEFILL_ROUNDS sets how many scenarios each test has, and LINEFILL_ONLY names the tests. */
#include "balance.h"
#include "machine/file.h"
#include "model/model.h"
#include "reference.h"
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    USUAL_ROUNDS = 6,
    SHORT_RUNS = 1200,
    USUAL_SHAPE_RUNS = 6000, /* most of them past the first batch, which is timed */
    LONG_RUNS = 150000,
};

struct trial {
    struct scenario scenario;
    struct model_options options;
    bool takes_turns; /* threads run one after another, as in the reference */
    struct ledgers *got;
};

static void report_failure(const struct trial *trial, unsigned site, const char *fault)
{
    g_autofree char *machine = machine_format(&trial->scenario.machine);
    fprintf(stderr, "%s\n", machine);
    fail_msg("seed %u, %s, %s, site %u: %s", trial->scenario.seed,
             trial->options.exact ? "exact" : "sampled",
             trial->options.portable ? "portable" : "SIMD", site, fault);
}

static void define_block(struct stream_writer *writer, const struct scenario_block *block)
{
    struct block_builder builder;
    block_begin(&builder, block->instructions[0].address, block->flags);
    for (unsigned i = 0; i < block->count; i++) {
        const struct instruction *in = &block->instructions[i];
        block_add_instruction(&builder, in->length);
        unsigned source = block_read(&builder, 1 + in->site % 3);
        block_write(&builder, 1 + in->site % 5,
                    block_add_op(&builder, in->kind, in->bytes, source, SLOT_NONE, SLOT_NONE));
    }
    stream_put_block(writer, &builder, ENDS_CONDITIONAL);
}

static void put_run(struct stream_writer *writer, const struct scenario_block *block,
                    const struct scenario_step *step)
{
    uint64_t addresses[SCENARIO_BLOCK_LENGTH];
    unsigned count = 0;
    for (unsigned i = 0; i < block->count; i++)
        if (block->instructions[i].kind < OP_ACCESS_KINDS)
            addresses[count++] = step->addresses[i];
    memcpy(stream_put(writer, STREAM_RUN, step->argument, count), addresses,
           count * sizeof *addresses);
}

static void put_step(const struct trial *trial, struct model *model,
                     const struct scenario_step *step)
{
    struct stream_writer *writer = model_writer(model);
    /* The model lets a thread overtake the accesses that are waiting in another's batch. */
    if (trial->takes_turns && step->type == STREAM_THREAD)
        model_instructions(model);
    if (step->type == STREAM_RUN)
        put_run(writer, &trial->scenario.blocks[step->argument], step);
    else if (step->type == STREAM_THREAD)
        stream_put(writer, STREAM_THREAD, step->argument, 0);
    else if (step->type == STREAM_MAP)
        stream_put_text(writer, STREAM_MAP, step->argument,
                        (const uint64_t[]){step->range.start, step->range.bytes, 0}, 3, "");
    else
        stream_put_range(writer, step->type, step->argument, step->range.start, step->range.bytes);
}

static unsigned site_at(const struct scenario *scenario, uint64_t address)
{
    for (int block = 0; block < SCENARIO_BLOCKS; block++)
        for (unsigned i = 0; i < scenario->blocks[block].count; i++)
            if (scenario->blocks[block].instructions[i].address == address)
                return scenario->blocks[block].instructions[i].site;
    assert_int_equal(address, 0);
    return 0;
}

/* Every row has to balance by itself, and to use only the metrics that the machine has. */
static void read_record(void *context, uint32_t image, enum record_kind kind, const void *record,
                        size_t bytes)
{
    if (kind != RECORD_COST)
        return;
    struct trial *trial = context;
    const struct record_cost *cost = record;
    struct metric_set known = model_metrics(&trial->scenario.machine, trial->options.exact);
    unsigned site = site_at(&trial->scenario, cost->address);
    uint64_t values[METRIC_COUNT] = {0};
    for (const struct metric_value *it = cost->values; it < cost->values + cost->count; it++) {
        if (!known.has[it->metric])
            report_failure(trial, site, metric_name(it->metric));
        values[it->metric] = it->value;
        trial->got->rows[site][it->metric] += it->value;
    }
    g_autofree char *fault = balance_fault(&trial->scenario.machine, values);
    if (fault)
        report_failure(trial, site, fault);
}

/* Caller frees. */
static struct ledgers *run_model(struct trial *trial, bool exact, bool portable)
{
    const struct scenario *scenario = &trial->scenario;
    trial->options =
        (struct model_options){.exact = exact, .least_timed = true, .portable = portable};
    trial->got = g_new0(struct ledgers, 1);
    struct model *model = model_new(&scenario->machine, &trial->options);
    for (int block = 0; block < SCENARIO_BLOCKS; block++)
        define_block(model_writer(model), &scenario->blocks[block]);
    for (unsigned i = 0; i < scenario->steps->len; i++)
        put_step(trial, model, &g_array_index(scenario->steps, struct scenario_step, i));
    model_report(model, 0, &(struct record_sink){read_record, trial});
    assert_true(model_status(model).is_complete);
    model_free(model);
    return trial->got;
}

/* The part of a metric that timing and sampling may not change. */
static uint64_t exact_part(const uint64_t *row, enum metric metric, bool has_kinds)
{
    if (metric < METRIC_LEVELS)
        return metric <= METRIC_STORES || metric >= METRIC_DTLB_MISSES ? row[metric] : 0;
    unsigned tally = (metric - METRIC_LEVELS) % TALLY_COUNT;
    if (tally == TALLY_HITS)
        return row[metric] + row[metric - TALLY_HITS + TALLY_MERGED];
    bool is_kind = tally >= TALLY_COLD && tally <= TALLY_CONFLICT;
    bool is_timed = tally == TALLY_MERGED || tally == TALLY_PREFETCH_LATE;
    return is_timed || (is_kind && !has_kinds) ? 0 : row[metric];
}

static void expect_counts(struct trial *trial, bool exact, bool portable,
                          const struct ledgers *expected)
{
    g_autofree struct ledgers *got = run_model(trial, exact, portable);
    for (unsigned site = 0; site < SCENARIO_SITES; site++) {
        for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
            uint64_t value = exact_part(got->rows[site], metric, exact);
            uint64_t right = exact_part(expected->rows[site], metric, exact);
            if (value != right)
                report_failure(trial, site,
                               g_strdup_printf("%s is %" PRIu64 ", not %" PRIu64,
                                               metric_name(metric), value, right));
        }
    }
}

static unsigned rounds(void)
{
    const char *given = g_getenv("LINEFILL_ROUNDS");
    return given ? g_ascii_strtoull(given, NULL, 10) : USUAL_ROUNDS;
}

static uint64_t total(const struct ledgers *ledgers, enum tally tally)
{
    uint64_t sum = 0;
    for (unsigned site = 0; site < SCENARIO_SITES; site++)
        for (enum level level = 0; level < LEVEL_COUNT; level++)
            sum += ledgers->rows[site][level_metric(level, tally)];
    return sum;
}

struct policy {
    unsigned features;
    enum tally evidence; /* counted only if the scenarios do reach the policy */
    unsigned weight;     /* of rounds */
};

static void equals_the_reference(void **state)
{
    const struct policy *policy = *state;
    uint64_t evidence = 0;
    for (unsigned round = 0; round < rounds() * policy->weight; round++) {
        struct trial trial = {.takes_turns = true};
        scenario_init(&trial.scenario, policy->features << 20 | round, policy->features,
                      policy->features & WITH_USUAL_SHAPE ? USUAL_SHAPE_RUNS : SHORT_RUNS);
        g_autofree struct ledgers *expected = g_new0(struct ledgers, 1);
        reference_run(&trial.scenario, expected);
        expect_counts(&trial, true, round % 2, expected);
        expect_counts(&trial, false, false, expected);
        expect_counts(&trial, false, true, expected);
        evidence += total(expected, policy->evidence);
        scenario_destroy(&trial.scenario);
    }
    assert_true(evidence > 0);
}

/* The reference knows neither of these, so the model is held to its own counts. */
static void interleaved_threads_and_wrong_paths_balance(void **state)
{
    uint64_t coherence = 0, cancelled = 0, wrong_fills = 0;
    for (unsigned round = 0; round < 4 * rounds(); round++) {
        struct trial trial = {0};
        unsigned features =
            WITH_EVERY_POLICY | (round % 3 ? WITH_THREADS : 0) | (round % 2 ? WITH_SPECULATION : 0);
        scenario_init(&trial.scenario, round, features, SHORT_RUNS);
        g_autofree struct ledgers *first = run_model(&trial, true, true);
        g_autofree struct ledgers *second = run_model(&trial, true, false);
        assert_memory_equal(first, second, sizeof *first);
        if (!(features & WITH_SPECULATION))
            expect_counts(&trial, false, false, first);
        coherence += total(first, TALLY_COHERENCE);
        cancelled += total(first, TALLY_CANCELLED);
        wrong_fills += total(first, TALLY_FILLS_BY + CAUSE_WRONG_PATH);
        scenario_destroy(&trial.scenario);
    }
    assert_true(coherence > 0 && cancelled > 0 && wrong_fills > 0);
}

/* Every access misses L1 and hits L2, often enough to carry out of a row's counters many times. */
static void long_runs_lose_no_count(void **state)
{
    enum { LINES = 512, LINE = 64 };
    struct trial trial = {0};
    scenario_init(&trial.scenario, 1, 0, 0);
    assert_true(machine_parse("[l1d]\nsize=1K\nways=2\nline=64\n[l2]\nsize=64K\nways=8\nline=64\n",
                              "long", &trial.scenario.machine, NULL));
    for (uint64_t run = 0, line = 0; run < LONG_RUNS; run++) {
        struct scenario_step step = {.type = STREAM_RUN};
        for (int i = 0; i < SCENARIO_BLOCK_LENGTH; i++)
            step.addresses[i] = line++ % LINES * LINE;
        g_array_append_val(trial.scenario.steps, step);
    }
    g_autofree struct ledgers *expected = run_model(&trial, true, true);
    expect_counts(&trial, false, false, expected);
    uint64_t most = 0;
    for (unsigned site = 0; site < SCENARIO_SITES; site++)
        most = MAX(most, expected->rows[site][level_metric(LEVEL_L2, TALLY_HITS)]);
    assert_true(most > 2 * UINT16_MAX);
    scenario_destroy(&trial.scenario);
}

/* A block of `loads` loads, as id 0. */
static struct model *model_with_block(const struct machine *machine, unsigned loads)
{
    struct model *model = model_new(machine, &(struct model_options){.least_timed = true});
    struct block_builder builder;
    block_begin(&builder, 0x1000, 0);
    block_add_instruction(&builder, 1);
    while (loads-- > 0)
        block_add_op(&builder, OP_LOAD, 1, SLOT_NONE, SLOT_NONE, SLOT_NONE);
    stream_put_block(model_writer(model), &builder, ENDS_PLAIN);
    model_instructions(model);
    return model;
}

static void a_run_with_any_stray_bit_in_its_type_is_refused(void **state)
{
    enum { LOADS = 12, RUN = 1 + LOADS, FIRST_STRAY_BIT = 20 };
    struct machine machine;
    assert_true(machine_parse("[l1]\nsize=1K\nways=2\nline=64\n", "stray", &machine, NULL));
    for (int bit = FIRST_STRAY_BIT; bit < 32; bit++) {
        struct model *model = model_with_block(&machine, LOADS);
        uint64_t words[4 * RUN] = {0};
        for (size_t at = 0; at < G_N_ELEMENTS(words); at += RUN)
            words[at] = stream_header(STREAM_RUN, 0, LOADS);
        words[RUN] |= UINT64_C(1) << bit;
        assert_false(model_consume(model, words, G_N_ELEMENTS(words)));
        model_free(model);
    }
}

#define POLICY(name, ...)                                                                          \
    {                                                                                              \
        name, equals_the_reference, NULL, NULL, &(struct policy)                                   \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        POLICY("geometry", 0, TALLY_CONFLICT, 1),
        POLICY("replacement", WITH_REPLACEMENT, TALLY_EVICTIONS, 1),
        POLICY("inclusion", WITH_INCLUSION, TALLY_VICTIMS, 1),
        POLICY("write_policies", WITH_WRITE_POLICIES, TALLY_WRITTEN_THROUGH, 1),
        POLICY("line_sizes", WITH_LINE_SIZES, TALLY_SPLITS, 1),
        POLICY("paging", WITH_PAGING, TALLY_ACCESSES_BY + CAUSE_WALK, 1),
        POLICY("prefetch", WITH_PREFETCH, TALLY_PREFETCH_WASTED, 1),
        POLICY("flushes", WITH_FLUSHES, TALLY_CLEANED, 1),
        POLICY("marks", WITH_MARKS, TALLY_BYPASSED, 1),
        POLICY("threads", WITH_THREADS, TALLY_COHERENCE, 1),
        POLICY("every_policy", WITH_EVERY_POLICY, TALLY_INVALIDATIONS, 6),
        POLICY("every_policy_in_threads", WITH_EVERY_POLICY | WITH_THREADS, TALLY_COHERENCE, 3),
        POLICY("fast_path",
               WITH_USUAL_SHAPE | WITH_INCLUSION | WITH_PAGING | WITH_PREFETCH | WITH_FLUSHES,
               TALLY_VICTIMS, 4),
        cmocka_unit_test(interleaved_threads_and_wrong_paths_balance),
        cmocka_unit_test(a_run_with_any_stray_bit_in_its_type_is_refused),
        cmocka_unit_test(long_runs_lose_no_count),
    };
    cmocka_set_test_filter(g_getenv("LINEFILL_ONLY"));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
