/* Records one program: samples it, takes windows of it, and puts the results in a profile. */
#ifndef LINEFILL_RECORD_RECORDER_H
#define LINEFILL_RECORD_RECORDER_H

#include "machine/machine.h"
#include "profile/build/writer.h"
#include "record/sampling/trigger.h"

#include <signal.h>

struct recorder_options {
    struct sampled_program program;
    bool has_trigger; /* else it is the best that works */
    enum trigger trigger;
    unsigned hertz;
    double delay_seconds, seconds; /* 0 for none, and for no limit */
    const struct machine *machine;
    bool takes_windows;
};

/* Summed over the runs of a command. All zeros is that of none. */
struct recording_totals {
    struct run_facts facts; /* the caller fills in what concerns the machine */
    uint32_t images;
    double samples, rated_samples;
    uint64_t lost; /* records */
};

enum recorder_order { RECORDER_GO_ON, RECORDER_STOP, RECORDER_ABANDON };

struct recorder;

/* Blocks SIGCHLD for good. `options` and `totals` must outlast it. */
struct recorder *recorder_open(const struct recorder_options *options,
                               struct recording_totals *totals, struct profile_writer *writer,
                               GError **error);
void recorder_free(struct recorder *recorder);

/* Until the program ends, the time is up, or a signal handler sets `order`. It has then let go of
 * the program. A child that has ended is left for the caller to reap. */
void recorder_run(struct recorder *recorder, const volatile sig_atomic_t *order);

/* Whether a call of the program's that a stop has cut short is still blocked, and a wait for that.
 */
bool recorder_has_call_to_finish(const struct recorder *recorder);
void recorder_finish_calls(const struct recorder *recorder);

/* Puts the results, and adds them to the totals. */
void recorder_conclude(struct recorder *recorder);

/* After that. */
void recorder_add_notes(const struct recorder *recorder);

#endif
