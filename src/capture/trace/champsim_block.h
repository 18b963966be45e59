/* From a ChampSim trace's instructions to a block, with the flow of values between them. */
#ifndef LINEFILL_CAPTURE_TRACE_CHAMPSIM_BLOCK_H
#define LINEFILL_CAPTURE_TRACE_CHAMPSIM_BLOCK_H

#include "stream/writer.h"

enum { CHAMPSIM_DESTINATIONS = 2, CHAMPSIM_SOURCES = 4, CHAMPSIM_LONGEST_INSTRUCTION = 15 };

/* What is the same each time that an instruction runs. It has no padding. */
struct champsim_instruction {
    uint64_t address;
    uint8_t destinations[CHAMPSIM_DESTINATIONS]; /* registers; 0 for none */
    uint8_t sources[CHAMPSIM_SOURCES];
    uint8_t loads;
    uint8_t stores;
    uint64_t ending; /* an enum block_ending */
};

/* All zeros is an empty one. */
struct champsim_registers {
    uint8_t slots[UINT8_MAX + 1];
    unsigned count;
};

/* The kind of a branch, told from the registers that it uses. */
enum block_ending champsim_ending(const struct champsim_instruction *instruction, bool is_branch);

/* `next` is the address that ran after them. A run has each instruction's loads, then its stores.
 * Returns the block's id. */
uint32_t champsim_put_block(struct stream_writer *writer, struct champsim_registers *registers,
                            const struct champsim_instruction *instructions, unsigned count,
                            uint64_t next);

static inline bool champsim_follows(uint64_t address, uint64_t next)
{
    return next > address && next - address <= CHAMPSIM_LONGEST_INSTRUCTION;
}

#endif
