/* A loop that goes through arrays an element at a time, nearly always by the same blocks. */
#include "model/bottleneck/planners.h"

#include <string.h>

/* Bytes: what x86-64 and AArch64 have with no compiler flags. */
enum { BASELINE_VECTOR = 16, WIDEST_ELEMENT = 8 };

enum { MOST_LOOP_BLOCKS = 4 }; /* compilers predicate few more branches than that */

static const double NEARLY_ALL = 0.9;

/* The usual iteration, which starts at the hot block, and its accesses over a few in a row. */
struct streams {
    const uint32_t *blocks;
    unsigned block_count;
    const uint64_t *first;
    unsigned count; /* accesses in an iteration, with the fetches */
};

/* Whether such an iteration starts at `place`, and leads to another. */
static bool is_usual(const struct excerpt *excerpt, const struct streams *streams, uint32_t place)
{
    return place + streams->block_count < excerpt->block_count &&
           memcmp(excerpt->blocks + place, streams->blocks,
                  (streams->block_count + 1) * sizeof *streams->blocks) == 0;
}

/* Takes the iteration from `last` to `place` for the usual one, unless it is long or calls. */
static void try_iteration(const struct study *study, struct streams *streams, uint32_t last,
                          uint32_t place)
{
    const struct excerpt *excerpt = study->excerpt;
    *streams = (struct streams){0};
    for (uint32_t at = last; at < place; at++)
        if (at - last == MOST_LOOP_BLOCKS ||
            code_block(study->code, excerpt->blocks[at])->ending > ENDS_CONDITIONAL)
            return;
    uint32_t first = excerpt_first_access(excerpt, last);
    *streams = (struct streams){excerpt->blocks + last, place - last, excerpt->accesses + first,
                                excerpt_first_access(excerpt, place) - first};
}

/* False unless nearly all iterations are usual, so that the loop's ends cost little. */
static bool find_streams(const struct study *study, struct streams *streams)
{
    const struct excerpt *excerpt = study->excerpt;
    unsigned runs = 0, usual = 0, in_a_row = 0;
    *streams = (struct streams){0};
    for (uint32_t place = 0, last = 0; place < excerpt->block_count; place++) {
        if (excerpt->blocks[place] != study->hot->id)
            continue;
        if (runs++ && streams->blocks && is_usual(excerpt, streams, last)) {
            usual++;
            in_a_row += in_a_row < FEWEST_OCCURRENCES;
        } else if (runs > 1 && in_a_row < FEWEST_OCCURRENCES) {
            try_iteration(study, streams, last, place);
            in_a_row = 1;
        }
        last = place;
    }
    return in_a_row == FEWEST_OCCURRENCES && usual >= NEARLY_ALL * runs;
}

/* INT64_MAX if it varies. */
static int64_t stride_of(const struct streams *streams, unsigned which)
{
    const uint64_t *access = streams->first + which;
    int64_t stride = (int64_t)(access[streams->count] - access[0]);
    for (size_t run = 2; run < FEWEST_OCCURRENCES; run++)
        if ((int64_t)(access[run * streams->count] - access[0]) != (int64_t)run * stride)
            return INT64_MAX;
    return stride;
}

/* Whether the access, with its copies if the loop is unrolled, leaves no gaps. */
static bool is_dense(const struct streams *streams, unsigned which)
{
    int64_t stride = stride_of(streams, which), covered = 0;
    if (stride == INT64_MAX)
        return false;
    for (unsigned other = 0; other < streams->count; other++) {
        /* Accesses of another kind or size differ in their high bits. */
        int64_t apart = (int64_t)(streams->first[other] - streams->first[which]);
        covered += ABS(apart) < ABS(stride) ? access_bytes(streams->first[other]) : 0;
    }
    return covered >= ABS(stride);
}

/* The widest element; 0 if some access is no part of a dense array, nor a repeated load. */
static unsigned element_bytes(const struct streams *streams)
{
    unsigned widest = 0;
    for (unsigned i = 0; i < streams->count; i++) {
        enum op_kind kind = access_kind(streams->first[i]);
        if (kind == OP_FETCH || (kind == OP_LOAD && stride_of(streams, i) == 0))
            continue;
        if ((kind != OP_LOAD && kind != OP_STORE) || stride_of(streams, i) == 0 ||
            !is_dense(streams, i))
            return 0;
        widest = MAX(widest, access_bytes(streams->first[i]));
    }
    return widest;
}

/* One array would have to be reversed, and SSE2 has no shuffle of bytes for that. */
static bool has_opposed_bytes(const struct streams *streams)
{
    bool goes_up = false, goes_down = false;
    for (unsigned i = 0; i < streams->count; i++) {
        goes_up |= access_bytes(streams->first[i]) == 1 && stride_of(streams, i) > 0;
        goes_down |= access_bytes(streams->first[i]) == 1 && stride_of(streams, i) < 0;
    }
    return goes_up && goes_down;
}

/* Counters and integer sums can go into lanes: one cycle for each element at most. */
static bool carries_only_sums(const struct study *study, const struct streams *streams)
{
    int64_t elements = 1;
    for (unsigned i = 0; i < streams->count; i++)
        elements = MAX(elements, ABS(stride_of(streams, i)) / access_bytes(streams->first[i]));
    for (guint i = 0; i < study->chains.ops->len; i++) {
        enum op_kind kind =
            link_uop(study->code, &g_array_index(study->chains.ops, struct link_op, i))->kind;
        if (!op_is_simple(kind))
            return false;
    }
    return study->chains.latency <= (double)elements * TICKS_PER_CYCLE;
}

/* Whether an iteration has gone another way, and the loop has carried on with the next element. */
static bool rejoins(const struct study *study, const struct streams *streams)
{
    const struct excerpt *excerpt = study->excerpt;
    const struct run_layout *layout = code_layout(study->code, study->hot->id);
    unsigned which = layout->fetches;
    while (which < layout->fetches + layout->addresses && stride_of(streams, which) == 0)
        which++;
    uint64_t expected = 0;
    for (uint32_t place = 0;
         which < layout->fetches + layout->addresses && place < excerpt->block_count; place++) {
        if (excerpt->blocks[place] != study->hot->id)
            continue;
        uint64_t access = excerpt->accesses[excerpt_first_access(excerpt, place) + which];
        if (access == expected)
            return streams->block_count > 1;
        expected = is_usual(excerpt, streams, place) ? 0 : access + stride_of(streams, which);
    }
    return false;
}

/* What an iteration does with the elements that it reads. */
struct uses {
    bool is_data[SLOT_FIRST_OP + MAX_UOPS];
    unsigned access;
    uint32_t data_branch; /* the site of one that goes by an element; or 0 */
    bool lacks_vector_op;
};

/* Vector units have no integer divide, and most have no multiply of 64 bits. */
static void add_uses(const struct study *study, const struct streams *streams, uint32_t id,
                     unsigned bytes, struct uses *uses)
{
    const struct block *block = code_block(study->code, id);
    uses->access += code_layout(study->code, id)->fetches;
    for (unsigned i = 0; i < block->uop_count; i++) {
        const struct uop *uop = &code_uops(study->code, block)[i];
        bool result = false;
        for (int source = 0; source < OP_SOURCES; source++)
            result |= uses->is_data[uop->sources[source]];
        if (uop->kind < OP_ACCESS_KINDS)
            result = stride_of(streams, uses->access++) != 0;
        uses->is_data[SLOT_FIRST_OP + i] = result;
        uses->data_branch = uop->kind == OP_BRANCH && result ? uop->site : uses->data_branch;
        uses->lacks_vector_op |= uop->kind == OP_DIVIDE || uop->kind == OP_ATOMIC ||
                                 (uop->kind == OP_MULTIPLY && bytes == WIDEST_ELEMENT);
    }
    for (unsigned i = 0; i < block->write_count; i++) {
        struct block_write write = code_writes(study->code, block)[i];
        uses->is_data[write.reg] = uses->is_data[write.slot];
    }
}

/* A loop that stops at what it reads, as a search does, has no count to divide among lanes. The
 * second round sees what the first left in registers. */
static bool has_vector_ops(const struct study *study, const struct streams *streams, unsigned bytes,
                           struct uses *uses)
{
    for (unsigned i = 0; i < 2 * streams->block_count; i++) {
        uses->access = i == streams->block_count ? 0 : uses->access;
        add_uses(study, streams, streams->blocks[i % streams->block_count], bytes, uses);
    }
    return !uses->lacks_vector_op && (!uses->data_branch || rejoins(study, streams));
}

static bool fills_lanes(const struct excerpt *excerpt, const struct streams *streams,
                        uint32_t place, unsigned lanes)
{
    for (; lanes > 0 && is_usual(excerpt, streams, place); place += streams->block_count)
        lanes--;
    return lanes == 0;
}

/* Of `lanes` iterations in a row the last is kept, and takes on the misses of the others. Those
 * that are left at the loop's end stay as they are. */
static void keep_one_run_in(const struct study *study, const struct streams *streams,
                            struct rerun *rerun, unsigned lanes)
{
    const struct excerpt *excerpt = study->excerpt;
    struct batch *batch = &rerun->batch;
    struct event *event = batch->events, *end = event + batch->event_count;
    batch->block_count = batch->access_count = 0;
    for (uint32_t place = 0, left = 0; place < excerpt->block_count; place++) {
        uint32_t id = excerpt->blocks[place], first = excerpt_first_access(excerpt, place);
        left = !left && fills_lanes(excerpt, streams, place, lanes) ? lanes : left;
        if (left && is_usual(excerpt, streams, place) && --left && !excerpt->mispredicted[place]) {
            uint32_t heir = batch->access_count + code_layout(study->code, id)->fetches;
            for (; event < end && event->access < first + streams->count; event++)
                event->access = heir;
            place += streams->block_count - 1;
            continue;
        }
        for (uint32_t at = first; at < excerpt->progress[place].accesses; at++) {
            for (; event < end && event->access == at; event++)
                event->access =
                    MAX(batch->access_count, event > batch->events ? event[-1].access : 0);
            batch->accesses[batch->access_count] = excerpt->accesses[at];
            batch->access_ids[batch->access_count++] = excerpt->access_ids[at];
        }
        rerun->places[batch->block_count] = place;
        batch->mispredicted[batch->block_count] = excerpt->mispredicted[place];
        batch->blocks[batch->block_count++] = id;
    }
}

static void describe_branches(const struct study *study, const struct streams *streams,
                              const struct uses *uses, struct fix_detail *detail)
{
    for (unsigned i = 0; i < streams->block_count; i++)
        detail->figures[VECTOR_BRANCHES] +=
            code_block(study->code, streams->blocks[i])->ending == ENDS_CONDITIONAL;
    if (uses->data_branch)
        detail->related[VECTOR_BRANCH] = place_of_site(study->code, uses->data_branch);
}

/* It is placed at a store, which is where the source's statement is; or else at a load. */
static void describe_loop(const struct study *study, const struct streams *streams,
                          struct record_trial *head)
{
    uint32_t first = streams->first - study->excerpt->accesses;
    bool is_placed = false;
    for (unsigned i = 0; i < streams->count; i++) {
        struct record_place place = place_of_site(study->code, site_of_access(study, first + i));
        if (access_kind(streams->first[i]) == OP_FETCH)
            continue;
        if (stride_of(streams, i) == 0) {
            head->detail.related[VECTOR_RELOAD] = place;
        } else if (!is_placed || access_kind(streams->first[i]) == OP_STORE) {
            head->place = place;
            is_placed = true;
        }
    }
    head->fix = FIX_VECTORISE;
}

bool plan_vector(const struct study *study, struct rerun *rerun, struct record_trial *head)
{
    struct streams streams;
    struct uses uses = {0};
    unsigned vector = MIN(study->code->machine->core.vector, BASELINE_VECTOR);
    unsigned bytes = find_streams(study, &streams) ? element_bytes(&streams) : 0;
    if (bytes == 0 || bytes > WIDEST_ELEMENT || 2 * bytes > vector || has_opposed_bytes(&streams) ||
        !carries_only_sums(study, &streams) || !has_vector_ops(study, &streams, bytes, &uses))
        return false;
    keep_one_run_in(study, &streams, rerun, vector / bytes);
    describe_loop(study, &streams, head);
    describe_branches(study, &streams, &uses, &head->detail);
    head->detail.figures[VECTOR_ELEMENT_BYTES] = bytes;
    head->detail.figures[VECTOR_SUPPOSED_BYTES] = vector;
    return true;
}
