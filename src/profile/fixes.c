#include "profile/fixes.h"

static const char *const NAMES[FIX_KINDS] = {
    [FIX_NONE] = "none",
    [FIX_REORDER] = "reorder",
    [FIX_PACK] = "pack",
    [FIX_CLUSTER] = "cluster",
    [FIX_SHRINK] = "shrink",
    [FIX_PAD] = "pad",
    [FIX_PREFETCH] = "prefetch",
    [FIX_HUGE_PAGES] = "huge-pages",
    [FIX_SEPARATE] = "separate",
    [FIX_ACCUMULATORS] = "accumulators",
    [FIX_INTERLEAVE] = "interleave",
    [FIX_MATCH_STORE] = "match-store",
    [FIX_ALIGN] = "align",
    [FIX_BRANCHLESS] = "branchless",
    [FIX_GROUP] = "group",
    [FIX_RECIPROCAL] = "reciprocal",
    [FIX_VECTORISE] = "vectorise",
    [FIX_INLINE] = "inline",
    [FIX_COMPACT_CODE] = "compact-code",
    [FIX_HALF_LATENCY] = "half-latency",
    [FIX_TWICE_THROUGHPUT] = "twice-throughput",
    [FIX_REUSE] = "reuse",
    [FIX_BATCH] = "batch",
    [FIX_POOL] = "pool",
    [FIX_SHARD] = "shard",
};

bool fixes_are_same(const struct fix *a, const struct fix *b)
{
    return a->kind == b->kind && (a->object == b->object || fix_spans_objects(a->kind)) &&
           (fix_spans_functions(a->kind) || a->instruction->function == b->instruction->function);
}

/* The model's element may be a block of the heap with its header, several of the type's in an
 * unrolled loop, or the part of one between two fields. */
uint64_t fix_used_bytes(const struct fix *fix)
{
    enum { MOST_OVERHEAD = 24 }; /* bytes: glibc's smallest block of 32, for a word */
    const struct object *object = fix->object;
    uint64_t size = object->type ? object->element_bytes : 0;
    if (!size || !fix->before)
        return 0;
    if (object->blocks > 1 && fix->before >= size && fix->before - size <= MOST_OVERHEAD)
        return fix->after;
    return MAX(fix->before, size) % MIN(fix->before, size) ? 0 : fix->after * size / fix->before;
}

const char *fix_kind_name(enum fix_kind kind)
{
    return NAMES[kind];
}

enum fix_kind fix_kind_named(const char *name)
{
    for (enum fix_kind kind = 0; kind < FIX_KINDS; kind++)
        if (g_strcmp0(name, NAMES[kind]) == 0)
            return kind;
    return FIX_NONE;
}
