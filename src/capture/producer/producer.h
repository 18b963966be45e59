/* The emulator's end of the ring. It needs no libc, and serves Valgrind and QEMU alike.
 * If the model goes away, the program carries on and its stream is thrown away. */
#ifndef LINEFILL_CAPTURE_PRODUCER_H
#define LINEFILL_CAPTURE_PRODUCER_H

#include "stream/ring.h"
#include "stream/writer.h"

extern struct stream_writer producer_stream;

/* Takes over `socket`, and starts a new image's stream. */
void producer_open(int socket);

/* Hands over what has been written so far. */
void producer_flush(void);

/* Reports a mapping. For code from a file, waits until the model has read its symbols, and returns
 * its allocators in a static array that an address of 0 ends. */
const struct hook *producer_map(uint64_t start, uint64_t bytes, unsigned flags,
                                uint64_t file_offset, const char *path);

void producer_notice(enum notice notice, uint64_t value, const char *text);

void producer_before_fork(void);
void producer_after_fork(bool in_child);

/* The emulator's side provides these. A failed system call returns -errno. */
long emulator_syscall(long number, long a, long b, long c, long d, long e);
struct ring *emulator_map_ring(int memory);
void emulator_unmap_ring(struct ring *ring);

#endif
