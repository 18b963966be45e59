/* Scattered addresses that are known early enough to prefetch. */
#include "diagnosis/common/kind.h"

static bool is_answered_by(const struct fix *fix)
{
    return fix->kind == FIX_PREFETCH || (fix->kind == FIX_REORDER && fix->form == FORM_POINTERS);
}

static void explain_fix(const struct fix *fix, struct finding *finding)
{
    finding->names_data = true;
    finding->wording =
        "It reads an array of pointers in order, but what they point to is scattered.";
    if (fix->kind != FIX_PREFETCH)
        return;
    finding_number(finding, "iterations_ahead", UNIT_NUMBER, (double)fix->after);
    finding->wording =
        "Its addresses are scattered, but can be worked out well before they are needed.";
}

const struct finding_kind gather_kind = {
    .name = "gather",
    .misses = MISSES_WAITED_FOR,
    .is_answered_by = is_answered_by,
    .explain_fix = explain_fix,
};
