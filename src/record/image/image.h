/* One program in one process, from start, fork or exec to exit or exec: its code and its samples.
 */
#ifndef LINEFILL_RECORD_IMAGE_IMAGE_H
#define LINEFILL_RECORD_IMAGE_IMAGE_H

#include "ledger/attribution.h"
#include "record/code/code_file.h"
#include "record/code/jit_map.h"
#include "record/estimate/modelled_costs.h"
#include "record/image/kernel_time.h"
#include "window/isa/stack_sample.h"

struct image_mapping {
    uint64_t start, end, file_offset;
    const struct held_file *source; /* NULL for code with no file */
    struct code_file *file;         /* once a sample has needed it */
    uint64_t key_base;              /* see code_key.h */
    bool is_announced;              /* to the sink */
};

/* Where some samples of one thread landed. */
struct place {
    uint64_t address;
    uint32_t thread;
    uint32_t mapping; /* its index plus 1; 0 for code with no file */
    bool exact;
    uint64_t origin; /* where its samples are moved to */
    uint64_t count;
    double periods; /* their sum */
};

/* A chain of calls, and with `is_leaf` the instruction that was sampled at its end. */
struct call_node {
    uint32_t caller;
    struct record_place place;
    bool is_leaf;
    uint32_t id; /* of a chain */
    double periods;
};

struct sample {
    uint32_t pid, tid;
    struct stack_sample stack;
    bool exact;    /* if not, it is moved back as skid.h says */
    double period; /* its weight */
    enum sample_kind kind;
    long call; /* of a sample that is not of user code: see struct kernel_place */
    /* Of user code. */
    int64_t time_us;
    double seconds; /* of CPU time since the one before; 0 if the timers are off at times */
};

struct image {
    uint32_t number, pid, parent_pid;
    char *command;
    struct jit_map *jit_map; /* once code with no file has been seen to run */
    GHashTable *code_pages;
    GHashTable *files; /* shared by all images */
    GArray *mappings;
    uint64_t jit_start, jit_end; /* around all the code that has no file */
    uint64_t vdso_start;
    GHashTable *threads;       /* from the id of a live one to its number */
    GHashTable *ended_threads; /* the same, of the latest to end */
    GHashTable *thread_names;  /* by number */
    uint32_t threads_seen;
    GHashTable *places;   /* a set */
    GPtrArray *calls;     /* struct call_node, a caller before its callees */
    GHashTable *call_set; /* the same */
    GPtrArray *timeline;  /* the place of every `timeline_step`th sample */
    double periods;       /* of its samples in user code */
    double cut_periods;   /* of those whose stack was too deep to follow */
    struct kernel_time kernel;
    int64_t accounts_us; /* when those were read */
    uint64_t sample_count, timeline_step;
    struct modelled_costs *modelled; /* see image_share_costs */
    unsigned holds;                  /* see image_table_hold */
    bool began_at_exec, has_ended;
};

struct image *image_new(uint32_t number, uint32_t pid, uint32_t parent_pid, const char *command,
                        GHashTable *files);
void image_free(struct image *image);

uint32_t image_thread_number(struct image *image, uint32_t tid);

void image_begin_thread(struct image *image, uint32_t tid);

/* False if it was not known to be alive. */
bool image_end_thread(struct image *image, uint32_t tid);

void image_name_thread(struct image *image, uint32_t tid, const char *name);

/* NULL if it has none. */
const char *image_thread_name(struct image *image, uint32_t tid);

/* It hides earlier mappings of the same addresses. */
void image_map(struct image *image, struct image_mapping mapping);

void image_inherit_code(struct image *image, const struct image *parent);

/* A forked process runs the same code on like data, so a window of either explains both. That lets
 * a server with many workers be explained within the budget. */
void image_share_costs(struct image *image, const struct image *relative);

uint64_t image_key_of(const struct image *image, struct record_place place);
struct record_place image_place_of(const struct image *image, uint64_t key);

/* The id of the newest mapping that holds `address`, unless that has no file. */
uint32_t image_mapping_at(const struct image *image, uint64_t address);

/* The id of the newest mapping of a file that holds `address`, even if it is hidden; or 0. */
uint32_t image_file_beneath(const struct image *image, uint64_t address);

/* The file that a place is in, and its address there. NULL if there is none to read. */
struct code_file *image_file_at(struct image *image, struct record_place place, uint64_t *address);

const struct place *image_add_sample(struct image *image, const struct sample *sample);

/* Its registers are those of the user code that the thread left; the pc is 0 if they are not known.
 */
struct kernel_place *image_add_kernel_sample(struct image *image, const struct sample *sample);

#endif
