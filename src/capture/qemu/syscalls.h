/* Follows the system calls that change the program's memory, or that may be its last. */
#ifndef LINEFILL_QEMU_SYSCALLS_H
#define LINEFILL_QEMU_SYSCALLS_H

#include <stdint.h>

void syscalls_start(uint64_t plugin);

#endif
