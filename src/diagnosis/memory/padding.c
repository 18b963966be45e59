/* A struct that its fields' order makes larger than it need be. */
#include "diagnosis/common/kind.h"

static bool is_answered_by(const struct fix *fix)
{
    return fix->kind == FIX_SHRINK;
}

/* The model halved the elements. The saving is taken to go with the bytes that are saved. */
static double share_of_saving(G_GNUC_UNUSED const struct examination *examination,
                              const struct fix *fix)
{
    uint64_t ordered = object_padding(fix->object).ordered_bytes;
    return ordered ? MIN(2 * (1 - (double)ordered / (double)fix->object->element_bytes), 1) : 0;
}

static void explain_fix(const struct fix *fix, struct finding *finding)
{
    finding_number(finding, "element_bytes", UNIT_BYTES, (double)fix->object->element_bytes);
    finding_number(finding, "padding_bytes", UNIT_BYTES, (double)object_padding(fix->object).bytes);
    finding->wording = "The padding between its fields is fetched with them.";
    finding->names_data = true;
}

const struct finding_kind padding_kind = {
    .name = "padding",
    .misses = MISSES_WASTED,
    .is_answered_by = is_answered_by,
    .explain_fix = explain_fix,
    .share_of_saving = share_of_saving,
};
