#include "record/image/image_report.h"

#include "record/code/code_pages.h"
#include "record/estimate/code_key.h"
#include "record/estimate/mixture.h"
#include "record/estimate/origins.h"
#include "record/image/data_report.h"
#include "record/image/kernel_report.h"
#include "symbols/names.h"

#include <inttypes.h>
#include <math.h>

enum { INTERVALS = 128 };

struct estimate {
    struct modelled_costs *modelled;
    GArray *sampled, *stretches;
};

/* In whole samples, with what rounding leaves over carried to the next place. */
static void add_samples(GArray *sampled, double *carried, struct sampled one, double samples)
{
    *carried += samples;
    one.samples = (uint64_t)*carried;
    *carried -= (double)one.samples;
    if (one.samples)
        g_array_append_val(sampled, one);
}

/* Where they landed, if `modelled` is NULL. */
static GArray *count_samples(const struct image *image, double period,
                             const struct modelled_costs *modelled)
{
    GArray *sampled = g_array_new(FALSE, FALSE, sizeof(struct sampled));
    double carried = 0.5;
    GHashTableIter places;
    g_hash_table_iter_init(&places, image->places);
    for (struct place *place; g_hash_table_iter_next(&places, (void **)&place, NULL);) {
        uint64_t landed =
            image_key_of(image, (struct record_place){place->mapping, place->address});
        struct origin origins[MOST_ORIGINS];
        unsigned count = modelled && !place->exact
                             ? origins_in_windows(modelled, landed, !place->mapping, origins)
                             : 0;
        if (count == 0)
            origins[count++] =
                (struct origin){landed + (modelled ? place->origin - place->address : 0), 1};
        for (unsigned i = 0; i < count; i++)
            add_samples(sampled, &carried,
                        (struct sampled){origins[i].key, .thread = place->thread},
                        origins[i].share * place->periods / period);
    }
    return sampled;
}

static struct estimate estimate_of(const struct image *image, const struct report_scale *scale)
{
    struct estimate estimate = {.modelled = image->sample_count
                                                ? modelled_costs_ref(image->modelled)
                                                : modelled_costs_new()};
    g_mutex_lock(&estimate.modelled->lock);
    estimate.sampled = count_samples(image, scale->period, estimate.modelled);
    estimate.stretches = stretches_find(estimate.modelled, estimate.sampled, scale->width);
    mixture_fit(estimate.stretches, estimate.modelled,
                (struct mixture_scale){scale->cycles_per_sample,
                                       scale->user_factor * scale->clock_hz,
                                       scale->instruction_factor});
    return estimate;
}

static void estimate_clear(struct estimate *estimate)
{
    g_array_unref(estimate->stretches);
    g_array_unref(estimate->sampled);
    g_mutex_unlock(&estimate->modelled->lock);
    modelled_costs_unref(estimate->modelled);
}

double image_instructions(struct image *image, struct report_scale scale)
{
    struct estimate estimate = estimate_of(image, &scale);
    double instructions = 0, explained = 0;
    for (guint i = 0; i < estimate.stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(estimate.stretches, struct stretch, i);
        instructions += stretch->factor * stretch->instructions;
        explained += (double)stretch->samples;
    }
    estimate_clear(&estimate);
    return explained > 0 ? instructions * image->periods / scale.period / explained : 0;
}

/* Code that no window ran has only its time. `stretches` is NULL for samples where they landed. */
static void put_samples(const struct reporter *reporter, const GArray *sampled,
                        const GArray *stretches)
{
    for (guint i = 0; i < sampled->len; i++) {
        const struct sampled *one = &g_array_index(sampled, struct sampled, i);
        if (one->samples == 0)
            continue;
        struct cost cost = {0};
        cost.values[stretches ? METRIC_SAMPLES : METRIC_RAW_SAMPLES] = one->samples;
        if (stretches && !stretch_at(stretches, one->key)) {
            cost.values[METRIC_CYCLES] = cost.values[METRIC_UNEXPLAINED_CYCLES] =
                llround((double)one->samples * reporter->scale.cycles_per_sample);
            cost_set_sampling_error(&cost, one->samples,
                                    one->key + one->thread + reporter->image->number);
        }
        reporter_put_cost(reporter, one->thread, image_place_of(reporter->image, one->key), &cost);
    }
}

static void want_name(GArray *names, struct record_place place, uint64_t samples)
{
    struct jit_name name = {place.address, .samples = samples};
    if (!place.mapping && place.address != KERNEL_ADDRESS)
        g_array_append_val(names, name);
}

static void want_name_of_key(const struct image *image, GArray *names, uint64_t key,
                             uint64_t samples)
{
    if (key == code_key_address(key))
        want_name(names, image_place_of(image, key), samples);
}

/* That of the program, which is mapped first. 32-bit Arm code could be Arm or Thumb. */
static enum isa isa_of_generated_code(struct image *image)
{
    struct image_mapping *first = (struct image_mapping *)image->mappings->data;
    uint64_t unused;
    struct code_file *file =
        image->mappings->len && first->source
            ? image_file_at(image, (struct record_place){1, first->start}, &unused)
            : NULL;
    enum isa isa = file ? binary_isa(file->binary) : ISA_UNKNOWN;
    return isa == ISA_ARM ? ISA_UNKNOWN : isa;
}

static void put_fileless_code(const struct reporter *reporter, const GArray *names)
{
    struct record_code record = {.isa = names->len ? isa_of_generated_code(reporter->image)
                                                   : ISA_UNKNOWN};
    for (guint i = 0; record.isa != ISA_UNKNOWN && i < names->len; i++) {
        record.address = g_array_index(names, struct jit_name, i).address;
        if (code_pages_get(reporter->image->code_pages, record.address, record.code,
                           sizeof record.code) >= isa_longest(record.isa))
            reporter_put(reporter, RECORD_CODE, &record, sizeof record);
    }
}

static void put_fileless_names(const struct reporter *reporter, const struct estimate *estimate)
{
    const struct image *image = reporter->image;
    g_autoptr(GArray) names = jit_names_new();
    for (guint i = 0; i < estimate->sampled->len; i++)
        want_name_of_key(image, names, g_array_index(estimate->sampled, struct sampled, i).key,
                         g_array_index(estimate->sampled, struct sampled, i).samples);
    for (guint i = 0; i < image->calls->len; i++)
        want_name(names, ((struct call_node *)image->calls->pdata[i])->place, 0);
    for (guint i = 0; i < estimate->stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(estimate->stretches, struct stretch, i);
        for (unsigned j = 0; j < stretch->count; j++)
            want_name_of_key(image, names, stretch->first[j].key, 0);
    }
    GHashTableIter places;
    g_hash_table_iter_init(&places, image->kernel.places);
    for (struct kernel_place *place; g_hash_table_iter_next(&places, (void **)&place, NULL);)
        want_name(names, place->place, 0);
    if (image->jit_map)
        jit_names_read(image->jit_map, names);
    for (guint i = 0; i < names->len; i++) {
        const struct jit_name *name = &g_array_index(names, struct jit_name, i);
        if (name->name)
            reporter_put_text(reporter, RECORD_FUNCTION,
                              &(struct record_function){name->address, name->start},
                              offsetof(struct record_function, name), name->name);
        else
            reporter->totals->nameless += (double)name->samples;
    }
    put_fileless_code(reporter, names);
}

static void put_thread_name(void *number, void *name, void *reporter)
{
    if (GPOINTER_TO_UINT(number) != THREAD_OTHERS)
        reporter_put_text(reporter, RECORD_THREAD,
                          &(struct record_thread){GPOINTER_TO_UINT(number)},
                          offsetof(struct record_thread, name), name);
}

static double stalled_share(const struct stretch *stretch)
{
    return stretch ? (1 - stretch->unexplained) * stretch->stall_cycles / stretch->cycles : 0;
}

static void put_calls(const struct reporter *reporter, const GArray *stretches)
{
    const GPtrArray *calls = reporter->image->calls;
    reporter->totals->cut_short += reporter->image->cut_periods / reporter->scale.period;
    for (guint i = 0; i < calls->len; i++) {
        const struct call_node *node = calls->pdata[i];
        double samples = node->periods / reporter->scale.period;
        double stalled =
            stalled_share(stretch_at(stretches, image_key_of(reporter->image, node->place)));
        reporter_announce(reporter, node->place.mapping);
        if (node->is_leaf)
            reporter_put(reporter, RECORD_TIME,
                         &(struct record_time){node->caller, node->place, samples * (1 - stalled),
                                               .stalled = samples * stalled},
                         sizeof(struct record_time));
        else
            reporter_put(reporter, RECORD_CALL,
                         &(struct record_call){node->id, node->caller, node->place},
                         sizeof(struct record_call));
    }
}

static void put_timeline(const struct reporter *reporter, const GArray *stretches)
{
    const GPtrArray *timeline = reporter->image->timeline;
    double step = (double)reporter->image->timeline_step,
           cycles = step * reporter->scale.cycles_per_sample;
    guint each = timeline->len / INTERVALS + 1;
    for (guint from = 0; stretches->len && from < timeline->len; from += each) {
        struct record_interval interval = {0};
        for (guint i = from; i < MIN(from + each, timeline->len); i++) {
            const struct place *place = timeline->pdata[i];
            const struct stretch *stretch = stretch_at(
                stretches, image_key_of(reporter->image,
                                        (struct record_place){place->mapping, place->origin}));
            if (stretch && stretch->samples)
                interval.instructions += (uint64_t)(step * stretch->factor * stretch->instructions /
                                                    (double)stretch->samples);
            interval.stalled += cycles * stalled_share(stretch);
            interval.busy += cycles * (1 - stalled_share(stretch));
        }
        reporter_put(reporter, RECORD_INTERVAL, &interval, sizeof interval);
    }
}

static char *name_of(struct image *image, const struct stretch *stretch)
{
    struct record_place place = image_place_of(image, stretch->first->key);
    uint64_t address = place.address;
    struct code_file *file = image_file_at(image, place, &address);
    const struct function_symbol *function =
        file ? function_table_at(code_file_functions(file), address) : NULL;
    return function ? name_brief(function->name)
                    : g_strdup_printf("the code at 0x%" PRIx64, address);
}

struct stretch_reporter {
    const struct reporter *reporter;
    uint32_t mapping;
};

static void put_modelled_cost(void *context, uint32_t thread, uint64_t key, const struct cost *cost)
{
    const struct stretch_reporter *of = context;
    reporter_put_cost(of->reporter, thread,
                      (struct record_place){of->mapping, code_key_address(key)}, cost);
}

static uint32_t thread_of_hottest(const GArray *sampled)
{
    struct sampled hottest = {.thread = 1};
    for (guint i = 0; i < sampled->len; i++)
        if (g_array_index(sampled, struct sampled, i).samples > hottest.samples)
            hottest = g_array_index(sampled, struct sampled, i);
    return hottest.thread;
}

static void put_stretches(const struct reporter *reporter, const struct estimate *estimate)
{
    struct report_totals *totals = reporter->totals;
    struct stretch_reporter of = {.reporter = reporter};
    struct cost_sink sink = {put_modelled_cost, &of, thread_of_hottest(estimate->sampled),
                             (uint64_t)reporter->image->number << 48};
    for (guint i = 0; i < estimate->stretches->len; i++) {
        const struct stretch *stretch = &g_array_index(estimate->stretches, struct stretch, i);
        of.mapping = image_place_of(reporter->image, stretch->first->key).mapping;
        stretch_report(stretch, reporter->scale.cycles_per_sample, &sink);
        totals->explained += stretch->samples;
        totals->rated += stretch->is_rated ? (double)stretch->samples : 0;
        totals->doubtful += stretch->is_doubtful ? stretch->samples : 0;
        if (stretch->is_doubtful && stretch->samples > totals->most_doubtful) {
            totals->most_doubtful = stretch->samples;
            g_free(totals->doubtful_place);
            totals->doubtful_place = name_of(reporter->image, stretch);
        }
    }
}

void image_report(const struct reporter *reporter)
{
    struct image *image = reporter->image;
    struct estimate estimate = estimate_of(image, &reporter->scale);
    g_autoptr(GArray) raw = count_samples(image, reporter->scale.period, NULL);
    reporter_put_text(reporter, RECORD_IMAGE,
                      &(struct record_image){image->pid, image->parent_pid, .complete = true},
                      offsetof(struct record_image, command), image->command);
    put_fileless_names(reporter, &estimate);
    put_samples(reporter, raw, NULL);
    put_samples(reporter, estimate.sampled, estimate.stretches);
    put_stretches(reporter, &estimate);
    put_calls(reporter, estimate.stretches);
    if (reporter->scale.clock_hz > 0)
        kernel_report(reporter);
    put_timeline(reporter, estimate.stretches);
    data_report(reporter, estimate.modelled, estimate.stretches);
    g_hash_table_foreach(image->thread_names, put_thread_name, (void *)reporter);
    reporter_put(reporter, RECORD_IMAGE_END, NULL, 0);
    estimate_clear(&estimate);
}
