/* A sweep that uses a small part of each element. */
#include "diagnosis/memory/access_site.h"

static double access_cycles(const struct access_site *site)
{
    bool holds =
        site->access.step > 0 && site->access.step <= LARGEST_ELEMENT && site_wastes_lines(site);
    return holds ? site_stall(site) : 0;
}

static void explain_access(const struct access_site *site, struct finding *finding)
{
    const struct object_field *field = site->pattern->field;
    finding->wording =
        "It uses the data once every {stride_bytes}, and the rest of each line comes along unused.";
    if (!field->name || !field->object->type)
        return;
    finding_subject(finding, "field", UNIT_NAME, field->name);
    finding->wording = "It uses the field `{field}` once every {stride_bytes}, and the rest of "
                       "each line comes along unused.";
    /* Fields that are evenly spaced look like an unrolled loop's elements. Older profiles have such
     * a loop's whole step. */
    uint64_t element = field->object->element_bytes, step = site->access.step;
    if (element && step != element && MAX(step, element) % MIN(step, element) == 0) {
        finding_number(finding, "element_bytes", UNIT_BYTES, (double)element);
        finding->wording = "It uses the field `{field}` of elements of {element_bytes}, and the "
                           "rest of each line comes along unused.";
    }
}

static bool is_answered_by(const struct fix *fix)
{
    return fix->kind == FIX_PACK || fix->kind == FIX_CLUSTER;
}

static void explain_fix(const struct fix *fix, struct finding *finding)
{
    finding_number(finding, "element_bytes", UNIT_BYTES, (double)fix->before);
    finding_number(finding, "element_used_bytes", UNIT_BYTES, (double)fix->after);
    finding->wording = "It uses {element_used_bytes} of every {element_bytes}.";
    finding->names_data = true;
}

const struct finding_kind poor_line_use_kind = {
    .name = "poor-line-use",
    .advice = "Try: keep the fields that this loop uses in an array of their own.",
    .least_share = SHARE_SPECIFIC,
    .is_exclusive = true,
    .misses = MISSES_WASTED,
    .advice_rule = ADVICE_NEEDS_FIX,
    .access_cycles = access_cycles,
    .explain_access = explain_access,
    .is_answered_by = is_answered_by,
    .explain_fix = explain_fix,
};
