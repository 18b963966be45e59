#include "window/isa/x86_64/dataflow.h"

#include <glib.h>
#include <string.h>

/* The model's register slots. */
enum {
    SLOT_GPR = 1,
    SLOT_VECTOR = SLOT_GPR + GPR_COUNT,
    SLOT_MASK = SLOT_VECTOR + 32,
    SLOT_FLAGS = SLOT_MASK + 8,
    SLOT_X87, /* the whole stack, and MMX */
};

enum { MOST_SOURCES = 32 };

struct sources {
    uint16_t slots[MOST_SOURCES];
    unsigned count;
};

static unsigned slot_of(ZydisRegister reg)
{
    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return SLOT_GPR + x86_gpr(reg);
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return SLOT_VECTOR + ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_MASK:
        return SLOT_MASK + ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_FLAGS:
        return SLOT_FLAGS;
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX:
        return SLOT_X87;
    default:
        return SLOT_NONE;
    }
}

static void add_source(struct sources *sources, unsigned slot)
{
    for (unsigned i = 0; i < sources->count; i++)
        if (sources->slots[i] == slot)
            return;
    if (slot != SLOT_NONE && sources->count < MOST_SOURCES)
        sources->slots[sources->count++] = slot;
}

static unsigned value_of(const struct block_builder *builder, ZydisRegister reg)
{
    return block_read(builder, slot_of(reg));
}

static unsigned add_op(struct block_builder *builder, enum op_kind kind, struct sources sources)
{
    for (uint16_t *last; sources.count > OP_SOURCES; sources.count -= OP_SOURCES - 1) {
        last = &sources.slots[sources.count - OP_SOURCES];
        last[0] = block_add_op(builder, OP_JOIN, 0, last[0], last[1], last[2]);
    }
    return block_add_op(builder, kind, 0, sources.slots[0], sources.slots[1], sources.slots[2]);
}

static bool is_floating(const struct x86_instruction *instruction)
{
    ZydisElementType type = instruction->operands[0].element_type;
    return instruction->decoded.operand_count && type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
           type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
}

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

static enum op_kind simple_kind(const struct x86_instruction *instruction)
{
    const ZydisDecodedOperand *result = instruction->operands;
    unsigned slot =
        instruction->decoded.operand_count && result->type == ZYDIS_OPERAND_TYPE_REGISTER
            ? slot_of(result->reg.value)
            : SLOT_NONE;
    return slot >= SLOT_VECTOR && slot < SLOT_MASK ? OP_VECTOR_SIMPLE : OP_SIMPLE;
}

/* The machine gives a latency for only a few kinds of op, so the rest take the nearest one's. */
static enum op_kind kind_by_name(const struct x86_instruction *instruction)
{
    static const char *const dividing[] = {"div", "sqrt", NULL};
    static const char *const multiplying[] = {"mul",  "madd",  "msub",    "crc32",   "aes",
                                              "sha1", "sha2",  "pdep",    "pext",    "dpp",
                                              "vpdp", "sadbw", "cmpestr", "cmpistr", NULL};
    static const char *const adding[] = {"add", "sub", "min", "max", "cmp", "comi", "round", NULL};
    const char *name = ZydisMnemonicGetString(instruction->decoded.mnemonic);
    bool floating = is_floating(instruction);
    if (has_any(name, dividing))
        return floating ? OP_FP_DIVIDE : OP_DIVIDE;
    if (has_any(name, multiplying) && !strstr(name, "pextr"))
        return floating ? OP_FP_MULTIPLY : OP_MULTIPLY;
    return floating && has_any(name, adding) ? OP_FP_ADD : simple_kind(instruction);
}

/* OP_JOIN for a move, which renaming does in no time. */
static enum op_kind kind_of(const struct x86_instruction *instruction)
{
    switch (instruction->decoded.meta.category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_PREFETCH:
        return OP_JOIN;
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_CMOV:
        return simple_kind(instruction);
    case ZYDIS_CATEGORY_CONVERT:
        return is_floating(instruction) ? OP_FP_ADD : simple_kind(instruction);
    default:
        return kind_by_name(instruction);
    }
}

/* As in xor eax, eax: the result does not wait for the register. */
static bool is_zeroing(const struct x86_instruction *instruction)
{
    static const char *const zeroing[] = {"xor", "sub", NULL};
    unsigned count = instruction->decoded.operand_count_visible;
    if (count < 2)
        return false;
    const ZydisDecodedOperand *last = &instruction->operands[count - 1];
    return last[0].type == ZYDIS_OPERAND_TYPE_REGISTER && last[-1].type == last[0].type &&
           last[0].reg.value == last[-1].reg.value &&
           has_any(ZydisMnemonicGetString(instruction->decoded.mnemonic), zeroing);
}

/* The stack engine updates the stack pointer of a push, pop, call or return at no cost. */
static bool is_tracked(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           !(operand->reg.value == ZYDIS_REGISTER_RSP &&
             operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN);
}

static bool is_read(const struct x86_instruction *instruction, const ZydisDecodedOperand *operand)
{
    if (slot_of(operand->reg.value) == SLOT_FLAGS)
        return instruction->decoded.cpu_flags && instruction->decoded.cpu_flags->tested;
    bool keeps_a_part = x86_gpr(operand->reg.value) != NO_GPR && operand->size < 32;
    return keeps_a_part ||
           operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE);
}

static struct sources register_sources(const struct block_builder *builder,
                                       const struct x86_instruction *instruction)
{
    struct sources sources = {0};
    if (is_zeroing(instruction))
        return sources;
    for (unsigned i = 0; i < instruction->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (is_tracked(operand) && is_read(instruction, operand))
            add_source(&sources, value_of(builder, operand->reg.value));
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
            add_source(&sources, value_of(builder, operand->mem.base));
            add_source(&sources, value_of(builder, operand->mem.index));
        }
    }
    return sources;
}

static bool is_store(const struct x86_access *access)
{
    return access->kind == OP_STORE || access->kind == OP_STREAMING_STORE;
}

/* Adds the loads, whose results go to `loaded`, or else the stores of `data`. */
static void add_accesses(struct block_builder *builder, const struct x86_instruction *instruction,
                         struct sources *loaded, unsigned data)
{
    for (unsigned i = 0; instruction->flow != FLOW_REPEAT && i < instruction->access_count; i++) {
        const struct x86_access *access = &instruction->accesses[i];
        const ZydisDecodedOperandMem *memory = &instruction->operands[access->operand].mem;
        for (unsigned lane = 0; is_store(access) == !loaded && lane < access->lanes; lane++) {
            unsigned slot =
                block_add_op(builder, access->kind, access->bytes, value_of(builder, memory->base),
                             value_of(builder, memory->index), data);
            if (access->kind == OP_LOAD)
                add_source(loaded, slot);
        }
    }
}

/* Of the fused multiply-adds, only the form 231 adds to its first operand. */
static bool first_is_factor(const struct x86_instruction *instruction)
{
    static const char *const forms[] = {"132", "213", NULL};
    return has_any(ZydisMnemonicGetString(instruction->decoded.mnemonic), forms);
}

static bool is_atomic(const struct x86_instruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    return instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
           mnemonic == ZYDIS_MNEMONIC_MFENCE ||
           (mnemonic == ZYDIS_MNEMONIC_XCHG && instruction->access_count);
}

void dataflow_add(struct block_builder *builder, const struct x86_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    block_add_instruction(builder, decoded->length);
    if (decoded->meta.category == ZYDIS_CATEGORY_NOP ||
        decoded->meta.category == ZYDIS_CATEGORY_WIDENOP)
        return;
    if (is_atomic(instruction))
        add_op(builder, OP_ATOMIC, (struct sources){0});
    struct sources sources = register_sources(builder, instruction);
    add_accesses(builder, instruction, &sources, SLOT_NONE);
    enum op_kind kind = kind_of(instruction);
    if (kind == OP_FP_MULTIPLY && first_is_factor(instruction) && sources.count < MOST_SOURCES) {
        sources.slots[sources.count++] = sources.slots[0];
        sources.slots[0] = SLOT_NONE;
    }
    unsigned result =
        kind == OP_JOIN && sources.count <= 1 ? sources.slots[0] : add_op(builder, kind, sources);
    bool is_branch = ending_is_predicted(dataflow_ending(instruction->flow));
    add_accesses(builder, instruction, NULL, is_branch ? SLOT_NONE : result);
    if (is_branch)
        block_add_op(builder, OP_BRANCH, 0, result, SLOT_NONE, SLOT_NONE);
    for (unsigned i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (is_tracked(operand) && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            slot_of(operand->reg.value) != SLOT_NONE)
            block_write(builder, slot_of(operand->reg.value), result);
    }
}

void dataflow_describe_piece(struct block_builder *builder,
                             const struct x86_instruction *instruction)
{
    block_begin(builder, instruction->address, BLOCK_NOT_FETCHED | BLOCK_NOT_RETIRED);
    block_add_instruction(builder, instruction->decoded.length);
    unsigned data = SLOT_NONE;
    for (unsigned i = 0; i < instruction->access_count; i++) {
        const struct x86_access *access = &instruction->accesses[i];
        data = block_add_op(builder, access->kind, PIECE_BYTES, SLOT_NONE, SLOT_NONE,
                            is_store(access) ? data : SLOT_NONE);
    }
}

enum block_ending dataflow_ending(enum flow flow)
{
    static const enum block_ending endings[FLOW_UNKNOWN + 1] = {
        [FLOW_JUMP] = ENDS_JUMP,         [FLOW_CONDITIONAL] = ENDS_CONDITIONAL,
        [FLOW_INDIRECT] = ENDS_INDIRECT, [FLOW_CALL] = ENDS_CALL,
        [FLOW_RETURN] = ENDS_RETURN,     [FLOW_INDIRECT_CALL] = ENDS_INDIRECT_CALL};
    return endings[flow];
}
