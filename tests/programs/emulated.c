/* Small jobs whose counts are known, for each CPU that `run` can emulate. The argument names one.
 */
#include <linefill.h>

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum { LINES = 20000, LINE_WORDS = 16, THREADS = 3, ROUNDS = 2000, AHEAD = 16 };

static _Alignas(64) volatile int lines[LINES + AHEAD][LINE_WORDS];
static jmp_buf way_out;

/* One load from each line. */
APART static void sweep(void)
{
    for (int i = 0; i < LINES; i++)
        (void)lines[i][0];
}

APART static void other_sweep(void)
{
    for (int i = 0; i < LINES; i++)
        (void)lines[i][1];
}

APART static void prefetching_sweep(void)
{
    for (int i = 0; i < LINES; i++) {
        __builtin_prefetch((const void *)lines[i + AHEAD]);
        (void)lines[i][0];
    }
}

/* Arm code makes the early return a conditional one. */
APART static int outer(int skip)
{
    if (skip)
        return skip;
    sweep();
    return lines[0][0];
}

APART static void jump_out(void)
{
    sweep();
    longjmp(way_out, 1);
}

APART static void catcher(void)
{
    if (!setjmp(way_out))
        jump_out();
}

static void on_signal(int number)
{
    (void)number;
}

static void calls(void)
{
    signal(SIGUSR1, on_signal);
    other_sweep();
    outer(1);
    other_sweep();
    outer(0);
    raise(SIGUSR1);
    other_sweep();
    catcher();
    other_sweep();
}

/* Unwritten lines would all be the zero page, and hit without a prefetch. */
static void prefetch(void)
{
    memset((void *)lines, 1, sizeof lines);
    prefetching_sweep();
}

static void markers(void)
{
    memset((void *)lines, 1, sizeof lines);
    LINEFILL_UNCACHED(lines, sizeof lines);
    LINEFILL_BEGIN();
    sweep();
    LINEFILL_END();
    other_sweep();
}

APART static void *work(void *unused)
{
    sweep();
    for (int i = 0; i < ROUNDS; i++)
        __atomic_fetch_add(&lines[0][0], 1, __ATOMIC_RELAXED);
    return unused;
}

/* The fork comes while the threads run. */
static void family(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    if (fork() == 0) {
        other_sweep();
        _exit(0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
    exit(lines[0][0] != THREADS * ROUNDS);
}

static void become_false(void)
{
    sweep();
    execl("/bin/false", "false", NULL);
}

static void crash(void)
{
    sweep();
    abort();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {{"sweep", sweep},   {"prefetch", prefetch}, {"calls", calls}, {"markers", markers},
                {"family", family}, {"exec", become_false}, {"crash", crash}};
    for (size_t i = 0; argc > 1 && i < sizeof jobs / sizeof *jobs; i++)
        if (strcmp(argv[1], jobs[i].name) == 0)
            jobs[i].run();
    return argc > 1 ? 0 : 2;
}
