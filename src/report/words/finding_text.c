#include "report/words/finding_text.h"

#include "report/views/figures.h"
#include "report/views/label.h"
#include "report/words/code_text.h"
#include "report/words/fix_text.h"

#include <inttypes.h>
#include <math.h>

static void append_sharer(GString *text, const struct sharer *sharer)
{
    const struct object_field *field = sharer->field;
    const struct object *object = field->object;
    const struct frame *own = frame_own(sharer->instruction->frame);
    g_autofree char *place = own ? label_line(own) : label_address(sharer->instruction);
    if (field->name && object->type)
        g_string_append_printf(text, "%s at ", field->name);
    if (object->bytes > 0)
        g_string_append_printf(text, "offset %" PRIu64 " of ", sharer->offset);
    g_string_append_printf(text, "%s%s (%s", object->blocks ? "a block from " : "", object->name,
                           place);
    if (sharer->thread != THREAD_OTHERS)
        g_string_append_printf(text, ", thread %" PRIu32, sharer->thread);
    g_string_append_c(text, ')');
}

static void append_evidence(GString *text, const struct evidence *evidence)
{
    switch (evidence->unit) {
    case UNIT_COUNT:
        g_string_append(text, text_count(evidence->value).text);
        break;
    case UNIT_BYTES:
        g_string_append(text, text_bytes((uint64_t)evidence->value).text);
        break;
    case UNIT_SHARE:
        g_string_append(text, figure_share(evidence->value).text);
        break;
    case UNIT_NUMBER:
        g_string_append_printf(text, "%.0f", evidence->value);
        break;
    case UNIT_DECIMAL:
        g_string_append_printf(text, "%g", round(evidence->value * 10) / 10);
        break;
    case UNIT_SECONDS:
        g_string_append(text, text_seconds(evidence->value).text);
        break;
    case UNIT_LEVEL:
        g_string_append(text, level_name((enum level)evidence->value));
        break;
    case UNIT_NAME:
        g_string_append(text, evidence->subject);
        break;
    case UNIT_SHARER:
        append_sharer(text, evidence->subject);
        break;
    case UNIT_LINE:
        append_line(text, evidence->subject);
        break;
    case UNIT_FUNCTION:
        append_function(text, evidence->subject);
        break;
    case UNIT_INSTRUCTION:
        append_instruction(text, evidence->subject);
        break;
    case UNIT_INSTRUCTIONS:
        append_instructions(text, evidence->subject);
        break;
    case UNIT_TARGETS:
        append_targets(text, evidence->subject);
        break;
    }
}

/* Only the wording is searched for slots, so a user's name may have braces. */
static void append_wording(GString *text, const struct finding *finding, const char *wording)
{
    g_auto(GStrv) pieces = g_strsplit_set(wording, "{}", -1);
    for (guint i = 0; pieces[i]; i++) {
        bool is_slot = i % 2 == 1;
        const struct evidence *evidence = is_slot ? finding_evidence(finding, pieces[i]) : NULL;
        if (evidence)
            append_evidence(text, evidence);
        else
            g_string_append(text, is_slot ? "?" : pieces[i]);
    }
}

static void append_data(GString *text, const struct finding *finding)
{
    g_autofree char *object = label_object(finding->object),
                    *padding = label_padding(finding->object);
    const struct evidence *used = finding_evidence(finding, "line_used_bytes"),
                          *line = finding_evidence(finding, "line_bytes");
    g_string_append_printf(text, " Data: %s", object);
    if (used && line)
        g_string_append_printf(text, "; %.0f %s of each %.0f-byte line %s used", used->value,
                               used->value == 1 ? "byte" : "bytes", line->value,
                               used->value == 1 ? "is" : "are");
    g_string_append_printf(text, ".%s", padding);
}

char *user_call_sentence(const struct instruction *call)
{
    g_autofree char *place = label_call(call);
    return g_strdup_printf("Called from %s.", place);
}

char *finding_share_text(const struct time_base *time, const struct finding *finding)
{
    static const char *const EXCESSES[] = {[EXCESS_NONE] = "",
                                           [EXCESS_OTHER_LINES] = ", with other lines",
                                           [EXCESS_NOT_WAITING] = ", besides its waits for memory"};
    return g_strdup_printf("%s of the %stime%s",
                           figure_part(time, finding->kind->is_measured, finding->share).text,
                           finding->kind->is_off_cpu ? "elapsed " : "", EXCESSES[finding->excess]);
}

char *finding_evidence_text(const struct finding *finding)
{
    GString *text = g_string_new(NULL);
    append_wording(text, finding, finding->wording);
    for (unsigned i = 0; i < MOST_FURTHER && finding->further[i]; i++)
        append_wording(g_string_append_c(text, ' '), finding, finding->further[i]);
    if (finding->names_data)
        append_data(text, finding);
    if (finding->user_call) {
        g_autofree char *call = user_call_sentence(finding->user_call);
        g_string_append_printf(text, " %s", call);
    }
    return g_string_free(text, FALSE);
}

GPtrArray *finding_advice(const struct finding *finding)
{
    GPtrArray *advice = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < finding->offers->len; i++)
        g_ptr_array_add(advice, offer_sentence(&g_array_index(finding->offers, struct offer, i)));
    if (finding->untested_advice)
        g_ptr_array_add(advice,
                        g_strconcat(finding->untested_advice,
                                    finding->kind->is_off_cpu ? "" : " That gain is not modelled.",
                                    NULL));
    if (finding->overlapped)
        g_ptr_array_add(advice,
                        g_strdup_printf("This overlaps with the function's %s finding: each "
                                        "gain is for one fix alone, and they do not add up.",
                                        finding->overlapped->kind->name));
    return advice;
}

char *finding_advice_text(const struct finding *finding)
{
    g_autoptr(GPtrArray) advice = finding_advice(finding);
    g_ptr_array_add(advice, NULL);
    return g_strjoinv(" ", (char **)advice->pdata);
}
