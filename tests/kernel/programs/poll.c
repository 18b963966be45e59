/* poll STOP FILE...: reads the files over and over until the file STOP exists, and prints how many
 * reads succeeded. Files may come and go; any other error is a failure. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PAUSE_US = 2000 };

static bool read_file(const char *path)
{
    char text[4096];
    int file = open(path, O_RDONLY);
    bool done = file >= 0 && read(file, text, sizeof text) > 0;
    if (!done && errno != ENOENT && errno != ENODEV && errno != ENODATA) {
        perror(path);
        exit(1);
    }
    if (file >= 0)
        close(file);
    return done;
}

int main(int argc, char **argv)
{
    unsigned long reads = 0;
    while (argc > 2 && access(argv[1], F_OK) != 0) {
        for (int i = 2; i < argc; i++)
            reads += read_file(argv[i]);
        usleep(PAUSE_US);
    }
    printf("%lu\n", reads);
    return 0;
}
