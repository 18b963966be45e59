/* Follows processes, threads and their mappings, and hands each image to a record sink some time
 * after it has ended. Calls must come in the order in which things happened, and from one thread.
 */
#ifndef LINEFILL_RECORD_IMAGE_IMAGE_TABLE_H
#define LINEFILL_RECORD_IMAGE_IMAGE_TABLE_H

#include "record/code/mapped_files.h"
#include "record/image/image_report.h"
#include "record/image/settlement.h"

struct sample_listener {
    void (*sampled)(void *context, struct image *image, const struct sample *sample,
                    const struct place *place);
    void *context;
};

struct image_table;

/* With a period of 0 in `scale`, the samples' usual one is taken. `images_before` have gone to the
 * sink already. */
struct image_table *image_table_new(const struct record_sink *sink, struct held_files *held,
                                    struct report_scale scale, uint32_t images_before);

/* With those before. */
uint32_t image_table_count(const struct image_table *images);

/* From a pid to its image. */
GHashTable *image_table_running(const struct image_table *images);

void image_table_free(struct image_table *images);

void image_table_listen(struct image_table *images, struct sample_listener listener);

/* Ends the images that are still running. Returns how many there were. */
unsigned image_table_end_all(struct image_table *images);

/* Then, once only, hands on the rest, so that all add up to what the kernel has `charged`; see
 * settlement.h. That is raised to the samples if it falls short of them. `instructions` is the
 * PMU's count, or 0.
 */
void image_table_settle(struct image_table *images, struct accounts *charged, double instructions);

/* Of the images that have been handed on. */
const struct report_totals *image_table_totals(const struct image_table *images);

/* An image is kept back, even after it has ended, until each hold has been released. */
void image_table_hold(struct image *image);
void image_table_release(struct image_table *images, struct image *image);

/* A new thread if `pid` is `parent_pid`, else a new process with a copy of the parent's mappings.
 */
void image_table_fork(struct image_table *images, uint32_t pid, uint32_t tid, uint32_t parent_pid,
                      uint32_t parent_tid);
void image_table_exec(struct image_table *images, uint32_t pid, const char *command);
void image_table_name(struct image_table *images, uint32_t pid, uint32_t tid, const char *name);
void image_table_exit(struct image_table *images, uint32_t pid, uint32_t tid);

/* Ends the process's image, whatever threads it has. */
void image_table_end(struct image_table *images, uint32_t pid);

/* Of code. Its file is held from now on. */
void image_table_map(struct image_table *images, const struct file_sighting *sighting);

/* Takes a running process's threads and mappings from /proc. */
void image_table_read_process(struct image_table *images, uint32_t pid);

/* Whether `address` is in code that the process is known to have. */
bool image_table_knows_code(const struct image_table *images, uint32_t pid, uint64_t address);

void image_table_sample(struct image_table *images, const struct sample *sample);

#endif
