/* What each of VEX's operations costs the real CPU. */
#ifndef LINEFILL_VALGRIND_COST_H
#define LINEFILL_VALGRIND_COST_H

#include "guest.h"
#include "stream/block.h"

/* OP_JOIN for those that only change a value's type. */
enum op_kind cost_of(IROp op);

#endif
