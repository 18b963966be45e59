/* Runs a loop that it has generated for x86-64. With an argument, it writes a perf map first. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef TURNS
#define TURNS 400000000
#endif

int main(int argc, char **argv)
{
    /* 1: imul %rax, %rax; dec %rdi; jnz 1b; ret */
    static const unsigned char loop[] = {0x48, 0x0f, 0xaf, 0xc0, 0x48,
                                         0xff, 0xcf, 0x75, 0xf7, 0xc3};
    void *code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return 1;
    memcpy(code, loop, sizeof loop);
    if (argc > 1) {
        char path[64];
        snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
        FILE *map = fopen(path, "w");
        if (!map || fprintf(map, "%lx %zx %s\n", (long)code, sizeof loop, argv[1]) < 0 ||
            fclose(map))
            return 1;
        puts(path);
    }
    ((void (*)(long))code)(TURNS);
    return 0;
}
