/* Runs a function in a thread of its own, on any CPU but the caller's.
 *
 * A thread that is woken tends to be put on its waker's CPU when the others are busy, and the two
 * then take turns. So each call starts a new one, which is told where it may run. */
#ifndef LINEFILL_MODEL_SPARE_CPU_H
#define LINEFILL_MODEL_SPARE_CPU_H

#include <pthread.h>
#include <stdbool.h>

/* All zeros is an idle one. */
struct spare_cpu {
    pthread_t thread;
    bool is_running;
};

/* Whether this process may use more than one. */
bool spare_cpu_exists(void);

/* It must be idle. If no thread can be started, the function runs before this returns. */
void spare_cpu_start(struct spare_cpu *spare, void *(*function)(void *), void *argument);

/* Waits until it is idle. */
void spare_cpu_join(struct spare_cpu *spare);

#endif
