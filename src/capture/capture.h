/* Runs a program under an emulator, and models every process that it starts.
 *
 *     program under the emulator ── ring ──> follower ──┐
 *       └ its child ─────────────── ring ──> follower ──┴─ socket ──> this process ──> profile
 *
 * A follower is a process with one model in it. It forks when the program does, which copies the
 * caches for nothing and keeps scheduling out of the counts. */
#ifndef LINEFILL_CAPTURE_CAPTURE_H
#define LINEFILL_CAPTURE_CAPTURE_H

#include "capture/target.h"
#include "model/model.h"
#include "profile/writer.h"

struct capture_options {
    const char *program; /* the file that argv[0] means */
    char **argv;
    struct target target;
    const char *sysroot; /* or NULL */
    const struct machine *machine;
    bool exact;
    const char *function; /* or NULL */
    /* Called a few times a second, with the instructions so far. */
    void (*progress)(uint64_t instructions);
    /* Called with what cannot wait for the end. */
    void (*warn)(const char *warning);
};

struct capture_result {
    int status; /* the program's, as waitpid gives it */
    bool complete;
    bool unrunnable; /* on failure: the fault is the program's, not linefill's */
};

/* Puts the results in `writer`. False if there are none. */
bool capture_run(const struct capture_options *options, struct profile_writer *writer,
                 struct capture_result *result, GError **error);

#endif
