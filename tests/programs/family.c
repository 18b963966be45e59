/* Spins for 100 ms of CPU time in each of a thread, a forked child and the main thread. */
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void spin(int rounds)
{
    struct timespec used = {0};
    while (used.tv_nsec < 100000000) {
        for (volatile int i = 0; i < rounds; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

__attribute__((noinline)) static void *in_thread(void *unused)
{
    spin(200001);
    return unused;
}

__attribute__((noinline)) static void in_child(void)
{
    spin(200002);
}

int main(void)
{
    if (fork() == 0) {
        in_child();
        return 0;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    spin(200003);
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
