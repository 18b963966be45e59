#include "stream/block.h"

_Static_assert(sizeof(struct block_head) + BLOCK_MAX_OPS * sizeof(struct block_op) +
                       SLOT_FIRST_OP * sizeof(struct block_write) + BLOCK_MAX_INSTRUCTIONS <=
                   STREAM_MAX_PAYLOAD * sizeof(uint64_t),
               "the largest block fits in one message");

void block_begin(struct block_builder *builder, uint64_t address, unsigned flags)
{
    builder->head = (struct block_head){.address = address, .flags = flags};
    builder->access_count = 0;
    for (unsigned reg = 0; reg < SLOT_FIRST_OP; reg++)
        builder->current[reg] = reg;
}

void block_add_instruction(struct block_builder *builder, unsigned length)
{
    builder->lengths[builder->head.instruction_count++] = length;
}

unsigned block_add_op(struct block_builder *builder, enum op_kind kind, unsigned bytes,
                      unsigned source0, unsigned source1, unsigned source2)
{
    builder->ops[builder->head.op_count] = (struct block_op){
        .kind = kind,
        .instruction = builder->head.instruction_count - 1,
        .bytes = bytes,
        .sources = {source0, source1, source2},
    };
    builder->access_count += kind < OP_ACCESS_KINDS;
    return SLOT_FIRST_OP + builder->head.op_count++;
}

unsigned block_encode(const struct block_builder *builder, uint32_t id, enum block_ending ending,
                      uint64_t *out)
{
    struct block_head head = builder->head;
    struct block_op *ops = (struct block_op *)(out + 1 + stream_words_for(sizeof head));
    __builtin_memcpy(ops, builder->ops, head.op_count * sizeof *ops);

    struct block_write *writes = (struct block_write *)(ops + head.op_count);
    for (unsigned reg = 1; reg < SLOT_FIRST_OP; reg++)
        if (builder->current[reg] != reg)
            writes[head.write_count++] = (struct block_write){reg, builder->current[reg]};

    uint8_t *lengths = (uint8_t *)(writes + head.write_count);
    __builtin_memcpy(lengths, builder->lengths, head.instruction_count);

    head.ending = ending;
    __builtin_memcpy(out + 1, &head, sizeof head);
    unsigned words = stream_words_for(lengths + head.instruction_count - (uint8_t *)(out + 1));
    out[0] = stream_header(STREAM_BLOCK, id, words);
    return 1 + words;
}
