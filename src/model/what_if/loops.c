#include "model/what_if/loops.h"

#include "model/what_if/reduction.h"

#include <string.h>

/* It ends in the shortest branch backwards over the access, past any loop inside this one. */
struct loop {
    uint64_t head, bytes; /* 0 if none was seen */
    uint32_t branch;      /* a site */
};

/* The blocks from one run of the access to before the next. */
struct gap {
    uint32_t first, end;
};

/* The site of the loop's test, which has the loop's line; 0 if it is not known. A jump may have any
 * statement's, but the branch that falls into it is the test, unless that closes another loop. */
static uint32_t test_of(const struct subject *subject, uint32_t place)
{
    const struct code *code = subject->code;
    const uint32_t *id = &subject->excerpt->blocks[place];
    const struct block *block = code_block(code, *id);
    if (block->ending == ENDS_CONDITIONAL)
        return code_last_site(code, block);
    if (block->ending != ENDS_JUMP || place < 2)
        return 0;
    const struct block *before = code_block(code, id[-1]);
    uint32_t site = code_last_site(code, before);
    bool is_test = before->ending == ENDS_CONDITIONAL &&
                   before->address + before->bytes == block->address &&
                   code_last_site(code, code_block(code, id[-2])) != site;
    return is_test ? site : 0;
}

static void find_loop(const struct subject *subject, struct gap gap, struct loop inner,
                      struct loop *loop)
{
    const struct code *code = subject->code;
    uint64_t access = place_of_site(code, code_access_site(code, subject->main->id)).address;
    for (uint32_t place = gap.first; place < gap.end; place++) {
        const struct block *block = code_block(code, subject->excerpt->blocks[place]);
        uint64_t head = code_block(code, subject->excerpt->blocks[place + 1])->address;
        uint64_t end = block->address + block->bytes;
        if (head <= access && access < end && head != inner.head && end - head > inner.bytes &&
            (!loop->bytes || end - head < loop->bytes) && test_of(subject, place))
            *loop = (struct loop){head, end - head, test_of(subject, place)};
    }
}

static bool run_the_same_blocks(const struct excerpt *excerpt, struct gap a, struct gap b)
{
    return a.end - a.first == b.end - b.first &&
           memcmp(excerpt->blocks + a.first, excerpt->blocks + b.first,
                  (a.end - a.first) * sizeof *excerpt->blocks) == 0;
}

bool loops_find(const struct subject *subject, struct fix_detail *detail)
{
    const struct excerpt *excerpt = subject->excerpt;
    struct loop inner = {0}, outer = {0};
    struct gap gap = {0}, usual = {0};
    uint64_t last = 0;
    int ends = 0; /* breaks of the stride with an end of the loop, less those without */
    for (uint32_t access = 0; access < excerpt->access_count; access++) {
        while (excerpt->progress[gap.end].accesses <= access)
            gap.end++;
        if (excerpt->access_ids[access] != subject->main->id)
            continue;
        uint64_t address = subject_address(subject, access);
        if (last && (int64_t)(address - last) == subject->summary->stride) {
            find_loop(subject, usual = gap, (struct loop){0}, &inner);
        } else if (last && inner.bytes) {
            find_loop(subject, gap, inner, &outer);
            ends += run_the_same_blocks(excerpt, gap, usual) ? -1 : 1;
        }
        last = address;
        gap.first = gap.end;
    }
    if (inner.bytes)
        detail->inner_loop = place_of_site(subject->code, inner.branch);
    if (outer.bytes)
        detail->outer_loop = place_of_site(subject->code, outer.branch);
    return ends >= 0;
}

static bool is_restarted(const struct subject *subject, unsigned reg)
{
    const struct excerpt *excerpt = subject->excerpt;
    for (uint32_t place = 0; place < excerpt->block_count; place++) {
        const struct block *block = code_block(subject->code, excerpt->blocks[place]);
        const struct block_write *writes = code_writes(subject->code, block);
        for (unsigned i = 0; excerpt->blocks[place] != excerpt->hot_block && i < block->write_count;
             i++)
            if (writes[i].reg == reg && !write_is_reduction(subject->code, block, writes[i]))
                return true;
    }
    return false;
}

/* A running total that is written out as it grows, as in a prefix sum, needs its order. */
static bool stores_as_it_goes(const struct subject *subject)
{
    const struct run_layout *layout = code_layout(subject->code, subject->excerpt->hot_block);
    for (unsigned i = 0; i < layout->addresses; i++) {
        const struct access_summary *summary =
            summary_of_id(subject->summaries, layout->first_access + layout->fetches + i);
        if (summary->is_store && summary->stride != 0)
            return true;
    }
    return false;
}

unsigned reductions_cut(const struct subject *subject, struct change *change)
{
    const struct block *hot = code_block(subject->code, subject->excerpt->hot_block);
    const struct block_write *writes = code_writes(subject->code, hot);
    unsigned count = 0;
    for (unsigned i = 0; i < hot->write_count; i++) {
        change->is_cut[writes[i].reg] = write_is_reduction(subject->code, hot, writes[i]) &&
                                        !stores_as_it_goes(subject) &&
                                        is_restarted(subject, writes[i].reg);
        count += change->is_cut[writes[i].reg];
    }
    return count;
}
