/* Time in the kernel, in one system call that one line makes. */
#include "diagnosis/common/levels.h"
#include "diagnosis/common/user_code.h"
#include "diagnosis/kernel/measured.h"

#include <math.h>

extern const struct finding_kind system_calls_kind;

/* Copying this much takes some 20 cycles, and entering the kernel hundreds. */
enum { SMALL_TRANSFER_BYTES = 256 };

/* A call that also waits is taking turns with another program, and cannot be put off. */
static bool can_be_batched(const struct examination *examination, const struct kernel_cost *site)
{
    static const char *const transfers[] = {"read", "write", "pread64", "pwrite64", NULL};
    return kernel_cost_is_call(site, transfers) && site->count > 0 && site->bytes > 0 &&
           site->bytes / site->count <= SMALL_TRANSFER_BYTES &&
           site->blocked_seconds * examination->profile->facts.clock_hz <
               SHARE_GENERAL * site->cycles;
}

static const struct call_path *library_caller(const struct call_path *path)
{
    return path->call && is_library_code(path->call) ? path->caller : NULL;
}

/* The user time of the library's functions, from the user's line down to the call, goes with the
 * calls: a stream's flush, its buffer's overflow, and the C library's wrapper. */
static double wrapper_cycles(const struct profile *profile, const struct kernel_cost *site)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    double cycles = 0;
    for (guint i = 0; site->entry != site->user && i < profile->system_calls->len; i++) {
        const struct system_call *call = profile->system_calls->pdata[i];
        const struct instruction *user = user_call_on(call->path);
        if (call->name != site->call || !user || !place_equal(user, site->user))
            continue;
        for (const struct call_path *path = call->path; path; path = library_caller(path))
            if (g_hash_table_add(counted, (void *)path))
                cycles += (double)(path->cycles - path->kernel_cycles);
    }
    return cycles;
}

static void offer_batch(const struct examination *examination, const struct kernel_cost *site,
                        struct finding *finding)
{
    double each = site->bytes / site->count;
    double cycles = site->cycles + wrapper_cycles(examination->profile, site);
    offer_measured_fix(examination, finding,
                       (struct fix){.kind = FIX_BATCH,
                                    .before = (uint64_t)each,
                                    .after = SMALL_PAGE_BYTES,
                                    .run_saving = cycles * (1 - each / SMALL_PAGE_BYTES)});
}

static void explain(const struct examination *examination, const struct kernel_cost *site,
                    struct finding *finding)
{
    finding_subject(finding, "call", UNIT_NAME, site->call);
    finding_number(finding, "seconds", UNIT_SECONDS,
                   site->cycles / examination->profile->facts.clock_hz);
    finding->wording = "The kernel spends {seconds} in {call}.";
    if (site->count == 0)
        return;
    finding_number(finding, "calls", UNIT_COUNT, site->count);
    finding->wording = "The kernel spends {seconds} in ~{calls} calls of {call}.";
    if (site->bytes == 0)
        return;
    finding_number(finding, "bytes_per_call", UNIT_BYTES, round(site->bytes / site->count));
    finding->wording = "The kernel spends {seconds} in ~{calls} calls of {call}, which move "
                       "~{bytes_per_call} each.";
}

static void search(const struct examination *examination, GPtrArray *findings)
{
    const GArray *sites = examination->kernel->sites;
    for (guint i = 0; i < sites->len; i++) {
        const struct kernel_cost *site = kernel_cost_at(sites, i);
        if (!site->call || !*site->call || !site_is_measurable(examination, site))
            continue;
        struct finding *finding =
            finding_add(findings, &system_calls_kind, site->user, NULL, site->cycles);
        explain(examination, site, finding);
        if (can_be_batched(examination, site))
            offer_batch(examination, site, finding);
    }
}

const struct finding_kind system_calls_kind = {
    .name = "system-calls",
    .advice = "Try: make fewer calls, or ask the kernel for less in each.",
    .least_share = SHARE_GENERAL,
    .search = search,
    .is_measured = true,
    .advice_rule = ADVICE_GENERAL,
};
