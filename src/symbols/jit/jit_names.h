/* Names from /tmp/perf-PID.map, which a JIT writes when asked: "START SIZE NAME", in hex. */
#ifndef LINEFILL_SYMBOLS_JIT_JIT_NAMES_H
#define LINEFILL_SYMBOLS_JIT_JIT_NAMES_H

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

struct jit_name {
    uint64_t address;
    uint64_t start; /* of its function */
    char *name;     /* NULL if the map has none */
    uint64_t samples;
};

struct jit_map {
    int folder; /* its /tmp, if that is not ours; else -1 */
    pid_t pid;  /* that it knows itself by */
    uid_t owner;
};

/* An array of struct jit_name that frees its names. */
GArray *jit_names_new(void);

/* Sorts `names`, and names them. The last line that holds an address wins. A file that is neither
 * the process's user's nor root's is ignored, since anyone can write to /tmp. */
void jit_names_read(const struct jit_map *map, GArray *names);

#endif
