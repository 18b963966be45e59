/* Puts anonymous memory in the place of the pages that hold hot(), and runs what is there: a copy
 * of hot(), as a loader of huge pages makes, or with "other" a loop of its own. With "serve", it
 * says when it is ready and goes on. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef TURNS
#define TURNS 1000000000
#endif

enum { PAGE = 4096 };

static volatile long sink;

__attribute__((noipa, section("moved"), aligned(PAGE))) static void hot(long turns)
{
    while (turns-- > 0)
        sink += turns;
}

/* Nothing else may share its page. */
__asm__(".pushsection moved, \"ax\"\n.subsection 1\n.balign 4096\n.popsection");

int main(int argc, char **argv)
{
    static char copy[PAGE];
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    const char *how = argc > 1 ? argv[1] : "";
    memcpy(copy, (void *)hot, PAGE);
    if (strcmp(how, "other") == 0)
        memcpy(copy, count_down, sizeof count_down);
    char *page = mmap((void *)hot, PAGE, PROT_READ | PROT_WRITE,
                      MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || mprotect(memcpy(page, copy, PAGE), PAGE, PROT_READ | PROT_EXEC) != 0)
        return 1;
    if (strcmp(how, "serve") == 0) {
        puts("ready");
        fflush(stdout);
        for (alarm(60);;)
            hot(TURNS);
    }
    hot(TURNS);
    return 0;
}
