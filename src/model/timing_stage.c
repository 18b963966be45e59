#include "model/timing_stage.h"

/* Some milliseconds of the first stage, beside which starting a thread costs little. */
enum { HANDOVER_BYTES = 1 << 20 };

/* The backlog is a row of these, each followed by its message or by a packed batch. */
struct entry {
    uint64_t message_words;
    struct timing_job job;
};

void timing_stage_init(struct timing_stage *stage, const struct code *code,
                       const struct model_options *options)
{
    *stage = (struct timing_stage){code, .analysis = analysis_new(code, options->exact)};
    if (!options->may_use_spare_cpu || !spare_cpu_exists())
        return;
    stage->filling = g_byte_array_new();
    stage->handed_over = g_byte_array_new();
    batch_init(stage->batch = g_new0(struct batch, 1));
}

void timing_stage_destroy(struct timing_stage *stage)
{
    spare_cpu_join(&stage->spare);
    for (unsigned i = 0; i < MAX_CORES && stage->cpus[i]; i++) {
        g_free(stage->cpus[i]->core);
        g_free(stage->cpus[i]);
    }
    excerpts_clear(&stage->excerpts);
    analysis_free(stage->analysis);
    if (!stage->batch)
        return;
    g_byte_array_unref(stage->filling);
    g_byte_array_unref(stage->handed_over);
    batch_destroy(stage->batch);
    g_free(stage->batch);
}

struct timed_cpu *timing_stage_add_cpu(struct timing_stage *stage, unsigned number)
{
    struct timed_cpu *cpu = stage->cpus[number] = g_new0(struct timed_cpu, 1);
    cpu->core = core_new(stage->code->machine);
    return cpu;
}

/* With the bandwidth that the CPUs that are running beside it leave. */
static void time_batch(const struct timing_stage *stage, const struct timing_job *job,
                       struct batch *batch)
{
    struct timed_cpu *cpu = stage->cpus[job->cpu];
    struct core *core = cpu->core;
    double taken = 0;
    for (uint64_t others = job->running; others; others &= others - 1)
        taken += stage->cpus[__builtin_ctzll(others)]->memory_rate;
    memory_timing_share(&core->memory, __builtin_popcountll(job->running), taken);
    uint64_t lines = core->memory.memory_lines;
    ticks began = core->retired;
    line_lifetime_expire(&cpu->access_rate, stage->code->machine, batch);
    core_time(core, stage->code, batch, job->sample);
    access_rate_update(&cpu->access_rate, stage->code->machine, batch, job->sample.weight,
                       job->uses);
    cpu->memory_rate =
        (double)(core->memory.memory_lines - lines) / later(core->retired - began, 1);
}

static enum batch_detail detail_for(struct sample sample)
{
    return sample.weight > 0 ? BATCH_WHOLE : sample.warms ? BATCH_PATH : BATCH_CALLS;
}

static void run_job(struct timing_stage *stage, const struct timing_job *job, struct batch *batch)
{
    struct predictor *predictor = &stage->cpus[job->cpu]->predictor;
    double weight = job->sample.weight;
    if (!job->is_predicted && detail_for(job->sample) == BATCH_CALLS)
        predictor_skip(predictor);
    else if (!job->is_predicted)
        predictor_run(predictor, stage->code, batch);
    if (weight > 0)
        time_batch(stage, job, batch);
    analysis_add_batch(stage->analysis, batch, weight, job->is_counted);
    if (weight > 0)
        excerpts_offer(&stage->excerpts, batch, weight, job->uses, stage->code, stage->analysis);
}

static void run_backlog(struct timing_stage *stage, GByteArray *backlog)
{
    for (const uint8_t *at = backlog->data; at && at < backlog->data + backlog->len;) {
        const struct entry *entry = (const struct entry *)at;
        const uint64_t *rest = (const uint64_t *)(entry + 1);
        if (entry->message_words) {
            analysis_read_message(stage->analysis, rest);
            at = (const uint8_t *)(rest + entry->message_words);
        } else {
            at = batch_load(stage->batch, (const uint8_t *)rest, detail_for(entry->job.sample));
            run_job(stage, &entry->job, stage->batch);
        }
    }
    g_byte_array_set_size(backlog, 0);
}

static void *run_handed_over(void *stage)
{
    run_backlog(stage, ((struct timing_stage *)stage)->handed_over);
    return NULL;
}

static void hand_over_if_full(struct timing_stage *stage)
{
    GByteArray *full = stage->filling;
    if (full->len < HANDOVER_BYTES)
        return;
    spare_cpu_join(&stage->spare);
    stage->filling = stage->handed_over;
    stage->handed_over = full;
    spare_cpu_start(&stage->spare, run_handed_over, stage);
}

static void add_entry(struct timing_stage *stage, struct entry entry)
{
    hand_over_if_full(stage);
    g_byte_array_append(stage->filling, (const uint8_t *)&entry, sizeof entry);
}

void timing_stage_add_batch(struct timing_stage *stage, struct timing_job job, struct batch *batch)
{
    if (!stage->filling) {
        run_job(stage, &job, batch);
        return;
    }
    add_entry(stage, (struct entry){.job = job});
    batch_store(batch, stage->filling, detail_for(job.sample));
}

void timing_stage_add_message(struct timing_stage *stage, const uint64_t *message)
{
    unsigned words = 1 + stream_words(*message);
    if (!stage->filling) {
        analysis_read_message(stage->analysis, message);
        return;
    }
    add_entry(stage, (struct entry){.message_words = words});
    g_byte_array_append(stage->filling, (const uint8_t *)message, words * sizeof *message);
}

void timing_stage_finish(struct timing_stage *stage)
{
    spare_cpu_join(&stage->spare);
    if (stage->filling)
        run_backlog(stage, stage->filling);
}
