/* The system calls that matter to the model, and those that Valgrind cannot serve. */
#ifndef LINEFILL_VALGRIND_SYSCALLS_H
#define LINEFILL_VALGRIND_SYSCALLS_H

#include "guest.h"

void syscalls_track(void);

/* The model's socket, which a program that is not traced must not inherit. */
extern Int syscalls_socket;

#endif
