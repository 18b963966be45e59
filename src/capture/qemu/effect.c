#include "effect.h"

/* Fills `sources` from the registers, joining as many as will not fit. */
static void gather(struct block_builder *block, const struct registers *registers,
                   unsigned sources[OP_SOURCES])
{
    unsigned used = 0;
    sources[0] = sources[1] = sources[2] = SLOT_NONE;
    for (unsigned i = 0; i < registers->count; i++) {
        if (used == OP_SOURCES) {
            sources[0] = block_add_op(block, OP_JOIN, 0, sources[0], sources[1], sources[2]);
            sources[1] = sources[2] = SLOT_NONE;
            used = 1;
        }
        sources[used++] = block_read(block, registers->slots[i]);
    }
}

static unsigned add_op(struct block_builder *block, enum op_kind kind,
                       const struct registers *registers)
{
    unsigned sources[OP_SOURCES];
    gather(block, registers, sources);
    if (kind == OP_JOIN && registers->count <= 1)
        return sources[0];
    return block_add_op(block, kind, 0, sources[0], sources[1], sources[2]);
}

/* Returns the slot of the value loaded. */
static unsigned add_accesses(const struct effect *effect, struct block_builder *block)
{
    unsigned base = block_read(block, effect->base), index = block_read(block, effect->index);
    unsigned loaded = SLOT_NONE;
    if (effect->loads)
        loaded = block_add_op(block, OP_LOAD, effect->bytes, base, index, SLOT_NONE);
    if (effect->stores)
        block_add_op(block, effect->is_streaming ? OP_STREAMING_STORE : OP_STORE, effect->bytes,
                     base, index, add_op(block, OP_JOIN, &effect->reads));
    if (effect->is_atomic)
        block_add_op(block, OP_ATOMIC, 0, SLOT_NONE, SLOT_NONE, SLOT_NONE);
    /* The new base does not wait for the data. */
    if (effect->moves_base && effect->base != SLOT_NONE)
        block_write(
            block, effect->base,
            block_add_op(block, OP_SIMPLE, 0, base, index, block_read(block, effect->step)));
    return loaded;
}

static enum op_kind kind_of(const struct effect *effect)
{
    bool gives_vector = effect->writes.count && effect->writes.slots[0] >= REGISTER_VECTOR;
    return effect->cost == OP_SIMPLE && gives_vector ? OP_VECTOR_SIMPLE : effect->cost;
}

void effect_add(const struct effect *effect, struct block_builder *block)
{
    block_add_instruction(block, effect->length);
    bool accesses = effect->loads || effect->stores;
    bool is_decided = effect->is_conditional || effect->ending == ENDS_CONDITIONAL ||
                      effect->ending == ENDS_INDIRECT || effect->ending == ENDS_INDIRECT_CALL;
    unsigned flags = effect->is_conditional ? block_read(block, REGISTER_FLAGS) : SLOT_NONE;
    unsigned result =
        accesses ? add_accesses(effect, block) : add_op(block, kind_of(effect), &effect->reads);
    if (effect->ending != ENDS_PLAIN && is_decided)
        block_add_op(block, OP_BRANCH, 0, effect->ending == ENDS_RETURN ? SLOT_NONE : result, flags,
                     SLOT_NONE);
    for (unsigned i = 0; i < effect->writes.count; i++) {
        unsigned reg = effect->writes.slots[i];
        /* A register that may keep its value waits for that, and for the condition. */
        block_write(block, reg,
                    effect->is_conditional
                        ? block_add_op(block, OP_JOIN, 0, result, block_read(block, reg), flags)
                        : result);
    }
}
