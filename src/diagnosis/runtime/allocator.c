/* Time in malloc, free and their like. Their page faults are another kind's. */
#include "diagnosis/runtime/allocator.h"

#include "diagnosis/common/levels.h"
#include "diagnosis/kernel/measured.h"
#include "diagnosis/runtime/block_size.h"
#include "diagnosis/runtime/service.h"

extern const struct finding_kind allocator_kind;

/* What a free list takes for one block, either way: a load, a test or a store, and a store. */
enum { POOL_INSTRUCTIONS = 3 };

/* glibc's inner functions are here because its outer ones jump to them. */
static const char *const NAMES[] = {"malloc",
                                    "calloc",
                                    "realloc",
                                    "free",
                                    "cfree",
                                    "aligned_alloc",
                                    "posix_memalign",
                                    "memalign",
                                    "libc_malloc*",
                                    "libc_calloc",
                                    "libc_realloc",
                                    "libc_free",
                                    "int_malloc",
                                    "int_free*",
                                    "int_realloc",
                                    "malloc_consolidate",
                                    "unlink_chunk*",
                                    "operator new*",
                                    "operator delete*",
                                    "rust_alloc*",
                                    "rust_dealloc",
                                    "rust_realloc",
                                    "mi_malloc",
                                    "mi_free",
                                    "tc_malloc",
                                    "tc_free",
                                    "runtime.mallocgc*",
                                    "runtime.gcBgMarkWorker*",
                                    "runtime.bgsweep",
                                    NULL};

bool function_is_allocator(const struct function *function)
{
    return function_is_named(function, NAMES);
}

/* The heap object with most blocks, if `run` saw them allocated; or NULL. */
static const struct object *commonest_blocks(const struct profile *profile)
{
    const struct object *most = NULL;
    for (guint i = 0; i < profile->objects->len; i++) {
        const struct object *object = profile->objects->pdata[i];
        if (object->kind == OBJECT_HEAP && object->blocks > (most ? most->blocks : 0))
            most = object;
    }
    return most;
}

static void explain_blocks(const struct profile *profile, double calls, struct finding *finding)
{
    static const double NOTABLE = 0.05; /* of the calls, half of which free */
    struct sized_blocks sized = commonest_sized_blocks(profile);
    const struct object *object = commonest_blocks(profile);
    if ((double)sized.count >= NOTABLE * calls) {
        finding_subject(finding, "site", UNIT_LINE, sized.line);
        finding_number(finding, "blocks", UNIT_COUNT, (double)sized.count);
        finding_number(finding, "block_bytes", UNIT_BYTES, (double)sized.bytes);
        finding_say(finding, "{site} allocates {blocks} blocks of {block_bytes}.");
    } else if (object && (double)object->blocks >= NOTABLE * calls) {
        finding_subject(finding, "site", UNIT_NAME, object->name);
        finding_number(finding, "blocks", UNIT_COUNT, (double)object->blocks);
        finding_number(finding, "held_bytes", UNIT_BYTES, (double)object->bytes);
        finding_say(finding, "{blocks} blocks are from {site}, which holds {held_bytes} at most.");
    }
}

static void explain(const struct examination *examination, const struct service *service,
                    struct finding *finding)
{
    finding_number(finding, "allocator_share", UNIT_SHARE,
                   time_share(examination->time, (double)finding->cycles));
    finding->wording = "{allocator_share} of the time is in the allocator.";
    if (service->calls == 0)
        return;
    finding_number(finding, "calls", UNIT_COUNT, service->calls);
    finding->wording = "{allocator_share} of the time is in the allocator, in {calls} calls.";
    explain_blocks(examination->profile, service->calls, finding);
}

/* A pool's instructions run at the allocator's own rate. It has no lists to search, and hands out
 * the block that was freed last or the one that lies next, so the allocator's misses go too. */
static double pool_saving(const struct service *service)
{
    const uint64_t *values = service->cost.values;
    double left = ratio(POOL_INSTRUCTIONS * service->calls, values[METRIC_INSTRUCTIONS]);
    double cycles = (double)cost_user_cycles(&service->cost);
    return cycles - MIN(left, 1) * (cycles - (double)values[METRIC_STALL_CYCLES]);
}

/* Blocks from a pool lie closer, and in the order of their allocation. At best the program's own
 * waits for small blocks then go, and so does the kernel's time in growing the heap. */
static double possible_saving(const struct profile *profile, const struct service *service)
{
    double on_blocks = 0;
    for (guint i = 0; i < profile->fields->len; i++) {
        const struct object_field *field = profile->fields->pdata[i];
        if (field->cost && field->object->kind == OBJECT_HEAP && field->object->blocks != 1)
            on_blocks += (double)cost_value(field->cost, METRIC_STALL_CYCLES);
    }
    double outside = (double)profile->total.values[METRIC_STALL_CYCLES] -
                     (double)service->cost.values[METRIC_STALL_CYCLES];
    return CLAMP(outside, 0, on_blocks) + (double)service->cost.values[METRIC_KERNEL_CYCLES];
}

/* No user can change how the allocator walks its own lists. */
static void drop_symptoms(GPtrArray *findings)
{
    for (guint i = findings->len; i-- > 0;) {
        const struct finding *other = findings->pdata[i];
        if (other->kind->misses != MISSES_UNRELATED &&
            function_is_allocator(other->instruction->function))
            g_ptr_array_remove_index(findings, i);
    }
}

static void search(const struct examination *examination, GPtrArray *findings)
{
    struct service service = service_of(examination->profile, NAMES);
    drop_symptoms(findings);
    if (!service.lines->call)
        return;
    struct finding *finding = service_finding(&service, &allocator_kind,
                                              (double)cost_user_cycles(&service.cost), findings);
    explain(examination, &service, finding);
    if (service.calls == 0 || time_share(examination->time, pool_saving(&service)) < SHARE_SPECIFIC)
        return;
    offer_measured_fix(examination, finding,
                       service_fix(&service, FIX_POOL, pool_saving(&service)));
    g_array_index(finding->offers, struct offer, 0).possible_share =
        time_share(examination->time, possible_saving(examination->profile, &service));
}

const struct finding_kind allocator_kind = {
    .name = "allocator",
    .advice = "Try: allocate less often; or, with no rebuild, a faster malloc, as with "
              "LD_PRELOAD=libmimalloc.so.2.",
    .as_limit = "The allocator is.",
    .least_share = SHARE_GENERAL,
    .search = search,
};
