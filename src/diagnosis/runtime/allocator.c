/* Time in malloc, free and their like. Their page faults are another kind's. */
#include "diagnosis/common/levels.h"
#include "diagnosis/kernel/measured.h"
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

static void explain(const struct examination *examination, const struct service *service,
                    struct finding *finding)
{
    static const double NOTABLE = 0.05; /* of the calls, half of which free */
    finding_number(finding, "allocator_share", UNIT_SHARE,
                   time_share(examination->time, (double)finding->cycles));
    finding->wording = "{allocator_share} of the time is in the allocator.";
    if (service->calls == 0)
        return;
    finding_number(finding, "calls", UNIT_COUNT, service->calls);
    finding->wording = "{allocator_share} of the time is in the allocator, in {calls} calls.";
    const struct object *object = commonest_blocks(examination->profile);
    if (!object || (double)object->blocks < NOTABLE * service->calls)
        return;
    finding_subject(finding, "site", UNIT_NAME, object->name);
    finding_number(finding, "blocks", UNIT_COUNT, (double)object->blocks);
    finding_number(finding, "held_bytes", UNIT_BYTES, (double)object->bytes);
    finding_say(finding, "{blocks} blocks are from {site}, which holds {held_bytes} at most.");
}

/* A pool's instructions run at the allocator's own rate. Its misses stay: the program would have
 * them instead, at its first use of each block. */
static double pool_saving(const struct service *service)
{
    const uint64_t *values = service->cost.values;
    double left = ratio(POOL_INSTRUCTIONS * service->calls, values[METRIC_INSTRUCTIONS]);
    return (1 - MIN(left, 1)) *
           ((double)cost_user_cycles(&service->cost) - (double)values[METRIC_STALL_CYCLES]);
}

static void search(const struct examination *examination, GPtrArray *findings)
{
    struct service service = service_of(examination->profile, NAMES);
    if (!service.lines->call)
        return;
    struct finding *finding = service_finding(&service, &allocator_kind,
                                              (double)cost_user_cycles(&service.cost), findings);
    explain(examination, &service, finding);
    if (service.calls > 0 && time_share(examination->time, pool_saving(&service)) >= SHARE_SPECIFIC)
        offer_measured_fix(examination, finding,
                           service_fix(&service, FIX_POOL, pool_saving(&service)));
}

const struct finding_kind allocator_kind = {
    .name = "allocator",
    .advice = "Try: allocate less often; or, with no rebuild, a faster malloc, as with "
              "LD_PRELOAD=libmimalloc.so.2.",
    .as_limit = "The allocator is.",
    .least_share = SHARE_GENERAL,
    .search = search,
};
