#include "model/cpus.h"

#include "model/decode/unpack.h"
#include "model/memory/general_path.h"

/* Accesses, fetches included, that a CPU makes before the next has its turn. Turns lengthen while
 * nothing is contended. */
enum { SHORTEST_TURN = 8, LONGEST_TURN = 128 };

/* A contended line stays with a core until the other's request has arrived, which is the first half
 * of a transfer. */
static const double HELD_PART = 0.5;

/* A CPU that has missed this many turns is taken to be waiting. */
enum { IDLE_AFTER_ROUNDS = 4 };

void cpus_init(struct cpus *cpus, const struct code *code, const struct model_options *options)
{
    *cpus = (struct cpus){
        .code = code, .turn = SHORTEST_TURN, .analysis = analysis_new(code, options->exact)};
    hierarchy_init(&cpus->hierarchy, code->machine, code, options);
}

void cpus_destroy(struct cpus *cpus)
{
    for (unsigned i = 0; i < cpus->hierarchy.core_count; i++) {
        batch_destroy(&cpus->all[i]->batch);
        wrong_path_destroy(&cpus->all[i]->wrong_path);
        g_free(cpus->all[i]->core);
        g_free(cpus->all[i]);
    }
    excerpts_clear(&cpus->excerpts);
    analysis_free(cpus->analysis);
    hierarchy_destroy(&cpus->hierarchy);
    counts_clear(&cpus->uncounted);
}

static struct cpu *add_cpu(struct cpus *cpus)
{
    struct cpu *cpu = g_new0(struct cpu, 1);
    cpu->caches = hierarchy_add_core(&cpus->hierarchy);
    cpu->core = core_new(cpus->code->machine);
    wrong_path_init(&cpu->wrong_path);
    batch_init(&cpu->batch);
    return cpus->all[cpu->caches->number] = cpu;
}

struct cpu *cpus_assign(struct cpus *cpus)
{
    struct cpu *idlest = NULL;
    for (unsigned i = 0; i < cpus->hierarchy.core_count; i++)
        idlest = idlest && idlest->threads <= cpus->all[i]->threads ? idlest : cpus->all[i];
    if (!idlest || (idlest->threads > 0 && cpus->hierarchy.core_count < MAX_CORES))
        idlest = add_cpu(cpus);
    idlest->threads++;
    return idlest;
}

static bool speculates(const struct cpus *cpus)
{
    return cpus->hierarchy.options.exact &&
           cpus->code->machine->core.speculation != SPECULATION_OFF;
}

static bool needs_events(const struct cpus *cpus, const struct cpu *cpu)
{
    return cpu->sample.weight > 0 || speculates(cpus);
}

/* Unpacks a few blocks and runs their accesses, in turn, while those are in the host's L1. */
static const uint64_t *stream(struct cpus *cpus, struct cpu *cpu, const uint64_t *words,
                              const uint64_t *end, unsigned watch)
{
    struct batch *batch = &cpu->batch;
    const uint64_t *from;
    do {
        from = words;
        words = unpack_some(batch, cpus->code, words, end, watch);
        hierarchy_run(&cpus->hierarchy, cpu->caches, batch, 0, batch->access_count, false);
        batch->access_count = batch->event_count = 0;
        batch->is_cut_short = false;
    } while (words != from && words < end && stream_type(*words) == STREAM_RUN &&
             !batch_is_full(batch));
    return words;
}

const uint64_t *cpus_read(struct cpus *cpus, struct cpu *cpu, bool is_alone, const uint64_t *words,
                          const uint64_t *end, unsigned watch)
{
    struct batch *batch = &cpu->batch;
    /* A watched block is read by a call of its own, and must not be drawn for twice. */
    if (batch->block_count == 0 && cpu->drawn_for != batch->counts) {
        bool is_counted = batch->counts != &cpus->uncounted;
        cpu->drawn_for = batch->counts;
        cpu->sample = is_counted ? sampler_choose(&cpus->sampler, &cpus->hierarchy.options)
                                 : (struct sample){0};
    }
    if (batch->block_count == 0)
        cpu->is_streamed = is_alone && !needs_events(cpus, cpu) && !cpu->sample.warms;
    return cpu->is_streamed ? stream(cpus, cpu, words, end, watch)
                            : unpack_whole(batch, cpus->code, words, end, watch);
}

static void prepare(struct cpus *cpus, struct cpu *cpu)
{
    struct batch *batch = &cpu->batch;
    cpu->accesses_done = cpu->is_streamed ? batch->access_count : 0;
    cpu->wrong_loads_done = cpu->contended_turn = 0;
    cpu->began = cpus->hierarchy.clock;
    if (speculates(cpus))
        wrong_path_derive(&cpu->wrong_path, &cpu->predictor, cpus->code, batch);
}

/* Runs up to `count` more accesses through the hierarchy. Returns whether any are left. */
static bool advance(struct cpus *cpus, struct cpu *cpu, uint32_t count)
{
    struct batch *batch = &cpu->batch;
    uint32_t end = MIN(cpu->accesses_done + count, batch->access_count);
    const GArray *loads = cpu->wrong_path.loads;
    for (; cpu->wrong_loads_done < loads->len; cpu->wrong_loads_done++) {
        const struct wrong_load *load =
            &g_array_index(loads, struct wrong_load, cpu->wrong_loads_done);
        if (load->place > end)
            break;
        hierarchy_run(&cpus->hierarchy, cpu->caches, batch, cpu->accesses_done, load->place, true);
        hierarchy_run_wrong_path(&cpus->hierarchy, cpu->caches, batch, load->place, load->site,
                                 load->address);
        cpu->accesses_done = load->place;
    }
    hierarchy_run(&cpus->hierarchy, cpu->caches, batch, cpu->accesses_done, end,
                  needs_events(cpus, cpu));
    cpu->accesses_done = end;
    return end < batch->access_count;
}

/* Times a batch, with the bandwidth that the CPUs that are running beside it leave. */
static void time_batch(const struct cpus *cpus, struct cpu *cpu)
{
    unsigned count = cpus->hierarchy.core_count, others = 0;
    double taken = 0;
    for (struct cpu *const *other = cpus->all; other < cpus->all + count; other++) {
        bool is_running = *other != cpu && (*other)->threads > 0 &&
                          cpus->batches - (*other)->last_batch <= IDLE_AFTER_ROUNDS * count;
        others += is_running;
        taken += is_running ? (*other)->memory_rate : 0;
    }
    struct core *core = cpu->core;
    memory_timing_share(&core->memory, others, taken);
    uint64_t lines = core->memory.memory_lines;
    ticks began = core->retired;
    core_time(core, cpus->code, &cpu->batch, cpu->sample);
    cpu->memory_rate =
        (double)(core->memory.memory_lines - lines) / later(core->retired - began, 1);
}

static void conclude(struct cpus *cpus, struct cpu *cpu)
{
    struct batch *batch = &cpu->batch;
    struct sample sample = cpu->sample;
    cpu->drawn_for = NULL;
    if (sample.weight > 0) {
        if (!speculates(cpus))
            predictor_run(&cpu->predictor, cpus->code, batch);
        line_lifetime_expire(&cpu->access_rate, cpus->code->machine, batch);
        time_batch(cpus, cpu);
        access_rate_update(&cpu->access_rate, cpus->code->machine, batch, sample.weight,
                           cpus->hierarchy.clock - cpu->began);
    } else if (sample.warms) {
        predictor_run(&cpu->predictor, cpus->code, batch);
    } else {
        predictor_skip(&cpu->predictor);
    }
    if (batch->counts != &cpus->uncounted)
        sampler_note(&cpus->sampler, batch, sample);
    analysis_add_batch(cpus->analysis, batch, sample.weight, batch->counts != &cpus->uncounted);
    if (sample.weight > 0)
        excerpts_offer(&cpus->excerpts, batch, sample.weight, cpus->hierarchy.clock - cpu->began,
                       cpus->code, cpus->analysis);
    cpu->last_batch = ++cpus->batches;
    cpus->instructions += batch->instructions;
    hierarchy_end_batch(cpu->caches);
    batch_empty(batch);
}

/* The accesses that the batch makes while it holds a line. Its timing must not change the counts,
 * so an instruction is taken to last a cycle, unless it is atomic. */
static uint32_t contended_turn(const struct code *code, const struct batch *batch)
{
    double cycles = (double)batch->instructions + 1;
    for (uint32_t i = 0; i < batch->block_count; i++)
        cycles += code_block(code, batch->blocks[i])->atomics * code->machine->core.atomic;
    double held = HELD_PART * source_cycles(code->machine, SOURCE_OTHER_CORE);
    return (uint32_t)CLAMP(held * batch->access_count / cycles, 1, UINT16_MAX);
}

void cpus_drain(struct cpus *cpus)
{
    struct cpu *waiting[MAX_CORES];
    unsigned count = 0;
    for (unsigned i = 0; i < cpus->hierarchy.core_count; i++)
        if (cpus->all[i]->batch.block_count > 0)
            prepare(cpus, waiting[count++] = cpus->all[i]);
    while (count > 0) {
        bool is_contended = false;
        for (unsigned i = 0; i < count;) {
            struct cpu *cpu = waiting[i];
            unsigned before = cpu->batch.sharings->len;
            bool has_more =
                advance(cpus, cpu, count > 1 ? MAX(cpus->turn, cpu->contended_turn) : UINT16_MAX);
            is_contended |= cpu->batch.sharings->len > before;
            if (cpu->batch.sharings->len > 0 && !cpu->contended_turn)
                cpu->contended_turn = contended_turn(cpus->code, &cpu->batch);
            if (has_more) {
                i++;
            } else {
                conclude(cpus, cpu);
                waiting[i] = waiting[--count];
            }
        }
        cpus->turn = is_contended ? SHORTEST_TURN : MIN(2 * cpus->turn, LONGEST_TURN);
    }
}
