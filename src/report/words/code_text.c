#include "report/words/code_text.h"

#include "report/views/label.h"

void append_line(GString *text, const struct instruction *instruction)
{
    const struct frame *own = frame_own(instruction->frame);
    g_autofree char *place = own ? label_line(own) : label_address(instruction);
    g_string_append(text, place);
}

void append_function(GString *text, const struct instruction *instruction)
{
    g_autofree char *name = label_function(instruction->function);
    g_string_append(text, name);
}

void append_instruction(GString *text, const struct instruction *one)
{
    struct disassembler *disassembler = disassembler_new();
    g_autofree char *code =
        disassemble(disassembler, one->isa, one->code, sizeof one->code, one->address, NULL);
    disassembler_free(disassembler);
    if (code)
        g_string_append_printf(text, "`%s`", code);
    else
        append_line(text, one);
}

void append_instructions(GString *text, const struct fix *fix)
{
    for (unsigned i = 0; i < FIX_RELATED && fix->related[i]; i++) {
        g_string_append(text, i ? ", " : "");
        append_instruction(text, fix->related[i]);
    }
    bool is_chain = fix->kind == FIX_INTERLEAVE || fix->kind == FIX_ACCUMULATORS;
    if (is_chain && fix->figures[CHAIN_INSTRUCTIONS] > FIX_RELATED)
        g_string_append(text, " and more");
}

/* A template's instances have one label, which is listed once. */
void append_targets(GString *text, const struct fix *fix)
{
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < FIX_RELATED && fix->related[i]; i++) {
        g_autoptr(GString) label = g_string_new(NULL);
        if (fix->related[i]->function == fix->instruction->function)
            append_line(label, fix->related[i]);
        else
            append_function(label, fix->related[i]);
        if (g_hash_table_add(listed, g_strdup(label->str)))
            g_string_append_printf(text, "%s%s", i ? ", " : "", label->str);
    }
}
