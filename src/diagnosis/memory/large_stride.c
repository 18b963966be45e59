/* A walk down the columns of data that is stored by rows. */
#include "diagnosis/memory/access_site.h"

static const char WORDING[] =
    "It steps {stride_bytes} at a time, and comes back for the data in between later.";

/* Elements of a line or more waste none of it, but a long step still defeats the prefetcher. */
static double access_cycles(const struct access_site *site)
{
    bool is_costly = site->access.period < site->line_bytes ? site_wastes_lines(site)
                                                            : site->access.step >= PREFETCH_REACH;
    return site->access.shape == SHAPE_COLUMN && is_costly ? site_stall(site) : 0;
}

static void explain_access(const struct access_site *site, struct finding *finding)
{
    finding_number(finding, "element_bytes", UNIT_BYTES, (double)site->access.period);
    finding->wording = WORDING;
}

static bool is_answered_by(const struct fix *fix)
{
    return fix->kind == FIX_REORDER && (fix->form == FORM_LOOPS || fix->form == FORM_TILES);
}

static void explain_fix(const struct fix *fix, struct finding *finding)
{
    finding_number(finding, "stride_bytes", UNIT_BYTES, (double)fix->before);
    finding_number(finding, "element_bytes", UNIT_BYTES, (double)fix->after);
    finding->wording = WORDING;
    finding->names_data = true;
}

const struct finding_kind large_stride_kind = {
    .name = "large-stride",
    .advice = "Try: swap the loops, so that the inner one goes through memory in order, or work in "
              "tiles.",
    .least_share = SHARE_SPECIFIC,
    .is_exclusive = true,
    .misses = MISSES_WASTED,
    .advice_rule = ADVICE_NEEDS_FIX,
    .access_cycles = access_cycles,
    .explain_access = explain_access,
    .is_answered_by = is_answered_by,
    .explain_fix = explain_fix,
};
