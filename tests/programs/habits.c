/* What real programs do to an emulator, one habit for each argument. `work` makes WORK loads. */
#define _GNU_SOURCE
#include <linefill.h>

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORK = 1000, MANY_THREADS = 600, NO_SUCH_CALL = 999 };

#define APART __attribute__((noinline))

static volatile int cells[WORK];
static char **arguments;

APART void work(void)
{
    for (int i = 0; i < WORK; i++)
        (void)cells[i];
}

static void forks(void)
{
    work();
    if (fork() == 0) {
        work();
        work();
        _exit(0);
    }
    wait(NULL);
}

static void execs(void)
{
    work();
    execl("/no/such/program", "none", (char *)NULL);
    execl(arguments[0], arguments[0], "works", (char *)NULL);
}

static void daemonises(void)
{
    work();
    if (fork() == 0) {
        /* Until the test closes stdin. */
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        getchar();
    }
}

static void closes_all(void)
{
    for (int fd = 3; fd < 2048; fd++)
        close(fd);
    execs();
}

static void crashes(void)
{
    work();
    *(volatile int *)(arguments[2]) = 1;
}

static void spins(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    for (;;)
        work();
}

static pthread_barrier_t all_started;

static void *worker(void *unused)
{
    pthread_barrier_wait(&all_started);
    work();
    return unused;
}

static void run_threads(int count)
{
    pthread_t threads[MANY_THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_barrier_init(&all_started, NULL, count);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], &small, worker, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void three_threads(void)
{
    run_threads(3);
}

static void many_threads(void)
{
    run_threads(MANY_THREADS);
}

static atomic_int turn;

static void *take_turns(void *parity)
{
    for (int next = parity != NULL; next < 100; next += 2) {
        while (turn != next)
            continue;
        turn++;
    }
    return NULL;
}

static void spin_waits(void)
{
    pthread_t other;
    pthread_create(&other, NULL, take_turns, &turn);
    take_turns(NULL);
    pthread_join(other, NULL);
    work();
}

static void deep_stack(void)
{
    volatile char frame[40 << 20];
    for (size_t at = sizeof frame; at > 0; at -= 4096)
        frame[at - 1] = 1;
    work();
}

static void rewrites_code(void)
{
    int file = memfd_create("code", 0);
    if (ftruncate(file, 4096) != 0)
        exit(1);
    char *writable = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, 0);
    int (*function)(void) = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
    for (char value = 1; value <= 3; value++) {
        memcpy(writable, (char[]){(char)0xb8, value, 0, 0, 0, (char)0xc3}, 6); /* return value */
        printf("%d", function());
    }
}

static void loads_in_turn(void)
{
    for (char **path = arguments + 2; *path; path += 2) {
        void *library = dlopen(path[0], RTLD_NOW);
        void (*function)(void) = dlsym(library, path[1]);
        printf("%p\n", (void *)function);
        function();
        dlclose(library);
    }
}

static void marks(void)
{
    work();
    LINEFILL_BEGIN();
    work();
    LINEFILL_BEGIN();
    work();
    LINEFILL_END();
    work();
    LINEFILL_END();
    work();
}

static jmp_buf escape;

APART void outer(int depth)
{
    work();
    if (depth == 0)
        longjmp(escape, 1);
    if (depth > 1)
        outer(depth - 1);
    work();
}

static void nests(void)
{
    work();
    outer(2);
    work();
    if (!setjmp(escape))
        outer(0);
    work();
}

APART void uses_avx512(void)
{
    __asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0"); /* vpxord %zmm0, %zmm0, %zmm0 */
}

APART void uses_clwb(void)
{
    __asm__ volatile("clwb %0" : : "m"(cells));
}

static void reserves(void)
{
    (void)mmap(NULL, (size_t)1 << 42, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
               0);
}

static void calls_the_unknown(void)
{
    syscall(NO_SUCH_CALL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*function)(void);
    } habits[] = {
        {"works", work},
        {"forks", forks},
        {"execs", execs},
        {"daemonises", daemonises},
        {"closes-all", closes_all},
        {"crashes", crashes},
        {"spins", spins},
        {"three-threads", three_threads},
        {"many-threads", many_threads},
        {"spin-waits", spin_waits},
        {"deep-stack", deep_stack},
        {"rewrites-code", rewrites_code},
        {"loads-in-turn", loads_in_turn},
        {"marks", marks},
        {"nests", nests},
        {"avx512", uses_avx512},
        {"clwb", uses_clwb},
        {"reserves", reserves},
        {"calls-the-unknown", calls_the_unknown},
    };
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof habits / sizeof *habits; i++) {
        if (strcmp(argv[1], habits[i].name) == 0) {
            habits[i].function();
            return 0;
        }
    }
    return 2;
}
