/* Turns a superblock's IR into a block's ops: which value waits for which, and for how long.
 *
 * VEX spells one instruction as many small steps. They are gathered, and become an op only where a
 * value leaves its instruction. Arithmetic that merely forms an address is free. */
#ifndef LINEFILL_VALGRIND_DATAFLOW_H
#define LINEFILL_VALGRIND_DATAFLOW_H

#include "guest.h"
#include "stream/block.h"

struct value;

struct dataflow {
    struct block_builder block;
    struct value *values; /* by temporary */
    UInt first_op;        /* of the current instruction */
    UInt written;         /* the register that it last wrote */
    UInt last_access;     /* its slot */
    IRTemp next_base;     /* and where that access ended */
    HWord next_offset;
};

void dataflow_begin(struct dataflow *flow, const IRSB *in, Addr address);
void dataflow_instruction(struct dataflow *flow, UInt length);

/* `temporary = expression`, for anything but a load. */
void dataflow_compute(struct dataflow *flow, IRTemp temporary, IRExpr *expression);

/* A write to the guest state. `offset` is -1 for the x87 stack. */
void dataflow_put(struct dataflow *flow, Int offset, IRExpr *data);

/* `result` and `data` may be IRTemp_INVALID and NULL. False if the access merely lengthens the
 * instruction's previous one, and so needs no address of its own. */
Bool dataflow_access(struct dataflow *flow, enum op_kind kind, IRExpr *address, UInt bytes,
                     IRExpr *data, IRTemp result);

/* Whether the current instruction has made an op of this kind. */
Bool dataflow_has(const struct dataflow *flow, enum op_kind kind);

/* An op of `kind` that waits for `input`, which may be NULL. */
void dataflow_wait(struct dataflow *flow, enum op_kind kind, IRExpr *input);

#endif
