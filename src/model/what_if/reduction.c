#include "model/what_if/reduction.h"

enum dependence { INDEPENDENT, COPIED, ADDED_TO, OTHERWISE_USED };

bool write_is_reduction(const struct code *code, const struct block *block,
                        struct block_write write)
{
    uint8_t slots[SLOT_FIRST_OP + MAX_UOPS] = {0};
    const struct uop *uops = code_uops(code, block);
    slots[write.reg] = COPIED;
    for (unsigned i = 0; i < block->uop_count; i++) {
        uint8_t *result = &slots[SLOT_FIRST_OP + i];
        for (int source = 0; source < OP_SOURCES; source++)
            *result = MAX(*result, slots[uops[i].sources[source]]);
        if (*result != INDEPENDENT && !op_is_simple(uops[i].kind))
            *result = MAX(*result, uops[i].kind == OP_FP_ADD ? ADDED_TO : OTHERWISE_USED);
        /* A fused multiply-add has a third source, which is the one added. */
        if (uops[i].kind == OP_FP_MULTIPLY && uops[i].sources[OP_SOURCES - 1] != SLOT_NONE &&
            *result != INDEPENDENT)
            *result = ADDED_TO;
        if (*result == OTHERWISE_USED && uops[i].kind != OP_STORE)
            return false;
    }
    return slots[write.slot] == ADDED_TO;
}

bool block_has_reduction(const struct code *code, uint32_t id)
{
    const struct block *block = code_block(code, id);
    for (unsigned i = 0; i < block->write_count; i++)
        if (write_is_reduction(code, block, code_writes(code, block)[i]))
            return true;
    return false;
}
