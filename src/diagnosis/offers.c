#include "diagnosis/offers.h"

#include "diagnosis/accesses.h"
#include "diagnosis/common/levels.h"
#include "diagnosis/common/user_code.h"
#include "diagnosis/kinds.h"
#include "diagnosis/runtime/allocator.h"
#include "diagnosis/runtime/lock_contention.h"

static const double WORTH_OFFERING = 1.03; /* for the run */
static const double WORTH_A_FINDING = 1.1; /* the same, where no rule saw a problem */
static const double LEAST_LEFT = 0.001;    /* of the time, so that a speed-up is finite */

/* The kind of finding that a fix gets, if it has none to join. NULL for a fix that no kind takes.
 */
static const struct finding_kind *kind_raised_by(const struct fix *fix)
{
    const struct finding_kind *const *kind = finding_kinds;
    while (*kind &&
           !(((*kind)->explain_fix || (*kind)->explain_code_fix) && (*kind)->is_answered_by(fix)))
        kind++;
    return *kind;
}

static bool is_same_use(const struct finding *finding, const struct fix *fix)
{
    bool covers_data = finding->object == fix->object ||
                       (finding->object && fix_spans_objects(fix->kind) && fix->after > 1);
    return covers_data && (finding->kind->spans_functions || fix->kind == FIX_SHRINK ||
                           finding->instruction->function == fix->instruction->function);
}

static bool answers(const struct fix *fix, const struct finding *finding)
{
    return is_same_use(finding, fix) && finding->kind->is_answered_by &&
           finding->kind->is_answered_by(fix);
}

static bool shortens_same_misses(const struct fix *fix, const struct finding *finding)
{
    enum miss_role role = finding->kind->misses;
    return is_same_use(finding, fix) && role != MISSES_UNRELATED && role != MISSES_LENGTHENED &&
           kind_raised_by(fix)->misses != MISSES_UNRELATED;
}

/* The finding that the fix answers, or else the costliest about the same misses. */
static struct finding *finding_for(const GPtrArray *findings, const struct fix *fix)
{
    struct finding *best = NULL;
    for (guint i = 0; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];
        if (answers(fix, finding) && finding->kind->misses != MISSES_LENGTHENED)
            return finding;
        if ((shortens_same_misses(fix, finding) || answers(fix, finding)) &&
            (!best || finding->cycles > best->cycles))
            best = finding;
    }
    return best;
}

/* With neither a type nor a stride, what looks like an element may be an allocator's alignment. */
static bool has_elements(const struct fix *fix)
{
    const struct object *object = fix->object;
    return fix->form != FORM_NODES ||
           (object->type && object->element_bytes && fix->before % object->element_bytes == 0);
}

/* Then there is nothing to split off, and ordering the fields is the fix. */
static bool leaves_only_padding(const struct fix *fix)
{
    uint64_t ordered = object_padding(fix->object).ordered_bytes;
    return fix->kind == FIX_PACK && ordered && fix_used_bytes(fix) >= ordered;
}

/* The data is the user's, wherever the code is. */
static bool can_be_made(const struct fix *fix)
{
    if (fix->kind == FIX_SEPARATE) /* a lock's words belong together */
        return !function_is_lock(fix->instruction->function);
    if (function_is_allocator(fix->instruction->function) && !fix_is_widespread(fix->kind) &&
        fix->kind != FIX_HUGE_PAGES)
        return false;
    if (fix->kind == FIX_PACK || fix->kind == FIX_CLUSTER)
        return has_elements(fix) && !leaves_only_padding(fix);
    bool changes_loop =
        fix->kind == FIX_PREFETCH ||
        (fix_is_for_core(fix->kind) && !fix_is_widespread(fix->kind) && fix->kind != FIX_ALIGN) ||
        (fix->kind == FIX_REORDER && (fix->form == FORM_LOOPS || fix->form == FORM_TILES));
    return !changes_loop || !is_library_code(fix->instruction);
}

/* Where most of a program's own prefetches are in time, the best distance is finer than the model.
 */
static bool is_made_already(const struct profile *profile, const GPtrArray *findings,
                            const struct fix *fix)
{
    for (guint i = 0; i < findings->len; i++)
        if (answers(fix, findings->pdata[i]))
            return false;
    return fix->kind == FIX_PREFETCH &&
           function_prefetches(profile, fix->instruction->function, fix->object);
}

static bool is_void(const GPtrArray *findings, const struct fix *fix)
{
    for (guint i = 0; fix_is_for_core(fix->kind) && i < findings->len; i++) {
        const struct finding *finding = findings->pdata[i];
        if (finding->kind->voids_code_fixes &&
            finding->instruction->function == fix->instruction->function)
            return true;
    }
    return false;
}

static double speedup(double saved_share)
{
    return 1 / MAX(1 - saved_share, LEAST_LEFT);
}

static double *function_cycles(const struct profile *profile)
{
    double *cycles = g_new0(double, profile->functions->len);
    for (guint i = 0; i < profile->instructions->len; i++) {
        const struct instruction *instruction = profile->instructions->pdata[i];
        cycles[instruction->function->id - 1] +=
            (double)cost_value(instruction->cost, METRIC_CYCLES);
    }
    return cycles;
}

static int best_first(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    return (a->run_speedup < b->run_speedup) - (a->run_speedup > b->run_speedup);
}

static double share_of_saving(const struct examination *examination, const struct fix *fix)
{
    const struct finding_kind *kind = kind_raised_by(fix);
    if (!kind || speedup(time_share(examination->time, fix->run_saving)) < WORTH_OFFERING)
        return 0;
    return kind->share_of_saving ? kind->share_of_saving(examination, fix) : 1;
}

static GArray *worthwhile_offers(const struct examination *examination, const GPtrArray *findings)
{
    const struct profile *profile = examination->profile;
    GArray *offers = g_array_new(FALSE, FALSE, sizeof(struct offer));
    g_autofree double *cycles = function_cycles(profile);
    for (guint i = 0; i < profile->fixes->len; i++) {
        const struct fix *fix = profile->fixes->pdata[i];
        double share = share_of_saving(examination, fix);
        struct offer offer = {fix,
                              speedup(share * ratio(fix->function_saving,
                                                    cycles[fix->instruction->function->id - 1])),
                              .run_speedup =
                                  speedup(share * time_share(examination->time, fix->run_saving))};
        if (offer.run_speedup >= WORTH_OFFERING && can_be_made(fix) && !is_void(findings, fix) &&
            !is_made_already(profile, findings, fix))
            g_array_append_val(offers, offer);
    }
    g_array_sort(offers, best_first);
    return offers;
}

static struct finding *finding_helped_by(const GPtrArray *findings, const struct fix *fix)
{
    for (guint i = 0; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];
        if (finding->kind->is_helped_by && finding->kind->is_helped_by(fix) &&
            finding->instruction->function == fix->instruction->function)
            return finding;
    }
    return NULL;
}

static struct finding *raise_finding(const struct examination *examination, GPtrArray *findings,
                                     const struct fix *fix)
{
    struct finding *finding =
        finding_add(findings, kind_raised_by(fix), fix->instruction, fix->object,
                    share_of_saving(examination, fix) * fix->run_saving);
    finding_number(finding, "saved_cycles", UNIT_COUNT, (double)finding->cycles);
    if (finding->kind->explain_code_fix)
        finding->kind->explain_code_fix(examination, fix, finding);
    else
        finding->kind->explain_fix(fix, finding);
    return finding;
}

static void place_offer(const struct examination *examination, GPtrArray *findings,
                        struct offer offer)
{
    const struct fix *fix = offer.fix;
    struct finding *finding = finding_for(findings, fix);
    finding = finding ? finding : finding_helped_by(findings, fix);
    if (!finding && (offer.run_speedup < WORTH_A_FINDING || fix->run_saving < LEAST_FINDING_CYCLES))
        return;
    finding = finding ? finding : raise_finding(examination, findings, fix);
    g_array_append_val(finding->offers, offer);
    g_array_sort(finding->offers, best_first);
}

/* A finding that other fixes can help must be there before they are placed. */
static void place_offers(const struct examination *examination, GPtrArray *findings,
                         const GArray *offers)
{
    for (int early = 1; early >= 0; early--)
        for (guint i = 0; i < offers->len; i++) {
            struct offer offer = g_array_index(offers, struct offer, i);
            if ((kind_raised_by(offer.fix)->is_helped_by != NULL) == early)
                place_offer(examination, findings, offer);
        }
}

/* A template in a system header was chosen by the user, who cannot mend it but can choose another.
 * So its fault is told, with no promise. */
static void add_findings_in_headers(const struct examination *examination, GPtrArray *findings)
{
    const struct profile *profile = examination->profile;
    for (guint i = 0; i < profile->fixes->len; i++) {
        const struct fix *fix = profile->fixes->pdata[i];
        if (!fix_is_for_core(fix->kind) || can_be_made(fix) ||
            function_is_of_runtime(fix->instruction->function))
            continue;
        double saving = share_of_saving(examination, fix) * fix->run_saving;
        if (saving >= LEAST_FINDING_CYCLES &&
            speedup(time_share(examination->time, saving)) >= WORTH_A_FINDING &&
            !finding_for(findings, fix) && !is_void(findings, fix))
            raise_finding(examination, findings, fix)->untested_advice =
                "Try: call this library code less often, or use another container or algorithm.";
    }
}

/* Whether the model had its say on the finding's own remedy. Older profiles have no fixes. */
static bool was_tested(const struct profile *profile, const struct finding *finding)
{
    bool tried_data = false;
    for (guint i = 0; i < profile->fixes->len; i++) {
        const struct fix *fix = profile->fixes->pdata[i];
        if (answers(fix, finding))
            return true;
        tried_data |= fix->object != NULL;
    }
    return tried_data && finding->kind->advice_rule == ADVICE_NEEDS_FIX;
}

void offers_add(const struct examination *examination, GPtrArray *findings)
{
    if (examination->profile->fixes->len > 0) {
        g_autoptr(GArray) offers = worthwhile_offers(examination, findings);
        place_offers(examination, findings, offers);
    }
    for (guint i = findings->len; i-- > 0;) {
        struct finding *finding = findings->pdata[i];
        enum advice_rule rule = finding->kind->advice_rule;
        bool is_tested = was_tested(examination->profile, finding);
        bool has_offer = finding->offers->len > 0;
        if (is_tested && !has_offer && rule != ADVICE_BEYOND_FIX)
            g_ptr_array_remove_index(findings, i);
        else if (!has_offer || !(is_tested || rule == ADVICE_GENERAL))
            finding->untested_advice = finding->kind->advice;
    }
    add_findings_in_headers(examination, findings);
}
