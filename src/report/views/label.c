#include "report/views/label.h"

#include "base/text.h"
#include "symbols/names.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_FULL_TYPE = 80 }; /* bytes */

static const char *last_component(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *label_module(const struct module *module)
{
    return module->path ? last_component(module->path) : "code with no file";
}

const char *label_home(const struct function *function)
{
    return function_is_placeless(function) ? "no place" : label_module(function->module);
}

char *label_function(const struct function *function)
{
    if (function_is_unknown(function))
        return g_strconcat(function->name, " in ", label_module(function->module), NULL);
    return function_is_placeless(function) ? g_strdup(function->name)
                                           : name_brief(function->linked_name);
}

char *label_function_in_full(const struct function *function)
{
    if (function_is_unknown(function) || function_is_placeless(function))
        return label_function(function);
    return g_strdup_printf("%s  (%s)", function->name, label_module(function->module));
}

char *label_line(const struct frame *frame)
{
    const char *file = last_component(frame->file->name);
    return frame->line ? g_strdup_printf("%s:%u", file, frame->line) : g_strdup(file);
}

char *label_call(const struct instruction *call)
{
    return call->frame ? label_line(frame_own(call->frame)) : label_address(call);
}

char *label_owner(const struct instruction *instruction)
{
    g_autofree char *function = label_function(instruction->function);
    return label_owner_named(instruction, function);
}

char *label_owner_named(const struct instruction *instruction, const char *function)
{
    const struct frame *own = frame_own(instruction->frame);
    if (!own || !own->inlined)
        return g_strdup(function);
    g_autofree char *inlined = name_brief(own->inlined);
    return g_strconcat(inlined, " in ", function, NULL);
}

char *label_address(const struct instruction *instruction)
{
    const struct function *function = instruction->function;
    if (!function->module->path)
        return g_strdup_printf("0x%" PRIx64, instruction->address);
    if (function_is_unknown(function))
        return g_strdup_printf("%s+0x%" PRIx64, label_module(function->module),
                               instruction->address);
    g_autofree char *base = label_function(function);
    return g_strdup_printf("%s+0x%" PRIx64, base, instruction->address - function->address);
}

char *label_code(struct disassembler *disassembler, const struct instruction *instruction)
{
    return disassemble(disassembler, instruction->isa, instruction->code,
                       isa_longest(instruction->isa), instruction->address, NULL);
}

/* A long C++ type loses the template arguments of its template arguments. */
static char *brief_type(const char *type)
{
    if (strlen(type) <= LONGEST_FULL_TYPE)
        return g_strdup(type);
    GString *brief = g_string_new(NULL);
    for (int depth = 0; *type; type++) {
        depth -= *type == '>';
        if (depth < 2)
            g_string_append_c(brief, *type);
        if (*type == '<' && ++depth == 2)
            g_string_append(brief, "...");
    }
    return g_string_free(brief, FALSE);
}

char *label_object(const struct object *object)
{
    if (object->bytes == 0)
        return g_strdup(object->name);
    g_autofree char *type = object->type ? brief_type(object->type) : NULL;
    g_autofree char *size =
        g_strconcat(text_bytes(object->bytes).text, type ? " of " : NULL, type, NULL);
    return object->kind == OBJECT_HEAP
               ? g_strconcat(size, object->blocks ? " from " : " in ", object->name, NULL)
               : g_strconcat(object->name, ", ", size, NULL);
}

char *label_padding(const struct object *object)
{
    struct padding padding = object_padding(object);
    if (!padding.bytes)
        return g_strdup("");
    return g_strdup_printf(" %" PRIu64 " of each element's %" PRIu64 " bytes are padding; with its "
                           "widest fields first, it could take %" PRIu64 ".",
                           padding.bytes, object->element_bytes, padding.ordered_bytes);
}
