#include "window/isa/x86_64/instruction.h"

#include <glib.h>

unsigned x86_gpr(ZydisRegister reg)
{
    if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
        return NO_GPR;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;
}

bool x86_is_push(const ZydisDecodedOperand *operand)
{
    return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
           operand->mem.base == ZYDIS_REGISTER_RSP &&
           operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

static enum flow flow_of(const struct x86_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    bool is_direct = decoded->raw.imm[0].is_relative;
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return FLOW_UNKNOWN;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return decoded->meta.isa_ext == ZYDIS_ISA_EXT_RTM ? FLOW_UNKNOWN : FLOW_CONDITIONAL;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return decoded->mnemonic != ZYDIS_MNEMONIC_JMP ? FLOW_UNKNOWN
               : is_direct                             ? FLOW_JUMP
                                                       : FLOW_INDIRECT;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    case ZYDIS_CATEGORY_RET:
        return decoded->mnemonic == ZYDIS_MNEMONIC_RET ? FLOW_RETURN : FLOW_UNKNOWN;
    case ZYDIS_CATEGORY_SYSCALL:
        return decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ? FLOW_SYSTEM_CALL : FLOW_UNKNOWN;
    case ZYDIS_CATEGORY_STRINGOP:
        return decoded->attributes &
                       (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)
                   ? FLOW_REPEAT
                   : FLOW_NEXT;
    /* These reach outside the process, or leave the translated code. */
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSRET:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_IOSTRINGOP:
    case ZYDIS_CATEGORY_ENQCMD:
    case ZYDIS_CATEGORY_UINTR:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_VTX:
        return FLOW_UNKNOWN;
    default:
        return is_direct || decoded->mnemonic == ZYDIS_MNEMONIC_VMMCALL ? FLOW_UNKNOWN : FLOW_NEXT;
    }
}

static bool is_streaming(ZydisMnemonic mnemonic)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    return g_str_has_prefix(name + (*name == 'v'), "movnt");
}

static enum op_kind read_kind(const ZydisDecodedInstruction *decoded)
{
    if (decoded->meta.category == ZYDIS_CATEGORY_PREFETCH ||
        decoded->meta.category == ZYDIS_CATEGORY_PREFETCHWT1)
        return OP_PREFETCH;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
        decoded->mnemonic == ZYDIS_MNEMONIC_CLFLUSHOPT)
        return OP_FLUSH;
    return decoded->mnemonic == ZYDIS_MNEMONIC_CLWB ? OP_CLEAN : OP_LOAD;
}

static void add_access(struct x86_instruction *instruction, unsigned operand, enum op_kind kind)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    const ZydisDecodedOperand *memory = &instruction->operands[operand];
    bool is_data = kind == OP_LOAD || kind == OP_STORE || kind == OP_STREAMING_STORE;
    struct x86_access access = {kind, is_data ? CLAMP(memory->size / 8, 1, BLOCK_MAX_ACCESS) : 1,
                                operand, .lanes = 1};
    if (memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
        /* The odd opcodes take 64-bit indices. */
        access.index_bytes = decoded->opcode & 1 ? 8 : 4;
        access.lanes = decoded->avx.vector_length / 8 / MAX(access.index_bytes, access.bytes);
    }
    if (instruction->access_count < MOST_ACCESSES)
        instruction->accesses[instruction->access_count++] = access;
}

static bool is_accessed(const struct x86_instruction *instruction, unsigned operand,
                        ZydisOperandActions actions)
{
    const ZydisDecodedOperand *memory = &instruction->operands[operand];
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    return memory->type == ZYDIS_OPERAND_TYPE_MEMORY && memory->actions & actions &&
           (memory->mem.type == ZYDIS_MEMOP_TYPE_MEM ||
            memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB) &&
           category != ZYDIS_CATEGORY_NOP && category != ZYDIS_CATEGORY_WIDENOP;
}

static void note_gpr(struct x86_instruction *instruction, ZydisRegister reg)
{
    unsigned gpr = x86_gpr(reg);
    instruction->used_gprs |= gpr == NO_GPR ? 0 : 1U << gpr;
}

static void read_operands(struct x86_instruction *instruction)
{
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    for (unsigned i = 0; i < decoded->operand_count; i++) {
        const ZydisDecodedOperand *operand = &instruction->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            note_gpr(instruction, operand->reg.value);
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        note_gpr(instruction, operand->mem.base);
        note_gpr(instruction, operand->mem.index);
        if (operand->mem.base == ZYDIS_REGISTER_RIP)
            instruction->rip_relative = operand;
        /* A tile's rows and their length are in a configuration that no trace holds. */
        if (operand->mem.base == ZYDIS_REGISTER_EIP ||
            (decoded->meta.category == ZYDIS_CATEGORY_AMX_TILE && operand->size == 0))
            instruction->flow = FLOW_UNKNOWN;
        if (is_accessed(instruction, i, ZYDIS_OPERAND_ACTION_MASK_READ))
            add_access(instruction, i, read_kind(decoded));
    }
    for (unsigned i = 0; i < decoded->operand_count; i++)
        if (is_accessed(instruction, i, ZYDIS_OPERAND_ACTION_MASK_WRITE))
            add_access(instruction, i,
                       is_streaming(decoded->mnemonic) ? OP_STREAMING_STORE : OP_STORE);
}

void x86_decode(struct x86_instruction *instruction, uint64_t address, const uint8_t *bytes,
                size_t size)
{
    ZydisDecoder decoder;
    ZydisDecoderContext context;
    ZydisDecodedInstruction *decoded = &instruction->decoded;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    instruction->address = address;
    instruction->bytes = bytes;
    instruction->used_gprs = instruction->access_count = 0;
    instruction->rip_relative = NULL;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, bytes, size, decoded)) ||
        (decoded->operand_count &&
         ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, decoded, instruction->operands,
                                                decoded->operand_count)))) {
        *decoded = (ZydisDecodedInstruction){.length = 1};
        instruction->flow = FLOW_UNKNOWN;
        return;
    }
    instruction->flow = flow_of(instruction);
    instruction->target = x86_next(instruction) + decoded->raw.imm[0].value.s;
    read_operands(instruction);
}
