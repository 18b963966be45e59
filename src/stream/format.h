/* The stream: what a program did, as 64-bit words. It never leaves the computer, so it has no
 * version. This header needs no libc, since the Valgrind tool has none.
 *
 * A message is a header word and its payload. What is fixed about a piece of code is sent once, as
 * a STREAM_BLOCK. Each time it runs there is a STREAM_RUN, with one word for each address. */
#ifndef LINEFILL_STREAM_FORMAT_H
#define LINEFILL_STREAM_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum stream_type {
    /* Argument: the block's id. Payload: an address for each op that accesses memory.
     * After a call, the callee's first stack pointer follows; after a return, that
     * same pointer and the value returned. */
    STREAM_RUN,
    /* Argument: an enum allocator. Payload: the stack pointer and the first three arguments, on
     * entry to such a function. */
    STREAM_ALLOCATOR,
    STREAM_BLOCK,        /* argument: its id, counting from 0; see stream/block.h */
    STREAM_START,        /* struct stream_start: an image begins, in thread 1 */
    STREAM_END,          /* if this comes last, nothing was lost */
    STREAM_FORKED,       /* argument: its pid. A child carries on from here, in its own stream */
    STREAM_THREAD,       /* argument: the thread that runs from here on; numbers are not reused */
    STREAM_THREAD_STACK, /* argument: a thread. struct stream_range */
    STREAM_THREAD_END,   /* argument: a thread */
    STREAM_MAP,          /* argument: MAPPED_ flags. struct stream_map */
    STREAM_MEMORY,       /* argument: an enum memory_change. struct stream_range */
    STREAM_REGION,       /* argument: 1 at LINEFILL_BEGIN, 0 at LINEFILL_END */
    STREAM_NOTICE,       /* argument: an enum notice. struct stream_notice */
    STREAM_FLUSH_ALL,    /* argument: OP_CLEAN or OP_INVALIDATE, for every line of every cache */
    STREAM_SIGNAL, /* the handler's first stack pointer, and the address that was interrupted */
    STREAM_THREAD_NAME, /* argument: a thread. Its name, as text */
};

enum { STREAM_MAX_PAYLOAD = 2047 }; /* words */

/* Addresses have 48 bits. This one stands for an access whose guard was false. */
#define STREAM_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#define STREAM_NO_ACCESS STREAM_ADDRESS_MASK

static inline uint64_t stream_header(enum stream_type type, uint32_t argument, unsigned words)
{
    return (uint64_t)argument << 32 | (uint32_t)type << 16 | words;
}

static inline unsigned stream_words(uint64_t header)
{
    return (uint16_t)header;
}

static inline enum stream_type stream_type(uint64_t header)
{
    return (enum stream_type)(uint16_t)(header >> 16);
}

static inline uint32_t stream_argument(uint64_t header)
{
    return header >> 32;
}

static inline unsigned stream_words_for(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* Payloads hold only 64-bit fields and text, so that 32-bit producers lay them out alike. */
struct stream_start {
    uint64_t pid;
    uint64_t parent_pid;
    char command[];
};

struct stream_range {
    uint64_t start;
    uint64_t bytes;
};

enum {
    MAPPED_CODE = 1,
    MAPPED_ZEROED = 2, /* private and anonymous: reads see the zero page until it is written */
    MAPPED_COPY = 4,   /* nothing new is mapped: the range holds the text that the file had there */
};

struct stream_map {
    struct stream_range range;
    uint64_t file_offset;
    char path[]; /* empty if there is no file */
};

enum memory_change {
    MEMORY_UNMAPPED,
    MEMORY_KERNEL_WROTE,
    MEMORY_DISCARDED, /* MADV_DONTNEED */
    MEMORY_HUGE,      /* MADV_HUGEPAGE */
    MEMORY_NOT_HUGE,
    MEMORY_CACHED, /* these three come from linefill.h */
    MEMORY_L1_ONLY,
    MEMORY_UNCACHED,
};

/* How a function's arguments and result describe a heap block. */
enum allocator {
    ALLOCATOR_MALLOC,         /* (size) */
    ALLOCATOR_CALLOC,         /* (count, size) */
    ALLOCATOR_REALLOC,        /* (old, size) */
    ALLOCATOR_MEMALIGN,       /* (alignment, size) */
    ALLOCATOR_POSIX_MEMALIGN, /* (&result, alignment, size) */
    ALLOCATOR_MMAP,           /* (address, size) */
    ALLOCATOR_FREE,           /* (block) */
};

/* Something that the user should be told. The launcher finds the words. */
enum notice {
    NOTICE_UNKNOWN_INSTRUCTION, /* value: its address. Text: its bytes, in hex */
    NOTICE_UNKNOWN_SYSCALL,     /* value: its number */
    NOTICE_MAPPING_REFUSED,     /* value: its size */
    NOTICE_EXEC_REFUSED,        /* text: the path */
    NOTICE_EXEC_UNSEEN,         /* likewise */
    NOTICE_IO_URING,
    NOTICE_REWRITABLE_CODE,
};

struct stream_notice {
    uint64_t value;
    char text[];
};

#endif
