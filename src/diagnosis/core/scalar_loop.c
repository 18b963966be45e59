/* A loop that takes one element at a time, on a CPU that could take several. */
#include "diagnosis/common/kind.h"

static bool is_answered_by(const struct fix *fix)
{
    return fix->kind == FIX_VECTORISE;
}

#define SCALAR "It takes {element_bytes} at a time, and this CPU's vectors hold {vector_bytes}. "

static void explain(const struct examination *examination, const struct fix *fix,
                    struct finding *finding)
{
    const struct machine *machine = examination->machine;
    finding_number(finding, "element_bytes", UNIT_BYTES, fix->figures[VECTOR_ELEMENT_BYTES]);
    finding_number(finding, "vector_bytes", UNIT_BYTES,
                   machine ? machine->core.vector : fix->figures[VECTOR_SUPPOSED_BYTES]);
    finding->wording = SCALAR "Its arrays are dense, and no iteration needs another's result.";
    if (fix->related[VECTOR_BRANCH]) {
        finding_subject(finding, "branch", UNIT_LINE, fix->related[VECTOR_BRANCH]);
        finding_say(finding, "The branch at {branch} is in the way: make it a select, or move it "
                             "out of the loop.");
    } else if (fix->figures[VECTOR_BRANCHES] > 1) {
        finding_number(finding, "branches", UNIT_NUMBER, fix->figures[VECTOR_BRANCHES]);
        finding_say(finding, "Each iteration has {branches} branches: any but the loop's own test, "
                             "such as a bounds check, is in the way.");
    }
    if (!fix->related[VECTOR_RELOAD])
        return;
    finding_subject(finding, "reload", UNIT_INSTRUCTION, fix->related[VECTOR_RELOAD]);
    finding->wording = SCALAR "Each iteration repeats {reload} from one address: the compiler may "
                              "fear that a store changes it.";
}

const struct finding_kind scalar_loop_kind = {
    .name = "scalar-loop",
    .as_limit = "A loop that is not vectorised is.",
    .is_answered_by = is_answered_by,
    .explain_code_fix = explain,
};
