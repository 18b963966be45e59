#include "capture/trace/champsim_block.h"

#include <string.h>

/* As ChampSim's tracer numbers them. */
enum { REGISTER_SP = 6, REGISTER_FLAGS = 25, REGISTER_IP = 26 };

static bool reads(const struct champsim_instruction *instruction, unsigned reg)
{
    return memchr(instruction->sources, reg, CHAMPSIM_SOURCES) != NULL;
}

static bool writes(const struct champsim_instruction *instruction, unsigned reg)
{
    return memchr(instruction->destinations, reg, CHAMPSIM_DESTINATIONS) != NULL;
}

/* A core works out the stack pointer and the instruction pointer ahead of time. */
static bool carries_value(unsigned reg)
{
    return reg != 0 && reg != REGISTER_SP && reg != REGISTER_IP;
}

enum block_ending champsim_ending(const struct champsim_instruction *instruction, bool is_branch)
{
    if (!is_branch && !writes(instruction, REGISTER_IP))
        return ENDS_PLAIN;
    bool reads_value = false, is_relative = reads(instruction, REGISTER_IP);
    for (int i = 0; i < CHAMPSIM_SOURCES; i++)
        reads_value |= carries_value(instruction->sources[i]);
    if (writes(instruction, REGISTER_SP))
        return !is_relative ? ENDS_RETURN : reads_value ? ENDS_INDIRECT_CALL : ENDS_CALL;
    /* A tracer that lists no registers leaves the kind open, so let it be predicted. */
    if (!writes(instruction, REGISTER_IP) || reads(instruction, REGISTER_FLAGS))
        return ENDS_CONDITIONAL;
    return !reads_value ? ENDS_JUMP : is_relative ? ENDS_CONDITIONAL : ENDS_INDIRECT;
}

/* A block has half as many registers as a record can name. No real trace uses more. */
static unsigned slot_of(struct champsim_registers *registers, unsigned reg)
{
    if (!registers->slots[reg])
        registers->slots[reg] = 1 + registers->count++ % (SLOT_FIRST_OP - 1);
    return registers->slots[reg];
}

static unsigned join(struct block_builder *builder, unsigned a, unsigned b)
{
    return a == SLOT_NONE ? b : block_add_op(builder, OP_JOIN, 0, a, b, SLOT_NONE);
}

static void add_ops(struct block_builder *builder, struct champsim_registers *registers,
                    const struct champsim_instruction *instruction)
{
    unsigned inputs = SLOT_NONE, result = SLOT_NONE;
    for (const uint8_t *reg = instruction->sources; reg < instruction->sources + CHAMPSIM_SOURCES;
         reg++)
        if (carries_value(*reg))
            inputs = join(builder, inputs, block_read(builder, slot_of(registers, *reg)));
    for (unsigned i = 0; i < instruction->loads; i++)
        result =
            join(builder, result, block_add_op(builder, OP_LOAD, 1, inputs, SLOT_NONE, SLOT_NONE));
    if (result == SLOT_NONE)
        result = block_add_op(builder, OP_SIMPLE, 0, inputs, SLOT_NONE, SLOT_NONE);
    for (unsigned i = 0; i < instruction->stores; i++)
        block_add_op(builder, OP_STORE, 1, inputs, SLOT_NONE, result);
    if (ending_is_predicted(instruction->ending))
        block_add_op(builder, OP_BRANCH, 0, instruction->loads ? result : inputs, SLOT_NONE,
                     SLOT_NONE);
    for (int i = 0; i < CHAMPSIM_DESTINATIONS; i++)
        if (carries_value(instruction->destinations[i]))
            block_write(builder, slot_of(registers, instruction->destinations[i]), result);
}

uint32_t champsim_put_block(struct stream_writer *writer, struct champsim_registers *registers,
                            const struct champsim_instruction *instructions, unsigned count,
                            uint64_t next)
{
    struct block_builder builder;
    block_begin(&builder, instructions->address, 0);
    for (unsigned i = 0; i < count; i++) {
        /* An instruction's length shows only in the address that follows it. */
        uint64_t address = instructions[i].address;
        uint64_t after = i + 1 < count ? instructions[i + 1].address : next;
        block_add_instruction(&builder, champsim_follows(address, after) ? after - address : 1);
        add_ops(&builder, registers, &instructions[i]);
    }
    return stream_put_block(writer, &builder, instructions[count - 1].ending);
}
