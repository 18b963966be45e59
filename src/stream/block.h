/* A basic block: instructions that lie one after another and run together, and how their values
 * flow. Needs no libc.
 *
 * Each instruction becomes ops. An op names the slots that it waits for: a register as the block
 * found it, or an earlier op. When the block ends, registers take their new values all at once. */
#ifndef LINEFILL_STREAM_BLOCK_H
#define LINEFILL_STREAM_BLOCK_H

#include "stream/format.h"

enum {
    BLOCK_MAX_INSTRUCTIONS = 255,
    BLOCK_MAX_CODE = 32 * BLOCK_MAX_INSTRUCTIONS, /* bytes */
    BLOCK_MAX_OPS = 1024,
    BLOCK_MAX_ACCESS = 4096, /* bytes */
    OP_SOURCES = 3,
    SLOT_NONE = 0,       /* always ready: constants and unused sources */
    SLOT_FIRST_OP = 128, /* slots below it are registers, numbered as the producer likes */
    BLOCK_SLOTS = SLOT_FIRST_OP + BLOCK_MAX_OPS,
};

enum op_kind {
    /* These take an address in each run. */
    OP_LOAD,
    OP_STORE, /* the last source is the data; the others make the address */
    OP_FETCH, /* for traces, which list fetches as they list loads */
    OP_PREFETCH,
    OP_STREAMING_STORE, /* non-temporal */
    OP_FLUSH,           /* write back and invalidate */
    OP_CLEAN,           /* write back only */
    OP_INVALIDATE,      /* drop, even if dirty */
    OP_ACCESS_KINDS,
    /* These only take time. */
    OP_JOIN = OP_ACCESS_KINDS, /* none: it gathers more sources than one op can hold */
    OP_SIMPLE,                 /* one cycle */
    OP_VECTOR_SIMPLE,          /* the same in vector registers, where it may take longer */
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FP_ADD,
    OP_FP_MULTIPLY, /* with three sources it is fused, and the first is not a factor */
    OP_FP_DIVIDE,
    OP_ATOMIC, /* waits for older stores, and holds up younger accesses */
    OP_BRANCH, /* decides where the block goes */
    OP_KINDS,
};

/* A move, an integer add, a shift or the like. */
static inline bool op_is_simple(enum op_kind kind)
{
    return kind >= OP_JOIN && kind <= OP_VECTOR_SIMPLE;
}

struct block_op {
    uint8_t kind;
    uint8_t instruction; /* ops come in the order of their instructions */
    uint16_t bytes;      /* of an access */
    uint16_t sources[OP_SOURCES];
};

struct block_write {
    uint16_t reg;
    uint16_t slot;
};

enum block_ending {
    ENDS_PLAIN, /* falls through */
    ENDS_JUMP,
    ENDS_CONDITIONAL,
    ENDS_INDIRECT,
    ENDS_CALL,
    ENDS_INDIRECT_CALL,
    ENDS_RETURN,
};

static inline bool ending_is_predicted(enum block_ending ending)
{
    return ending == ENDS_CONDITIONAL || ending == ENDS_INDIRECT || ending == ENDS_INDIRECT_CALL;
}

enum {
    BLOCK_NOT_FETCHED = 1, /* its instructions cause no fetches */
    BLOCK_NOT_RETIRED = 2, /* nor are they counted: further rounds of a `rep`, a trace's data */
};

/* A STREAM_BLOCK's payload is this, its ops, its writes, and a byte for each instruction's length.
 */
struct block_head {
    uint64_t address;
    uint16_t op_count;
    uint16_t write_count;
    uint8_t instruction_count;
    uint8_t ending;
    uint16_t flags;
};

struct block_builder {
    struct block_head head;
    struct block_op ops[BLOCK_MAX_OPS];
    uint8_t lengths[BLOCK_MAX_INSTRUCTIONS];
    uint16_t current[SLOT_FIRST_OP]; /* the slot that holds each register's value now */
    unsigned access_count;
};

void block_begin(struct block_builder *builder, uint64_t address, unsigned flags);

/* The caller keeps within BLOCK_MAX_INSTRUCTIONS and BLOCK_MAX_OPS. */
void block_add_instruction(struct block_builder *builder, unsigned length);

/* Adds an op to the latest instruction, and returns the slot of its result. */
unsigned block_add_op(struct block_builder *builder, enum op_kind kind, unsigned bytes,
                      unsigned source0, unsigned source1, unsigned source2);

static inline unsigned block_read(const struct block_builder *builder, unsigned reg)
{
    return builder->current[reg];
}

/* `reg` is from 1 to SLOT_FIRST_OP - 1. */
static inline void block_write(struct block_builder *builder, unsigned reg, unsigned slot)
{
    builder->current[reg] = slot;
}

/* The words after the addresses in each run. */
static inline unsigned block_trailing_words(enum block_ending ending)
{
    return ending == ENDS_RETURN ? 2 : ending >= ENDS_CALL;
}

/* Writes the block so far as a whole STREAM_BLOCK message, and returns its length in words. `out`
 * has room for 1 + STREAM_MAX_PAYLOAD. */
unsigned block_encode(const struct block_builder *builder, uint32_t id, enum block_ending ending,
                      uint64_t *out);

#endif
