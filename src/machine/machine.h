/* A machine as the model sees it: plain values, checked, with every default filled in.
 * docs/machines.md describes the file that it is read from. */
#ifndef LINEFILL_MACHINE_MACHINE_H
#define LINEFILL_MACHINE_MACHINE_H

#include "ledger/metric.h"

#include <stdbool.h>
#include <stdint.h>

/* Limits that a checked machine keeps, and that the model relies on. */
enum {
    MACHINE_MIN_LINE = 1, /* bytes; a line is a power of two no longer than a page */
    MACHINE_PAGE = 4096,  /* the smallest; a machine's own is paging.page */
    MACHINE_MAX_PAGE = 65536,
    MACHINE_HUGE_PAGE = 2 << 20,
    MACHINE_MAX_LINES = 1 << 25, /* in one level; also bounds ways and TLB entries */
    MACHINE_MAX_WIDTH = 16,
    MACHINE_MAX_WINDOW = 2048,         /* also bounds the scheduler and the load and store queues */
    MACHINE_MAX_BUFFERS = 128,         /* also bounds the walkers, their cache and prefetchers */
    MACHINE_MAX_LATENCY = 1000000,     /* cycles */
    MACHINE_MAX_LIFETIME = 2000000000, /* cycles or ns */
    MACHINE_MAX_WRONG_PATH = 64,
    MACHINE_MAX_RANKS = 256,
    MACHINE_MAX_VECTOR = 256, /* bytes */
};

/* A time that follows the clock, or one that does not. One of the two is 0. */
struct duration {
    double cycles;
    double ns;
};

/* Likewise a rate. Both are 0 for no limit. */
struct bandwidth {
    double bytes_per_cycle;
    double bytes_per_second;
};

enum machine_isa { MACHINE_ISA_ANY, MACHINE_ISA_X86, MACHINE_ISA_ARM };
enum replacement { REPLACE_LRU, REPLACE_FIFO, REPLACE_PLRU, REPLACE_RANDOM };
enum prefetcher { PREFETCH_NONE, PREFETCH_NEXT_LINE, PREFETCH_STRIDE, PREFETCH_STREAM };
enum inclusion { INCLUSION_NONE, INCLUSION_INCLUSIVE, INCLUSION_EXCLUSIVE };

struct machine_level {
    uint64_t size; /* a multiple of ways * line; 0 if the level does not exist */
    uint32_t ways;
    uint32_t line;
    struct duration latency;    /* load-to-use, from the core */
    struct bandwidth bandwidth; /* between this level and the one above */
    uint32_t buffers;           /* its misses in flight; 0 below the first level for no limit */
    enum replacement replacement;
    bool write_through;
    bool allocate;
    enum inclusion inclusion; /* an exclusive level has the line size of those above it */
    bool shared;              /* by all cores; then so is every level below. Never a first level */
    struct duration
        lifetime; /* of an unused line, in a cache shared with other VMs; 0 for no limit */
    enum prefetcher prefetch;
    uint32_t prefetch_distance; /* how far ahead it runs, in lines or strides */
    uint32_t prefetch_streams;  /* how many streams or instructions it follows */
    bool prefetch_crosses_pages;
    bool prefetch_fills_gaps; /* a stream fetches the lines that a stride skips */
};

/* What becomes of loads after a mispredicted branch, under --exact. */
enum speculation {
    SPECULATION_OFF,
    SPECULATION_CANCEL, /* they look in the first level, and their misses are dropped */
    SPECULATION_FILL,
};

/* Latencies are in cycles. */
struct machine_core {
    double clock_hz;
    bool in_order;
    bool blocking;       /* a miss stops the core at once, not at the first use of its data */
    bool ordered_loads;  /* a load waits until every older store has its address */
    uint32_t store_wait; /* runs for which a load waits so, once it has overtaken its store */
    uint32_t width;      /* instructions a cycle */
    uint32_t window;     /* instructions in flight */
    uint32_t scheduler;  /* of those, how many may be waiting for their inputs */
    uint32_t load_queue;
    uint32_t store_queue;
    uint32_t loads_per_cycle;
    uint32_t stores_per_cycle;
    /* Execution ports: how many such ops may start in a cycle. 0 for no limit. */
    uint32_t alu_ports, multiply_ports, fp_add_ports, fp_multiply_ports, vector_load_ports;
    uint32_t vector; /* bytes in the widest vector register */
    double mispredict;
    double forward;      /* from a store to a load of the same bytes */
    double forward_fail; /* from a store's retirement to a load that it holds only a part of */
    /* From one such access to the next: a load across two lines; and a store to a line that the
     * last store did not write, to two such lines, and across two pages. */
    double split_load, line_store, split_store, page_split_store;
    /* From one line of code that misses the first level to the next, if it comes from the second,
     * and from further. 0 for no limit but the levels' bandwidth. */
    double near_fetch, far_fetch;
    double call; /* what the front end takes over a call and its return */
    double multiply;
    double divide;
    double divide_interval, fp_divide_interval; /* between independent ones; 0 if unknown */
    double vector_add;                          /* of integers; also shifts, shuffles and logic */
    double fp_add;
    double fp_multiply;
    double fp_divide;
    double atomic;
    /* Cycles for which one set of the first data level is busy with a fill, and longer if the
     * victim is dirty. */
    double set_fill, set_writeback;
    struct duration transfer; /* load-to-use of a line that another core has written */
    enum speculation speculation;
    uint32_t wrong_path_loads; /* at most, for each mispredicted branch */
};

struct machine_tlb {
    uint32_t entries; /* a multiple of ways; 0 if it does not exist */
    uint32_t ways;
    double latency; /* cycles that a hit in the second level adds */
};

enum huge_pages { HUGE_NEVER, HUGE_MADVISE, HUGE_ALWAYS };

/* In force only with a dtlb. Without one, addresses are taken as physical. */
struct machine_paging {
    uint32_t page;         /* bytes, a power of two */
    struct duration walk;  /* a walk's own cost, besides reading page tables through the caches */
    uint32_t walkers;      /* walks in flight */
    double interval;       /* cycles from one walk's start to the next, at least; 0 for no limit */
    uint32_t tables;       /* last-level page tables whose place the walkers remember */
    struct duration find;  /* what it takes to find any other, through the levels above it */
    struct duration fault; /* in the kernel, at the first write to a page; 0 if unknown */
    enum huge_pages huge_pages;
    bool nested;     /* a guest: walks read the host's tables too */
    bool huge_reach; /* one TLB entry covers a huge page; not so where the host's pages are small */
    uint32_t seed;   /* of the mapping from pages to frames */
};

struct machine_memory {
    struct duration latency;          /* unloaded, refresh included */
    struct bandwidth bandwidth;       /* before refresh and background take their shares */
    struct bandwidth background;      /* other cores and DMA; less than the bandwidth */
    struct bandwidth total_bandwidth; /* of `cores` cores together, less refresh's share */
    uint32_t cores;
    double refresh; /* the share of time spent refreshing, under 0.5 */
    bool duplex;    /* write-backs have a path of their own, and take nothing from reads */
    uint32_t ranks; /* parts that refresh by turns */
};

/* Exactly one of l1d and l1 exists; l1i only beside l1d. l2 and l3 may each be missing. */
struct machine {
    char name[64];         /* "host", a preset's name, or a file's */
    char description[256]; /* "AMD Zen 3, probed" */
    char events[32];       /* the name of this CPU's event table; empty if it has none */
    enum machine_isa isa;  /* of the real CPU; the model runs any code */
    struct machine_core core;
    struct machine_level levels[LEVEL_COUNT];
    struct machine_tlb dtlb;
    struct machine_tlb stlb; /* only beside a dtlb */
    struct machine_paging paging;
    struct machine_memory memory;
};

static inline double machine_cycles(const struct machine *machine, struct duration duration)
{
    return duration.cycles + duration.ns * 1e-9 * machine->core.clock_hz;
}

static inline double machine_bytes_per_cycle(const struct machine *machine, struct bandwidth rate)
{
    return rate.bytes_per_cycle + rate.bytes_per_second / machine->core.clock_hz;
}

#endif
