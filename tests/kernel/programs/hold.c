/* hold pinned|shared N COMMAND: counts instructions on N of CPU 0's counters, as perf would,
 * while a shell runs COMMAND. Then prints each one's count, time enabled and time running. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_EVENTS = 16, ARM_INSTRUCTIONS = 0x08 };

static int open_event(int pinned)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_RAW,
        .size = sizeof attr,
        .config = ARM_INSTRUCTIONS,
        .pinned = pinned,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    int event = syscall(SYS_perf_event_open, &attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0) {
        perror("perf_event_open");
        exit(1);
    }
    return event;
}

int main(int argc, char **argv)
{
    if (argc != 4 || atoi(argv[2]) > MAX_EVENTS)
        return 2;
    int events[MAX_EVENTS], count = atoi(argv[2]);
    for (int i = 0; i < count; i++)
        events[i] = open_event(strcmp(argv[1], "pinned") == 0);
    int status = system(argv[3]);
    for (int i = 0; i < count; i++) {
        uint64_t words[3];
        if (read(events[i], words, sizeof words) == sizeof words)
            printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", words[0], words[1], words[2]);
    }
    return status != 0;
}
