/* Branches that are mispredicted, and calls that do little. */
#include "model/bottleneck/planners.h"
#include "model/timing/run_ahead.h"

enum {
    LARGEST_INLINED = 24, /* instructions a call; past that, the call is a small part of the cost */
    LONGEST_ARM = 32,     /* instructions that one way has over the other */
    ERRATIC = 10,         /* runs of a branch for each miss, at most */
};

static const double NEARLY_ALL = 0.9;

/* Counts the blocks that followed one. Returns how often it ran. */
static unsigned count_successors(const struct study *study, uint32_t id, struct census *successors,
                                 GArray *order)
{
    const uint32_t *blocks = study->excerpt->blocks;
    unsigned runs = 0;
    for (uint32_t place = 0; place + 1 < study->excerpt->block_count; place++) {
        if (blocks[place] != id)
            continue;
        if (!census_count(successors, blocks[place + 1]))
            g_array_append_val(order, blocks[place + 1]);
        census_add(successors, blocks[place + 1], 1);
        runs++;
    }
    return runs;
}

static GArray *successors_of(const struct study *study, uint32_t id, unsigned *runs)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct census successors = {0};
    *runs = count_successors(study, id, &successors, order);
    int_map_clear(&successors.counts);
    return order;
}

/* 0 for a register that the block leaves alone. */
static void name_origins(const struct code *code, uint32_t id, uint32_t *origins)
{
    const struct block *block = code_block(code, id);
    for (unsigned i = 0; i < block->write_count; i++) {
        struct block_write write = code_writes(code, block)[i];
        origins[write.reg] = write_origin(code, block, write);
    }
}

/* What differs between the two ways now waits for the condition, and the longer one always runs. */
static void select_instead(const struct study *study, struct rerun *rerun, uint32_t id,
                           const uint32_t *ways)
{
    const struct code *code = study->code;
    uint32_t origins[2][SLOT_FIRST_OP] = {0};
    name_origins(code, ways[0], origins[0]);
    name_origins(code, ways[1], origins[1]);
    unsigned last = code_block(code, id)->uop_count - 1;
    int longer =
        code_layout(code, ways[0])->instructions - code_layout(code, ways[1])->instructions;
    rerun_edit_uops(rerun, id)[last].dispatch +=
        dispatch_of(code, MIN(ABS(longer), LONGEST_ARM)) / 2;
    for (unsigned reg = 1; reg < SLOT_FIRST_OP; reg++)
        if (origins[0][reg] != origins[1][reg])
            rerun_add_select(rerun, id, reg, SLOT_FIRST_OP + last);
}

/* Returns whether the block's branch is erratic, and so was mended. */
static bool mend_branch(const struct study *study, struct rerun *rerun, uint32_t id,
                        uint64_t misses)
{
    unsigned runs;
    g_autoptr(GArray) successors = successors_of(study, id, &runs);
    if (misses * ERRATIC < runs || successors->len < 2)
        return false;
    for (uint32_t place = 1; place < study->excerpt->block_count; place++)
        rerun->batch.mispredicted[place] &= study->excerpt->blocks[place - 1] != id;
    if (code_block(study->code, id)->ending == ENDS_CONDITIONAL)
        select_instead(study, rerun, id, (const void *)successors->data);
    return true;
}

static void describe_branch(const struct study *study, uint32_t id, struct record_trial *head)
{
    unsigned runs;
    g_autoptr(GArray) successors = successors_of(study, id, &runs);
    bool is_direct = code_block(study->code, id)->ending == ENDS_CONDITIONAL;
    head->fix = is_direct ? FIX_BRANCHLESS : FIX_GROUP;
    head->place = place_of_site(study->code, site_of_ending(study, id));
    head->detail.figures[BRANCH_TARGETS] = successors->len;
    for (guint i = 0; !is_direct && i < MIN(successors->len, FIX_RELATED); i++)
        head->detail.related[i] = place_of_block(study, g_array_index(successors, uint32_t, i));
}

/* One branch ends several blocks, and an unrolled loop has several copies of it. */
bool plan_branch(const struct study *study, struct rerun *rerun, struct record_trial *head)
{
    struct census misses = {0};
    for (uint32_t place = 1; place < study->excerpt->block_count; place++)
        if (study->excerpt->mispredicted[place])
            census_add(&misses, study->excerpt->blocks[place - 1], 1);
    bool applies = misses.most >= FEWEST_OCCURRENCES / 2 &&
                   mend_branch(study, rerun, misses.leader, misses.most);
    for (unsigned i = 0; applies && i < study->block_count; i++) {
        uint32_t id = study->blocks[i].id;
        if (id != misses.leader && census_count(&misses, id) &&
            sites_are_near(study->code, site_of_ending(study, id),
                           site_of_ending(study, misses.leader)))
            mend_branch(study, rerun, id, census_count(&misses, id));
    }
    if (applies)
        describe_branch(study, misses.leader, head);
    int_map_clear(&misses.counts);
    return applies;
}

static enum block_ending ending_at(const struct study *study, uint32_t place)
{
    return code_block(study->code, study->excerpt->blocks[place])->ending;
}

static bool is_call(enum block_ending ending)
{
    return ending == ENDS_CALL || ending == ENDS_INDIRECT_CALL;
}

/* A call of a function that makes none, and returns soon. */
struct short_call {
    uint32_t place, return_place; /* 0 for the second if it is no such call */
    unsigned instructions;
};

static struct short_call short_call_at(const struct study *study, uint32_t place)
{
    struct short_call call = {.place = place};
    if (!is_call(ending_at(study, place)))
        return call;
    while (++place + 1 < study->excerpt->block_count && !is_call(ending_at(study, place))) {
        call.instructions += code_layout(study->code, study->excerpt->blocks[place])->instructions;
        if (call.instructions > LARGEST_INLINED)
            break;
        if (ending_at(study, place) == ENDS_RETURN) {
            call.return_place = place;
            break;
        }
    }
    return call;
}

/* The block loses its last instruction, and the next one follows it with no jump. */
static void join_to_next(const struct study *study, struct rerun *rerun, uint32_t place)
{
    uint32_t id = study->excerpt->blocks[place], next = study->excerpt->blocks[place + 1];
    if (code_block(study->code, next)->bytes)
        rerun_edit_block(rerun, next)->bytes = 0;
    if (code_block(study->code, id)->ending == ENDS_PLAIN)
        return;
    uint32_t site = site_of_ending(study, id);
    struct block *block = rerun_edit_block(rerun, id);
    block->ending = ENDS_PLAIN;
    block->shortest = 0;
    struct uop *uops = rerun_edit_uops(rerun, id);
    for (unsigned i = 0; i < block->uop_count; i++)
        uops[i].dispatch = uops[i].site == site ? 0 : uops[i].dispatch;
}

static GArray *short_calls(const struct study *study, struct census *callers)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct short_call));
    for (uint32_t place = 0; place < study->excerpt->block_count; place++) {
        struct short_call call = short_call_at(study, place);
        if (call.return_place) {
            g_array_append_val(calls, call);
            census_add(callers, study->excerpt->blocks[place], 1);
        }
    }
    return calls;
}

/* A call with several targets cannot be inlined, nor can a function that is only sometimes short.
 */
static bool always_calls_the_same(const struct study *study, const struct census *callers)
{
    unsigned runs;
    g_autoptr(GArray) callees = successors_of(study, callers->leader, &runs);
    return callees->len == 1 && (double)callers->most >= NEARLY_ALL * runs;
}

static void inline_calls(const struct study *study, struct rerun *rerun, const GArray *calls,
                         const struct census *callers, struct record_trial *head)
{
    uint32_t site = site_of_ending(study, callers->leader);
    const uint32_t *blocks = study->excerpt->blocks;
    head->fix = FIX_INLINE;
    head->place = place_of_site(study->code, site);
    for (guint i = 0; i < calls->len; i++) {
        struct short_call call = g_array_index(calls, struct short_call, i);
        if (!sites_are_near(study->code, site_of_ending(study, blocks[call.place]), site))
            continue;
        if (blocks[call.place] == callers->leader) {
            head->detail.related[0] = place_of_block(study, blocks[call.place + 1]);
            head->detail.figures[CALLEE_INSTRUCTIONS] += call.instructions / (double)callers->most;
        }
        join_to_next(study, rerun, call.place);
        join_to_next(study, rerun, call.return_place);
    }
}

bool plan_inline(const struct study *study, struct rerun *rerun, struct record_trial *head)
{
    struct census callers = {0};
    g_autoptr(GArray) calls = short_calls(study, &callers);
    bool applies = callers.most >= FEWEST_OCCURRENCES && always_calls_the_same(study, &callers);
    if (applies)
        inline_calls(study, rerun, calls, &callers, head);
    int_map_clear(&callers.counts);
    return applies;
}
