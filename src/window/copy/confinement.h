/* Starts a process that can do no more than compute in its own memory.
 *
 * It is a child of linefill that is emptied before its first instruction. It has no capabilities,
 * and one descriptor, of the snapshot. seccomp lets it map that privately, and halts it at any
 * other call. It dies with the thread that started it. */
#ifndef LINEFILL_WINDOW_COPY_CONFINEMENT_H
#define LINEFILL_WINDOW_COPY_CONFINEMENT_H

#include "base/shared_memory.h"
#include "window/isa/stub.h"
#include "window/tracee/tracee.h"

#include <sys/mman.h>

enum { SNAPSHOT_MAP_FLAGS = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE }; /* or with MAP_POPULATE */

struct confinement {
    const struct shared_memory *stub;
    uint64_t stub_address; /* the arena follows it */
    int snapshot_file;
    int arena_file;  /* or -1 */
    int64_t tick_us; /* between the SIGALRMs that halt it */
};

/* Returns its pid, halted, or 0 with errno. `registers` gets some that are fit to run the stub. */
pid_t confined_start(const struct confinement *confinement, struct registers *registers);

/* Resumes it, and returns the signal at which it next halts; 0 if it has gone. */
int confined_run(pid_t pid, struct registers *registers);

/* The same for the stub's calls alone, which end in a trap. No tick halts those: on a busy machine
 * each halt is a wait for a CPU, in which the next tick comes. */
int confined_run_calls(pid_t pid, struct registers *registers);

void confined_end(pid_t pid);

#endif
