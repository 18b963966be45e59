/* Everything that the tool takes from Valgrind's core beyond its public headers. */
#ifndef LINEFILL_VALGRIND_PRIVATE_H
#define LINEFILL_VALGRIND_PRIVATE_H

#include "guest.h"

/* Exits with a message if this Valgrind's insides are not as assumed here. */
void private_self_test(void);

/* Moves `fd` to the numbers that the program cannot use or close. An exec keeps it. */
Int private_reserve_fd(Int fd);

/* Valgrind refuses to exec a setuid program that it would have to trace. If `path` is one, lets
 * it run natively, without `fd`, and returns True. */
Bool private_release_privileged(const HChar *path, Int fd);

/* From now on, code from files is checked for changes too. Forgets the range's translations. */
void private_check_all_code(Addr start, SizeT bytes);

#endif
