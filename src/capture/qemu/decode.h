/* Finds what instructions do. Capstone supplies their names and operands. Which operands are read
 * and which written is decided here, since Capstone 4 gets that wrong for many. */
#ifndef LINEFILL_QEMU_DECODE_H
#define LINEFILL_QEMU_DECODE_H

#include "effect.h"

#include <capstone.h>

enum instruction_set { SET_ARM, SET_THUMB, SET_A64, SET_COUNT };

bool decode_start(void);

/* Fills in `count` effects, whose lengths are given. An instruction that Capstone does not know
 * does nothing; returns how many of those there were. One thread at a time. */
unsigned decode(enum instruction_set set, const uint8_t *code, struct effect *effects,
                unsigned count);

/* For the decoders of each set. */

/* Whether `name` is in a list with spaces between. A * ends a name that stands for all that begin
 * so. */
bool is_among(const char *name, const char *list);

/* The first `outputs` registers of an instruction are written, and the rest read. */
void decode_operand(struct effect *effect, unsigned slot, unsigned position, unsigned outputs);
void decode_reads_outputs(struct effect *effect);

void aarch32_decode(const cs_insn *instruction, const char *name, struct effect *effect);
void aarch64_decode(const cs_insn *instruction, const char *name, struct effect *effect);

/* The atomics of Armv8.1 and the loads of Armv8.3, which Capstone 4 lacks. False for the rest. */
bool aarch64_decode_atomic(uint32_t word, struct effect *effect);

#endif
