/* Instructions that each wait for the one before, from each iteration to the next. */
#include "diagnosis/common/kind.h"

static bool is_answered_by(const struct fix *fix)
{
    return fix->kind == FIX_ACCUMULATORS || fix->kind == FIX_INTERLEAVE;
}

/* A swap of loops that wait for no data gains by breaking their chain of adds. */
static bool is_helped_by(const struct fix *fix)
{
    return fix->kind == FIX_REORDER && fix->form == FORM_LOOPS;
}

#define CHAIN                                                                                      \
    "Each iteration waits {chain_cycles} cycles for the one before it, in a chain of "             \
    "{chain_instructions}: {chain}."

static void explain(G_GNUC_UNUSED const struct examination *examination, const struct fix *fix,
                    struct finding *finding)
{
    /* Older profiles do not have the chain. */
    finding->wording = "Each floating-point add waits for the one before it.";
    if (!fix->related[0])
        return;
    finding_number(finding, "chain_cycles", UNIT_DECIMAL, fix->figures[CHAIN_CYCLES]);
    finding_number(finding, "chain_instructions", UNIT_NUMBER, fix->figures[CHAIN_INSTRUCTIONS]);
    finding_number(finding, "chain_loads", UNIT_NUMBER, fix->figures[CHAIN_LOADS]);
    finding_subject(finding, "chain", UNIT_INSTRUCTIONS, fix);
    if (fix->figures[CHAIN_STORES] == 0)
        finding->wording = CHAIN;
    else if (fix->kind == FIX_ACCUMULATORS)
        finding->wording = CHAIN " The sum is stored every time, as it must be if the compiler "
                                 "cannot rule out that it aliases the loop's data.";
    else
        finding->wording = CHAIN " The value goes through memory; a local variable need not.";
}

const struct finding_kind dependency_chain_kind = {
    .name = "dependency-chain",
    .as_limit = "A chain of dependent instructions is.",
    .is_answered_by = is_answered_by,
    .explain_code_fix = explain,
    .is_helped_by = is_helped_by,
};
