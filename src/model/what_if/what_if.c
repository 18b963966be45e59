#include "model/what_if/what_if.h"

#include "model/what_if/latency_fixes.h"
#include "model/what_if/layout_fixes.h"
#include "model/what_if/order_fixes.h"
#include "model/what_if/reduction.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SUBJECTS = 3, /* objects in one excerpt */
    /* Excerpts with one costliest instruction that are replayed. A longer run can afford more. */
    FEWEST_REPLAYED = 8,
    MOST_REPLAYED = 16,
    INSTRUCTIONS_PER_REPLAYED = 4000000,
    FAIR_TRIAL = 4, /* excerpts, after which a fix that gains next to nothing is given up */
};

static const double LEAST_SHARE = 0.025;    /* of the run, for excerpts that are alike */
static const double LEAST_GAIN = 0.01;      /* of the run; a function may have several such gains */
static const double MOSTLY_CONTENDED = 0.5; /* of its misses' latency */

static const struct {
    fix_planner *plan;
    enum fix_kind fix;
    bool needs_stall;
} planners[] = {
    {plan_loop_interchange, FIX_REORDER, false},
    {plan_node_order, FIX_REORDER, true},
    {plan_pointer_order, FIX_REORDER, true},
    {plan_pack, FIX_PACK, true},
    {plan_cluster, FIX_CLUSTER, true},
    {plan_shrink, FIX_SHRINK, true},
    {plan_pad, FIX_PAD, true},
    {plan_prefetch, FIX_PREFETCH, true},
    {plan_huge_pages, FIX_HUGE_PAGES, true},
    {plan_separate, FIX_SEPARATE, true},
};

/* What one planner has done for one object so far. */
struct prospect {
    unsigned tries;
    double before, after;
};

struct trials {
    struct finished_run run;
    struct replay *replay; /* NULL until one is needed */

    /* Of the excerpts that are like the current one. */
    double share;          /* of the run */
    GHashTable *prospects; /* from an object to one for each planner */

    /* Of the current excerpt. */
    const struct excerpt *excerpt;
    double time; /* that it stands for */
    bool is_contended;
    bool has_baseline;
    struct access_summaries summaries;
    struct residency residency;
    ticks before[BATCH_BLOCKS], after[BATCH_BLOCKS];
};

static void put_trial(const struct trials *trials, struct record_trial head, const ticks *after)
{
    trial_put(&trials->run, head,
              (struct trial_times){trials->excerpt, trials->time, trials->before, after});
}

static void replay(struct trials *trials, const struct change *change, ticks *times)
{
    if (!trials->replay)
        trials->replay = replay_new(trials->run.code, trials->run.hierarchy);
    if (trials->is_contended)
        replay_events(trials->replay, trials->excerpt, change, times);
    else
        replay_run(trials->replay, trials->excerpt, &trials->residency, change, times);
}

/* Whether moved lines outlive their stay in a shared level depends on the pace, which is the
 * result. So the first replay takes the pace of the work alone, and a much slower one is repeated.
 */
static void replay_changed(struct trials *trials, struct change *change)
{
    static const double MUCH_SLOWER = 2;
    const struct machine *machine = trials->run.code->machine;
    const struct progress *whole = excerpt_whole(trials->excerpt);
    change->pace = whole->elapsed - whole->stalled;
    replay(trials, change, trials->after);
    double pace = 0;
    for (uint32_t place = 0; place < trials->excerpt->block_count; place++)
        pace += (double)trials->after[place] / (1 - 1.0 / REPLAY_HEAD - 1.0 / REPLAY_TAIL);
    if (change->reuse_time == 0 || pace < MUCH_SLOWER * (double)change->pace ||
        machine_cycles(machine, machine->levels[LEVEL_L3].lifetime) == 0)
        return;
    change->pace = (ticks)pace;
    replay(trials, change, trials->after);
}

static struct prospect *prospects_of(const struct trials *trials, uint32_t object)
{
    struct prospect *prospects = g_hash_table_lookup(trials->prospects, GUINT_TO_POINTER(object));
    if (!prospects)
        g_hash_table_insert(trials->prospects, GUINT_TO_POINTER(object),
                            prospects = g_new0(struct prospect, G_N_ELEMENTS(planners)));
    return prospects;
}

static bool is_hopeless(const struct trials *trials, const struct prospect *prospect)
{
    return prospect->tries >= FAIR_TRIAL &&
           (prospect->before - prospect->after) * trials->share < LEAST_GAIN * prospect->before;
}

static void add_to_prospect(const struct trials *trials, struct prospect *prospect)
{
    prospect->tries++;
    for (uint32_t place = 0; place < trials->excerpt->block_count; place++) {
        prospect->before += (double)trials->before[place];
        prospect->after += (double)trials->after[place];
    }
}

static bool is_worth_trying(const struct trials *trials, double stall)
{
    return stall >= WORTH_TRYING && stall * trials->share >= LEAST_GAIN;
}

static void try_fixes(struct trials *trials, const struct subject *subject)
{
    size_t bytes = trials->excerpt->access_count * sizeof(struct access_change);
    g_autofree struct access_change *accesses = g_malloc(bytes);
    uint32_t site = code_access_site(subject->code, subject->main->id);
    struct prospect *prospects = prospects_of(trials, subject->main->object);
    for (size_t i = 0; i < G_N_ELEMENTS(planners); i++) {
        enum fix_kind fix = planners[i].fix;
        if (trials->is_contended != (fix == FIX_SEPARATE) || is_hopeless(trials, &prospects[i]) ||
            (planners[i].needs_stall && !is_worth_trying(trials, subject->stall)))
            continue;
        struct change change = {.accesses = memset(accesses, 0, bytes)};
        struct record_trial head = {fix, subject->main->object,
                                    .place = place_of_site(subject->code, site)};
        if (!planners[i].plan(subject, &change, &head.detail))
            continue;
        if (!trials->has_baseline)
            replay(trials, NULL, trials->before);
        trials->has_baseline = true;
        replay_changed(trials, &change);
        add_to_prospect(trials, &prospects[i]);
        put_trial(trials, head, trials->after);
    }
}

/* The lines that its costly accesses touch, and the rest of the block of memory if it is large. */
static bool *find_accesses(const struct subject *subject)
{
    const struct excerpt *excerpt = subject->excerpt;
    unsigned shift = subject->residency->line_shift;
    g_autofree bool *is_costly = g_new0(bool, subject->summaries->all->len);
    for (unsigned i = 0; i < excerpt->costly_count; i++)
        is_costly[*int_map_find(&subject->summaries->places, excerpt->costly[i].id) - 1] =
            excerpt->costly[i].object == subject->main->object;
    struct int_map lines = {0};
    for (uint32_t access = 0; access < excerpt->access_count; access++)
        if (is_costly[subject->summaries->of_access[access]])
            int_map_get(&lines, subject_address(subject, access) >> shift);
    bool *is_in_object = g_new(bool, excerpt->access_count);
    for (uint32_t access = 0; access < excerpt->access_count; access++) {
        uint64_t address = subject_address(subject, access);
        is_in_object[access] = access_is_data(excerpt->accesses[access]) &&
                               (address - subject->main->origin < subject->object->block_bytes ||
                                int_map_find(&lines, address >> shift));
    }
    int_map_clear(&lines);
    return is_in_object;
}

static double stall_on(const struct excerpt *excerpt, uint32_t object)
{
    double stall = 0;
    for (unsigned i = 0; i < excerpt->costly_count; i++)
        stall += excerpt->costly[i].object == object ? excerpt->costly[i].stall : 0;
    return stall;
}

/* Most excerpts of most programs stop here, before their accesses have been looked at. */
static bool may_gain(const struct trials *trials, const struct costly_access *access)
{
    return is_first_on_object(trials->excerpt, access) &&
           (is_worth_trying(trials, stall_on(trials->excerpt, access->object)) ||
            block_has_reduction(trials->run.code, trials->excerpt->hot_block));
}

/* A fix moves the excerpt's addresses, so the step is the excerpt's. It is too short to show the
 * rest. */
static struct access_class classify(const struct subject *subject)
{
    const struct access_samples *seen = subject->seen;
    struct access_evidence evidence = summary_evidence(subject->summary);
    evidence.dependent = seen->stall > 0 ? seen->dependent / seen->stall : 0;
    evidence.period = seen->period;
    return access_classify(evidence, subject_line(subject));
}

static void try_object(struct trials *trials, const struct costly_access *main)
{
    const struct excerpt *excerpt = trials->excerpt;
    const struct code *code = trials->run.code;
    struct subject subject = {
        .run = &trials->run,
        .code = code,
        .excerpt = excerpt,
        .summaries = &trials->summaries,
        .residency = &trials->residency,
        .main = main,
        .summary = summary_of_id(&trials->summaries, main->id),
        .seen =
            analysis_samples(trials->run.analysis, code_access_site(code, main->id), main->object),
        .object = analysis_object(trials->run.analysis, main->object),
        .stall = stall_on(excerpt, main->object)};
    subject.footprint = subject_footprint(&subject, main);
    for (const struct costly_access *one = excerpt->costly;
         one < excerpt->costly + excerpt->costly_count; one++)
        if (one->object != main->object && one->stall > 0 && is_first_on_object(excerpt, one))
            subject.others += subject_footprint(&subject, one);
    if (!subject.seen)
        return;
    subject.access = classify(&subject);
    g_autofree bool *is_in_object = find_accesses(&subject);
    subject.is_in_object = is_in_object;
    try_fixes(trials, &subject);
}

static bool is_contended(const struct excerpt *excerpt)
{
    double whole = 0, shared = 0;
    for (uint32_t i = 0; i < excerpt->event_count; i++) {
        const struct event *event = &excerpt->events[i];
        whole += event->miss_latency;
        shared += event->source == SOURCE_OTHER_CORE ? event->miss_latency : 0;
    }
    return excerpt->sharings->len > 0 && shared > MOSTLY_CONTENDED * whole;
}

static void try_excerpt(struct trials *trials)
{
    const struct excerpt *excerpt = trials->excerpt;
    const struct costly_access *subjects[MOST_SUBJECTS];
    unsigned count = 0;
    for (unsigned i = 0; i < excerpt->costly_count && count < MOST_SUBJECTS; i++)
        if (may_gain(trials, &excerpt->costly[i]))
            subjects[count++] = &excerpt->costly[i];
    if (count == 0)
        return;
    trials->is_contended = is_contended(excerpt);
    access_summaries_init(&trials->summaries, excerpt, trials->run.code);
    residency_init(&trials->residency, excerpt, trials->run.code->machine);
    for (unsigned i = 0; i < count; i++)
        try_object(trials, subjects[i]);
    residency_destroy(&trials->residency);
    access_summaries_destroy(&trials->summaries);
}

static void report_excerpt(struct trials *trials, const struct excerpt *excerpt, double time)
{
    trials->excerpt = excerpt;
    trials->time = time;
    trials->has_baseline = false;
    if (trials->share >= LEAST_SHARE)
        try_excerpt(trials);
    for (uint32_t place = 0; !trials->has_baseline && place < excerpt->block_count; place++)
        trials->before[place] = excerpt_block_time(excerpt, place);
    put_trial(trials, (struct record_trial){.fix = FIX_NONE}, trials->before);
}

/* Excerpts are alike if they wait most for one object, in the same code; or else run the same hot
 * block. */
static bool are_alike(const struct code *code, const struct excerpt *a, const struct excerpt *b)
{
    enum { SAME_CODE = 256 }; /* bytes */
    if (!a->costly_count || !b->costly_count || a->costly->object != b->costly->object)
        return a == b;
    uint64_t here = place_of_site(code, code_access_site(code, a->costly->id)).address;
    uint64_t there = place_of_site(code, code_access_site(code, b->costly->id)).address;
    return MAX(here, there) - MIN(here, there) < SAME_CODE;
}

/* The first few that are like the one at `first` stand for all. */
static void report_alike(struct trials *trials, const struct excerpts *excerpts, unsigned first,
                         double run_time, bool *is_done)
{
    unsigned most =
        CLAMP(trials->run.instructions / INSTRUCTIONS_PER_REPLAYED, FEWEST_REPLAYED, MOST_REPLAYED);
    unsigned chosen[MOST_REPLAYED], count = 0;
    double all = 0, of_chosen = 0;
    for (unsigned i = first; i < excerpts->count; i++) {
        if (is_done[i] || !are_alike(trials->run.code, excerpts->kept[first], excerpts->kept[i]))
            continue;
        is_done[i] = true;
        all += excerpt_time(excerpts, i);
        if (count < most) {
            chosen[count++] = i;
            of_chosen += excerpt_time(excerpts, i);
        }
    }
    trials->share = all / run_time;
    g_hash_table_remove_all(trials->prospects);
    for (unsigned i = 0; i < count; i++)
        report_excerpt(trials, excerpts->kept[chosen[i]],
                       excerpt_time(excerpts, chosen[i]) * all / of_chosen);
}

void what_if_report(const struct excerpts *excerpts, struct finished_run run)
{
    if (!is_worth_trials(&run, excerpts))
        return;
    double run_time = excerpts_time(excerpts);
    g_autofree struct trials *trials = g_new0(struct trials, 1);
    trials->run = run;
    trials->prospects = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    bool is_done[KEPT_EXCERPTS] = {0};
    for (unsigned i = 0; i < excerpts->count; i++)
        if (!is_done[i])
            report_alike(trials, excerpts, i, run_time, is_done);
    g_hash_table_unref(trials->prospects);
    replay_free(trials->replay);
}
