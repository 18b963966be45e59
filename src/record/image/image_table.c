#include "record/image/image_table.h"

#include "record/estimate/code_key.h"
#include "record/image/kernel_report.h"
#include "window/proc/proc.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* The busiest of those that have ended wait for the accounts, and cost no CPU time meanwhile. */
enum { MOST_PENDING = 32 };

struct image_table {
    const struct record_sink *sink;
    struct report_scale scale;
    struct report_totals totals;
    struct sample_listener listener;
    GHashTable *by_pid;
    struct mapped_files *mapped;
    GHashTable *files;
    GPtrArray *pending;
    uint32_t begun, first_number;
    double periods, squared_periods; /* of all samples */
};

struct image_table *image_table_new(const struct record_sink *sink, struct held_files *held,
                                    struct report_scale scale, uint32_t images_before)
{
    struct image_table *images = g_new(struct image_table, 1);
    *images =
        (struct image_table){.sink = sink,
                             .scale = scale,
                             .by_pid = g_hash_table_new(NULL, NULL),
                             .mapped = mapped_files_new(held),
                             .files = code_files_new(),
                             .pending = g_ptr_array_new_with_free_func((GDestroyNotify)image_free),
                             .begun = images_before,
                             .first_number = images_before + 1};
    return images;
}

void image_table_free(struct image_table *images)
{
    g_ptr_array_unref(images->pending);
    g_hash_table_unref(images->by_pid);
    mapped_files_free(images->mapped);
    g_hash_table_unref(images->files);
    g_free(images->totals.doubtful_place);
    g_free(images);
}

uint32_t image_table_count(const struct image_table *images)
{
    return images->begun;
}

GHashTable *image_table_running(const struct image_table *images)
{
    return images->by_pid;
}

void image_table_listen(struct image_table *images, struct sample_listener listener)
{
    images->listener = listener;
}

static struct image *image_of(const struct image_table *images, uint32_t pid)
{
    return g_hash_table_lookup(images->by_pid, GUINT_TO_POINTER(pid));
}

/* Sampling by frequency starts each process on tiny periods, which this mean hardly counts. */
static double usual_period(const struct image_table *images)
{
    return images->scale.period > 0 ? images->scale.period
           : images->periods > 0    ? images->squared_periods / images->periods
                                    : 1;
}

static struct report_scale scale_of(const struct image_table *images)
{
    struct report_scale scale = images->scale;
    scale.period = usual_period(images);
    return scale;
}

static struct accounts as_sampled(const struct image *image, const struct report_scale *scale)
{
    return scale->clock_hz == 0
               ? (struct accounts){0}
               : (struct accounts){image->periods / scale->period * scale->cycles_per_sample /
                                       scale->clock_hz,
                                   image_kernel_cycles(image, scale) / scale->clock_hz,
                                   image->kernel.weights[SAMPLE_OF_FAULTS]};
}

static void hand_on(struct image_table *images, struct image *image, struct report_scale scale)
{
    image_report(&(struct reporter){image, scale, images->sink, &images->totals});
}

static guint least_busy(const GPtrArray *pending, const struct report_scale *scale)
{
    guint least = 0;
    double least_seconds = INFINITY;
    for (guint i = 0; i < pending->len; i++) {
        struct accounts time = as_sampled(pending->pdata[i], scale);
        least = time.user + time.kernel < least_seconds ? i : least;
        least_seconds = MIN(least_seconds, time.user + time.kernel);
    }
    return least;
}

/* An image of which nothing was seen is left out, unless it is the first. */
static void hand_on_if_done(struct image_table *images, struct image *image)
{
    if (!image->has_ended || image->holds)
        return;
    struct report_scale scale = scale_of(images);
    if (!image->sample_count && !g_hash_table_size(image->kernel.places) &&
        image_kernel_cycles(image, &scale) == 0 && image->number != images->first_number) {
        image_free(image);
        return;
    }
    g_ptr_array_add(images->pending, image);
    if (images->pending->len <= MOST_PENDING)
        return;
    guint least = least_busy(images->pending, &scale);
    hand_on(images, images->pending->pdata[least], scale);
    g_ptr_array_remove_index(images->pending, least);
}

static struct accounts as_reported(const struct image_table *images)
{
    const struct report_totals *totals = &images->totals;
    double hz = MAX(images->scale.clock_hz, 1);
    return (struct accounts){(double)totals->user_cycles / hz, (double)totals->kernel_cycles / hz,
                             (double)totals->page_faults};
}

static void put_unsampled(struct image_table *images, double seconds, double faults)
{
    struct image *image = image_new(++images->begun, 0, 0, UNSAMPLED_FUNCTION, images->files);
    struct reporter reporter = {image, images->scale, images->sink, &images->totals};
    uint64_t cycles = llround(seconds * images->scale.clock_hz);
    reporter_put_text(&reporter, RECORD_IMAGE, &(struct record_image){.complete = true},
                      offsetof(struct record_image, command), image->command);
    reporter_name_placeless(&reporter, UNSAMPLED_ADDRESS);
    reporter_put_cost(&reporter, 1, (struct record_place){0, UNSAMPLED_ADDRESS},
                      &(struct cost){.values = {[METRIC_CYCLES] = cycles,
                                                [METRIC_UNSAMPLED_CYCLES] = cycles,
                                                [METRIC_PAGE_FAULTS] = llround(faults)}});
    reporter_put(&reporter, RECORD_IMAGE_END, NULL, 0);
    image_free(image);
}

/* The count is of all the program, so it serves only if nearly all of that is still pending. */
static double instruction_factor(const struct image_table *images, struct report_scale scale,
                                 double counted, double user_seconds)
{
    static const double NEARLY_ALL = 0.9;
    double estimated = 0, seconds = 0;
    for (guint i = 0; counted > 0 && i < images->pending->len; i++) {
        double instructions = image_instructions(images->pending->pdata[i], scale);
        estimated += instructions;
        seconds += instructions > 0 ? as_sampled(images->pending->pdata[i], &scale).user : 0;
    }
    return estimated > 0 && seconds >= NEARLY_ALL * user_seconds
               ? counted * seconds / user_seconds / estimated
               : 0;
}

void image_table_settle(struct image_table *images, struct accounts *charged, double instructions)
{
    struct report_scale scale = scale_of(images);
    struct accounts pending = {0};
    for (guint i = 0; i < images->pending->len; i++) {
        struct accounts one = as_sampled(images->pending->pdata[i], &scale);
        pending = (struct accounts){pending.user + one.user, pending.kernel + one.kernel,
                                    pending.faults + one.faults};
    }
    struct accounts factors = settlement_factors(*charged, as_reported(images), pending);
    scale.cycles_per_sample *= factors.user;
    scale.user_factor = factors.user;
    scale.kernel_factor = factors.kernel;
    scale.fault_factor = factors.faults;
    double counted = instruction_factor(images, scale, instructions, charged->user);
    scale.instruction_factor = counted > 0 ? counted : 1;
    for (guint i = 0; i < images->pending->len; i++)
        hand_on(images, images->pending->pdata[i], scale);
    images->totals.rated = counted > 0 ? (double)images->totals.explained : images->totals.rated;
    struct accounts reported = as_reported(images);
    *charged =
        (struct accounts){MAX(charged->user, reported.user), MAX(charged->kernel, reported.kernel),
                          MAX(charged->faults, reported.faults)};
    double unsampled = charged->user + charged->kernel - reported.user - reported.kernel;
    if (scale.clock_hz > 0)
        put_unsampled(images, unsampled, charged->faults - reported.faults);
}

void image_table_end(struct image_table *images, uint32_t pid)
{
    struct image *image = image_of(images, pid);
    if (!image)
        return;
    g_hash_table_remove(images->by_pid, GUINT_TO_POINTER(pid));
    image->has_ended = true;
    hand_on_if_done(images, image);
}

unsigned image_table_end_all(struct image_table *images)
{
    guint count;
    g_autofree void **pids = g_hash_table_get_keys_as_array(images->by_pid, &count);
    for (guint i = 0; i < count; i++)
        image_table_end(images, GPOINTER_TO_UINT(pids[i]));
    return count;
}

const struct report_totals *image_table_totals(const struct image_table *images)
{
    return &images->totals;
}

void image_table_hold(struct image *image)
{
    image->holds++;
}

void image_table_release(struct image_table *images, struct image *image)
{
    image->holds--;
    hand_on_if_done(images, image);
}

/* Ends the process's image, if it has one. */
static struct image *begin(struct image_table *images, uint32_t pid, uint32_t parent_pid,
                           const char *command)
{
    struct image *image = image_new(++images->begun, pid, parent_pid, command, images->files);
    image_table_end(images, pid);
    g_hash_table_insert(images->by_pid, GUINT_TO_POINTER(pid), image);
    return image;
}

void image_table_fork(struct image_table *images, uint32_t pid, uint32_t tid, uint32_t parent_pid,
                      uint32_t parent_tid)
{
    struct image *parent = image_of(images, parent_pid);
    struct image *image =
        pid == parent_pid ? parent : begin(images, pid, parent_pid, parent ? parent->command : "");
    if (!parent)
        return;
    if (image != parent) {
        image_inherit_code(image, parent);
        image_share_costs(image, parent);
    }
    image_begin_thread(image, tid);
    if (image_thread_name(parent, parent_tid))
        image_name_thread(image, tid, image_thread_name(parent, parent_tid));
}

void image_table_name(struct image_table *images, uint32_t pid, uint32_t tid, const char *name)
{
    if (image_of(images, pid))
        image_name_thread(image_of(images, pid), tid, name);
}

/* The process's accounts go on. */
void image_table_exec(struct image_table *images, uint32_t pid, const char *command)
{
    const struct image *old = image_of(images, pid);
    struct kernel_time before = old ? old->kernel : (struct kernel_time){0};
    struct image *image = begin(
        images, pid, old ? old->parent_pid : (uint32_t)proc_usage((pid_t)pid).parent, command);
    struct kernel_time *time = &image->kernel;
    image->began_at_exec = true;
    time->first = time->last = before.last;
    time->first_transfers = time->last_transfers = before.last_transfers;
}

void image_table_exit(struct image_table *images, uint32_t pid, uint32_t tid)
{
    struct image *image = image_of(images, pid);
    if (image && image_end_thread(image, tid) && g_hash_table_size(image->threads) == 0)
        image_table_end(images, pid);
}

static struct image_mapping mapping_of(struct image_table *images,
                                       const struct file_sighting *sighting)
{
    const struct vma *vma = &sighting->vma;
    return (struct image_mapping){vma->start, vma->end, vma->file_offset,
                                  mapped_files_hold(images->mapped, sighting),
                                  .key_base = code_key_base(vma)};
}

void image_table_map(struct image_table *images, const struct file_sighting *sighting)
{
    struct image *image = image_of(images, sighting->pid);
    if (!image)
        return;
    if (g_str_equal(sighting->vma.path, VDSO_PATH))
        image->vdso_start = sighting->vma.start;
    image_map(image, mapping_of(images, sighting));
}

/* Code with no file that follows a file's mapping may be that file's text, moved before we came.
 * The file is put beneath it, where a sample will find it if the bytes are the same. */
static void map_beneath(struct image_table *images, struct image *image, const struct vma *vma,
                        const struct vma *before)
{
    if (path_names_file(vma->path) || !path_names_file(before->path) || before->end != vma->start ||
        image_file_beneath(image, vma->start))
        return;
    struct image_mapping mapping =
        mapping_of(images, &(struct file_sighting){(pid_t)image->pid, *before, .fd = -1});
    mapping.file_offset += vma->start - before->start;
    mapping.start = vma->start;
    mapping.end = vma->end;
    image_map(image, mapping);
}

/* An exec moves the vdso, unless addresses are not randomised. */
static bool was_forked_from(const struct image *image, const struct image *parent)
{
    g_autofree char *program = proc_link((pid_t)image->pid, "exe"),
                    *parents = proc_link((pid_t)parent->pid, "exe");
    return image->vdso_start == parent->vdso_start && program && g_strcmp0(program, parents) == 0;
}

void image_table_read_process(struct image_table *images, uint32_t pid)
{
    struct image *image = image_of(images, pid);
    pid_t live = proc_live_thread((pid_t)pid);
    g_autoptr(GArray) tids = proc_threads((pid_t)pid), mappings = proc_mappings(live);
    for (guint i = 0; image && i < tids->len; i++)
        image_thread_number(image, g_array_index(tids, pid_t, i));
    if (image && live != (pid_t)pid)
        image_end_thread(image, pid);
    for (guint i = 0; i < mappings->len; i++) {
        const struct vma *vma = &g_array_index(mappings, struct vma, i);
        if (!image || !(vma->protection & PROT_EXEC))
            continue;
        if (i > 0)
            map_beneath(images, image, vma, vma - 1);
        image_table_map(images, &(struct file_sighting){(pid_t)pid, *vma, .fd = -1});
    }
    const struct image *parent = image ? image_of(images, image->parent_pid) : NULL;
    if (parent && image->sample_count == 0 && was_forked_from(image, parent))
        image_share_costs(image, parent);
}

bool image_table_knows_code(const struct image_table *images, uint32_t pid, uint64_t address)
{
    const struct image *image = image_of(images, pid);
    return image && image_mapping_at(image, address);
}

void image_table_sample(struct image_table *images, const struct sample *sample)
{
    struct image *image = image_of(images, sample->pid);
    if (!image) /* the record of its start was lost */
        image = begin(images, sample->pid, 0, "");
    if (sample->kind != SAMPLE_OF_USER) {
        image_add_kernel_sample(image, sample);
        return;
    }
    images->periods += sample->period;
    images->squared_periods += sample->period * sample->period;
    const struct place *place = image_add_sample(image, sample);
    if (images->listener.sampled)
        images->listener.sampled(images->listener.context, image, sample, place);
}
