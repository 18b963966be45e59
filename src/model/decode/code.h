/* What is fixed about the program's code: its mappings, instructions and blocks, kept in the shapes
 * that the passes want.
 *
 * A site is one instruction of one mapping, however many blocks hold it. A library loaded where
 * another was gets sites of its own. A block fetches each line that it touches, once, before its
 * other accesses. */
#ifndef LINEFILL_MODEL_DECODE_CODE_H
#define LINEFILL_MODEL_DECODE_CODE_H

#include "base/containers/int_map.h"
#include "model/common/ticks.h"
#include "stream/block.h"

#include "base/hints.h"

#include <glib.h>

/* An access is one word: its address, its size less one, and its enum op_kind. */
enum { ACCESS_SIZE_SHIFT = 48, ACCESS_KIND_SHIFT = 60 };

static inline uint64_t access_shape(unsigned kind, unsigned bytes)
{
    return (uint64_t)kind << ACCESS_KIND_SHIFT | (uint64_t)(bytes - 1) << ACCESS_SIZE_SHIFT;
}

static inline uint64_t access_address(uint64_t access)
{
    return access & STREAM_ADDRESS_MASK;
}

static inline unsigned access_bytes(uint64_t access)
{
    return (access >> ACCESS_SIZE_SHIFT) % BLOCK_MAX_ACCESS + 1;
}

static inline uint64_t access_last_byte(uint64_t access)
{
    return access_address(access) + access_bytes(access) - 1;
}

static inline enum op_kind access_kind(uint64_t access)
{
    return (enum op_kind)(access >> ACCESS_KIND_SHIFT);
}

/* The cause that an access of this kind has at the first level; CAUSE_COUNT if it is none there. */
static inline enum cause access_cause(enum op_kind kind)
{
    static const enum cause causes[OP_ACCESS_KINDS] = {
        [OP_LOAD] = CAUSE_LOAD,
        [OP_STORE] = CAUSE_STORE,
        [OP_FETCH] = CAUSE_FETCH,
        [OP_PREFETCH] = CAUSE_PREFETCH,
        [OP_STREAMING_STORE] = CAUSE_STORE,
        [OP_FLUSH] = CAUSE_COUNT,
        [OP_CLEAN] = CAUSE_COUNT,
        [OP_INVALIDATE] = CAUSE_COUNT,
    };
    return causes[kind];
}

/* Unpacking copies accesses this many at a time, so arrays of them have as many to spare. */
enum { ACCESS_GROUP = 8 };

/* What happens at a block besides its accesses. */
enum { WATCH_ENTRY = 1, WATCH_CALL = 2, WATCH_RETURN = 4 };

/* What a run of a block holds. */
struct run_layout {
    uint32_t first_access; /* in `shapes` and `access_sites` */
    uint16_t fetches;
    uint16_t addresses;
    uint16_t words;       /* in each run */
    uint8_t instructions; /* that retire */
    uint8_t watch;
};

enum { ONE_BLOCK = 1 << 20 };

/* Above whatever a damaged header's low half could hold. */
#define PLAN_IS_LONG (UINT64_C(1) << 32)
#define PLAN_IS_ODD (UINT64_C(1) << 33)

/* The layout again, in the form that takes unpacking the fewest instructions. */
struct unpack_plan {
    /* The low half of a run's header, with PLAN_IS_LONG if it has over ACCESS_GROUP accesses, and
     * PLAN_IS_ODD unless it has one fetch or two. */
    uint64_t header;
    uint32_t progress; /* ONE_BLOCK, and its instructions */
    uint32_t first_access;
    uint32_t accesses;
    uint8_t transfers; /* 1 for a call or a return */
    uint8_t watch;
    int16_t back; /* words from its header to its first access's lane: 0, or -1 with two fetches */
    _Alignas(8) const uint64_t *shapes;
};

/* An op, or an instruction that has none, as the core times it. Uop n fills slot
 * SLOT_FIRST_OP + n. */
struct uop {
    uint16_t sources[OP_SOURCES];
    uint8_t kind;
    uint8_t
        is_first; /* 1 if it takes an entry of the reorder buffer: its instruction's first uop */
    uint32_t site;
    uint16_t dispatch; /* ticks of the front end */
    uint16_t latency;  /* ticks of arithmetic. For an access, those that a what-if takes off */
};

enum { MAX_UOPS = BLOCK_MAX_OPS + BLOCK_MAX_INSTRUCTIONS };

struct block {
    uint64_t address;
    uint32_t bytes;
    uint32_t shortest; /* ticks that the execution ports take over it */
    uint32_t dividing; /* and that the dividers do */
    uint32_t first_uop;
    uint32_t first_write;
    uint16_t uop_count;
    uint16_t write_count;
    uint8_t ending;
    uint8_t atomics;
};

struct site {
    uint64_t address;
    uint32_t mapping;
};

struct code_mapping {
    struct stream_range range;
    uint64_t file_offset;
    char *path;
};

struct code {
    const struct machine *machine;
    GArray *layouts, *plans, *blocks; /* by block id */
    GArray *shapes;       /* uint64_t: a fetch whole, any other access without its address */
    GArray *access_sites; /* uint32_t */
    GArray *uops, *writes;
    GArray *sites;
    GArray *mappings; /* by id; 0 is code with no file */
    GArray *live;     /* the parts of them that are mapped now */
    struct int_map site_ids;
    struct int_map entries; /* of the functions being watched */
};

#define CODE_AT(code, array, type, index) (&g_array_index((code)->array, type, index))

static inline const struct run_layout *code_layout(const struct code *code, uint32_t id)
{
    return CODE_AT(code, layouts, struct run_layout, id);
}

static inline const struct block *code_block(const struct code *code, uint32_t id)
{
    return CODE_AT(code, blocks, struct block, id);
}

static inline const struct uop *code_uops(const struct code *code, const struct block *block)
{
    return CODE_AT(code, uops, struct uop, block->first_uop);
}

static inline const struct block_write *code_writes(const struct code *code,
                                                    const struct block *block)
{
    return CODE_AT(code, writes, struct block_write, block->first_write);
}

/* The site of its last instruction. */
static inline uint32_t code_last_site(const struct code *code, const struct block *block)
{
    return code_uops(code, block)[block->uop_count - 1].site;
}

static inline uint32_t code_access_site(const struct code *code, uint32_t access_id)
{
    return *CODE_AT(code, access_sites, uint32_t, access_id);
}

/* Site 0 has address 0, and takes what no instruction caused. */
void code_init(struct code *code, const struct machine *machine);
void code_destroy(struct code *code);

void code_map(struct code *code, struct stream_range range, uint64_t file_offset, const char *path);
void code_unmap(struct code *code, struct stream_range range);

/* Gives the range back to the mapping that once held this part of the file there, if any did. */
void code_map_copy(struct code *code, struct stream_range range, uint64_t file_offset,
                   const char *path);

/* Adds the site if it is new. */
uint32_t code_site_at(struct code *code, uint64_t address);

/* Reads a STREAM_BLOCK's payload. False if it is malformed. */
bool code_add_block(struct code *code, uint32_t id, const uint64_t *payload, unsigned words);

#endif
