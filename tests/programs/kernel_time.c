/* Spends its time in the kernel, or off the CPU, in the way that its argument names. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

enum { BYTES = 16 << 20, ROUNDS = 60, READS = 2000000, SPINS = 300000000 };

static void fault(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        volatile char *pages =
            mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *)pages, BYTES, MADV_NOHUGEPAGE);
        for (int i = 0; i < BYTES; i += 64)
            pages[i] = 1; /* page-faults */
        munmap((void *)pages, BYTES);
    }
}

static int read_bytes(void)
{
    char byte;
    for (int i = 0, zeros = open("/dev/zero", O_RDONLY); i < READS; i++)
        if (read(zeros, &byte, 1) != 1) /* system-calls */
            return 1;
    return 0;
}

/* All are quicker than a stop under ptrace, and the rarest takes most of the time. */
static int make_quick_calls(void)
{
    char bytes[2048];
    for (int i = 0, zeros = open("/dev/zero", O_RDONLY); i < READS / 10; i++) {
        for (int j = 0; j < 6; j++)
            lseek(zeros, 0, SEEK_SET);
        if (getrandom(bytes, sizeof bytes, GRND_INSECURE) < 0)
            return 1;
    }
    return 0;
}

static void *spin(void *unused)
{
    /* 15 bytes, of which the last is half of a character. */
    pthread_setname_np(pthread_self(), "spinner-123456\xc3");
    for (volatile int i = 0; i < SPINS; i++)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    pthread_t thread;
    if (strcmp(mode, "page-faults") == 0)
        fault();
    else if (strcmp(mode, "system-calls") == 0)
        return read_bytes();
    else if (strcmp(mode, "quick-calls") == 0)
        return make_quick_calls();
    else if (strcmp(mode, "blocked") == 0)
        return sleep(1) != 0; /* blocked */
    else if (pthread_create(&thread, NULL, spin, NULL) == 0)
        pthread_join(thread, NULL);
    return 0;
}
