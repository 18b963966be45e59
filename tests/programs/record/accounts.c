/* Programs whose instructions or time are known: accounts MODE.
 *   forwarding  a loop of 4 instructions that waits for a store, and prints how many it ran
 *   counted     the same, with its counter in memory
 *   faulting    fills new memory, and prints the same
 *   reading     reads a byte at a time, and prints the same
 *   copying     the same, and writes each byte
 *   join        a divide on one of two paths, just before they join
 *   children    many children, each too short for a sample
 *   settings    prints the signals that it has blocked and ignored, and its limit of files */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TURNS = 200000000, CHILDREN = 1000 };

static long cells[2];

__attribute__((noinline)) static void forwarding(void)
{
    long left = TURNS, value = 0;
    __asm__ volatile("1: movb %b1, (%2); movq (%2), %1; decq %0; jnz 1b"
                     : "+r"(left), "+q"(value)
                     : "r"(cells)
                     : "memory");
    printf("%ld\n", 4L * TURNS);
}

__attribute__((noinline)) static void counted(void)
{
    static long left = TURNS;
    long value = 0;
    __asm__ volatile("1: movb %b1, (%2); movq (%2), %1; decq %0; jnz 1b"
                     : "+m"(left), "+q"(value)
                     : "r"(cells)
                     : "memory");
    printf("%ld\n", 4L * TURNS);
}

__attribute__((noinline)) static void faulting(void)
{
    enum { BYTES = 64 << 20, ROUNDS = 60 };
    for (int round = 0; round < ROUNDS; round++) {
        char *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(pages, BYTES, MADV_NOHUGEPAGE);
        long left = BYTES;
        __asm__ volatile("1: movq %0, -8(%1,%0); subq $8, %0; jnz 1b"
                         : "+r"(left)
                         : "r"(pages)
                         : "memory");
        munmap(pages, BYTES);
    }
    printf("%ld\n", 3L * ROUNDS * (BYTES / 8));
}

__attribute__((noinline)) static void reading(void)
{
    enum { READS = 3000000, SPINS = 100 };
    long left = READS;
    __asm__ volatile(
        "1: movl %4, %%eax; syscall; movl %5, %%ecx; 2: decl %%ecx; jnz 2b; decq %0; jnz 1b"
        : "+b"(left)
        : "D"(open("/dev/zero", O_RDONLY)), "S"(cells), "d"(1L), "i"(SYS_read), "i"(SPINS)
        : "rax", "rcx", "r11", "memory");
    printf("%ld\n", (5L + 2 * SPINS) * READS);
}

__attribute__((noinline)) static void copying(void)
{
    enum { BYTES = 1500000, SPINS = 200 };
    long left = BYTES;
    __asm__ volatile("1: movl %4, %%eax; syscall; movl %5, %%eax; syscall;"
                     "movl %6, %%ecx; 2: decl %%ecx; jnz 2b; decq %0; jnz 1b"
                     : "+b"(left)
                     : "D"(open("/dev/zero", O_RDWR)), "S"(cells), "d"(1L), "i"(SYS_read),
                       "i"(SYS_write), "i"(SPINS)
                     : "rax", "rcx", "r11", "memory");
    printf("%ld\n", (7L + 2 * SPINS) * BYTES);
}

__attribute__((noinline)) static void join(void)
{
    long left = TURNS;
    double value = 1.5;
    __asm__ volatile("1: testb $1, %b0; jz 2f; divsd %3, %1; divsd %3, %1;"
                     "2: movq (%2), %%rax; decq %0; jnz 1b"
                     : "+q"(left), "+x"(value)
                     : "r"(cells), "x"(1.0000000001)
                     : "rax");
}

static void children(void)
{
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            for (volatile int spins = 0; spins < 200000; spins++)
                continue;
            _exit(0);
        }
        wait(NULL);
    }
}

static void settings(void)
{
    sigset_t blocked;
    struct rlimit files;
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    getrlimit(RLIMIT_NOFILE, &files);
    printf("%d %d %lu\n", sigismember(&blocked, SIGCHLD), signal(SIGHUP, SIG_DFL) == SIG_IGN,
           (unsigned long)files.rlim_cur);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    (!strcmp(mode, "forwarding") ? forwarding
     : !strcmp(mode, "counted")  ? counted
     : !strcmp(mode, "faulting") ? faulting
     : !strcmp(mode, "reading")  ? reading
     : !strcmp(mode, "copying")  ? copying
     : !strcmp(mode, "join")     ? join
     : !strcmp(mode, "children") ? children
                                 : settings)();
    return 0;
}
