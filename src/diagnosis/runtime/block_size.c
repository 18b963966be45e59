#include "diagnosis/runtime/block_size.h"

#include "diagnosis/common/user_code.h"
#include "diagnosis/runtime/service.h"
#include "profile/instruction_index.h"
#include "symbols/x86.h"

/* A compiler sets an argument within a few instructions of its call. */
enum { LOOK_BACK_BYTES = 48 };

static const char *const TAKE_SIZE_FIRST[] = {
    "malloc", "libc_malloc", "operator new*", "rust_alloc", "mi_malloc", "tc_malloc", NULL};

static uint64_t runs_of(const struct instruction *instruction)
{
    return cost_value(instruction->cost, METRIC_INSTRUCTIONS);
}

/* Otherwise some runs of the call come by another way. A recording's counts are rounded. */
static bool runs_as_often(const struct instruction *before, const struct instruction *call)
{
    return runs_of(before) >= runs_of(call) - runs_of(call) / 100;
}

static bool may_change_first_argument(const struct x86_code *code)
{
    for (unsigned i = 0; i < code->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &code->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
                ZYDIS_REGISTER_RDI)
            return true;
    }
    ZydisInstructionCategory category = code->decoded.meta.category;
    return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_UNCOND_BR ||
           category == ZYDIS_CATEGORY_RET;
}

/* 0 if it is not a constant. */
static uint64_t first_argument(const struct instruction *call)
{
    for (unsigned back = 1; call->isa == ISA_X86_64 && back <= LOOK_BACK_BYTES; back++) {
        const struct instruction *before =
            instruction_index_find(call->function->module->index, call->address - back);
        struct x86_code code;
        if (!before)
            continue;
        if (!runs_as_often(before, call) ||
            !x86_code_read(&code, true, before->code, sizeof before->code))
            return 0;
        if (may_change_first_argument(&code))
            return code.decoded.mnemonic == ZYDIS_MNEMONIC_MOV && code.operands[0].size >= 32 &&
                           code.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE
                       ? code.operands[1].imm.value.u
                       : 0;
    }
    return 0;
}

struct sized_blocks commonest_sized_blocks(const struct profile *profile)
{
    struct sized_blocks most = {0};
    for (guint i = 0; i < profile->call_paths->len; i++) {
        const struct call_path *path = profile->call_paths->pdata[i];
        if (!path->call || runs_of(path->call) <= most.count ||
            !function_is_named(path->function, TAKE_SIZE_FIRST))
            continue;
        struct sized_blocks blocks = {user_call_on(path), runs_of(path->call),
                                      first_argument(path->call)};
        most = blocks.line && blocks.bytes ? blocks : most;
    }
    return most;
}
