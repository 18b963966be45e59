/* spin MILLIONS [FILE]: runs that many million instructions. Prints FILE before and after. */
#include <stdio.h>
#include <stdlib.h>

static void print_file(const char *path)
{
    char text[4096];
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        exit(1);
    }
    fwrite(text, 1, fread(text, 1, sizeof text, file), stdout);
    fclose(file);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    unsigned long pairs = strtoul(argv[1], NULL, 10) * 500000;
    if (argc > 2)
        print_file(argv[2]);
    __asm__ volatile("1: subs %0, %0, #1\n bne 1b" : "+r"(pairs) : : "cc");
    if (argc > 2)
        print_file(argv[2]);
    return 0;
}
