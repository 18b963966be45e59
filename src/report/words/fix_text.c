#include "report/words/fix_text.h"

#include "base/text.h"
#include "report/views/label.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_NAMED_FIELDS = 6 };

static const struct frame *line_of(const struct instruction *instruction)
{
    const struct frame *own = instruction ? frame_own(instruction->frame) : NULL;
    return own && own->line && !own->file->system ? own : NULL;
}

/* A loop is written above its body, which may be inlined from elsewhere. */
static bool is_above(const struct frame *loop, const struct instruction *access)
{
    for (const struct frame *frame = access->frame; frame; frame = frame->caller)
        if (frame->file == loop->file && frame->inlined == loop->inlined)
            return loop->line <= frame->line;
    return false;
}

static char *reorder_text(const struct fix *fix)
{
    const struct frame *inner = line_of(fix->inner_loop), *outer = line_of(fix->outer_loop);
    if (fix->form == FORM_NODES)
        return g_strdup(fix->object->blocks > 1 ? "Allocate the nodes in the order they are walked"
                                                : "Store the nodes in the order they are walked");
    if (fix->form == FORM_POINTERS)
        return g_strdup("Allocate the records in the order of their pointers, or sort the pointers "
                        "by address");
    if (fix->form == FORM_TILES)
        return g_strdup_printf("Work in tiles of %" PRIu64 " by %" PRIu64
                               " elements, so that each line is used up while it is cached",
                               tile_side(fix->after), tile_side(fix->after));
    if (!inner || !is_above(inner, fix->instruction))
        return g_strdup_printf("Move inwards the loop that steps %s at a time through this data",
                               text_bytes(fix->after).text);
    g_autofree char *inside = label_line(inner);
    /* A loop is written above those inside it; any other line is not the loop's own. */
    if (!outer || outer->file != inner->file || outer->line >= inner->line)
        return g_strdup_printf("Move the loop that steps %s at a time inside the one at %s",
                               text_bytes(fix->after).text, inside);
    g_autofree char *outside = label_line(outer);
    return g_strdup_printf("Move the loop at %s inside the one at %s", outside, inside);
}

/* The element that the model saw may be several of the type's, or a part of one. */
static bool is_used(const struct fix *fix, const struct object_field *field)
{
    uint64_t grain = used_mask_grain(fix->before), bytes = MIN(field->bytes, fix->before);
    for (uint64_t byte = 0; byte < bytes && byte < UINT16_MAX; byte++)
        if (fix->used_mask >> (field->offset + byte) % fix->before / grain & 1)
            return true;
    return false;
}

/* NULL if they are not known. */
static char *used_fields(const struct fix *fix)
{
    const struct object *object = fix->object;
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    for (guint i = 0; i < object->fields->len; i++) {
        const struct object_field *field = object->fields->pdata[i];
        if (field->name && field->cost && is_used(fix, field) && count++ < MOST_NAMED_FIELDS)
            g_string_append_printf(names, "%s`%s`", names->len ? ", " : "", field->name);
    }
    if (count > MOST_NAMED_FIELDS)
        g_string_append_printf(names, " and %u more", count - MOST_NAMED_FIELDS);
    return count ? g_strdup(names->str) : NULL;
}

static char *pack_text(const struct fix *fix)
{
    const struct object *object = fix->object;
    uint64_t used = fix_used_bytes(fix);
    g_autofree char *fields = used ? used_fields(fix) : NULL;
    if (!fields)
        return g_strdup_printf("Keep the %s used of every %s in a separate array",
                               text_bytes(fix->after).text, text_bytes(fix->before).text);
    return g_strdup_printf("Split %s out of %s into a separate array, of %" PRIu64
                           " bytes an element instead of %" PRIu64,
                           fields, object->type, used, object->element_bytes);
}

static char *cluster_text(const struct fix *fix)
{
    g_autofree char *fields = fix_used_bytes(fix) ? used_fields(fix) : NULL;
    if (!fields)
        return g_strdup_printf("Put the %s used of every %s next to one another",
                               text_bytes(fix->after).text, text_bytes(fix->before).text);
    return g_strdup_printf("Put %s first in %s", fields, fix->object->type);
}

static char *shrink_text(const struct fix *fix)
{
    return g_strdup_printf("Order the fields of %s from the widest to the narrowest, so that it "
                           "takes %" PRIu64 " bytes instead of %" PRIu64,
                           fix->object->type, object_padding(fix->object).ordered_bytes,
                           fix->object->element_bytes);
}

static char *pad_text(const struct fix *fix)
{
    if (fix->form == FORM_ARRAYS)
        return g_strdup_printf("Put %" PRIu64 " more bytes between each array and the next",
                               fix->after);
    return g_strdup_printf("Pad each row by %" PRIu64 " bytes, to break the step of %s",
                           fix->after - fix->before, text_bytes(fix->before).text);
}

static char *huge_pages_text(const struct fix *fix)
{
    const struct object *object = fix->object;
    bool has_small_blocks = object->blocks > 1 && object->bytes / object->blocks < (2 << 20);
    if (has_small_blocks)
        return g_strdup("Put the heap in huge pages, with GLIBC_TUNABLES=glibc.malloc.hugetlb=1");
    g_autofree char *all =
        g_strdup_printf(" for the %" PRIu64 " large objects that it waits for", fix->after);
    return g_strdup_printf("Use huge pages%s, by madvise(MADV_HUGEPAGE) on memory that is aligned "
                           "to 2 MiB and not yet used",
                           fix->after > 1 ? all : "");
}

static bool is_square_root(const struct instruction *one)
{
    struct disassembler *disassembler = disassembler_new();
    g_autofree char *code =
        disassemble(disassembler, one->isa, one->code, sizeof one->code, one->address, NULL);
    disassembler_free(disassembler);
    return code && strstr(code, "sqrt");
}

static const char *reciprocal_text(const struct fix *fix)
{
    if (!fix->figures[DIVIDE_IS_FLOATING])
        return "If the divisor seldom changes, make it a constant or a power of two, or multiply "
               "by its reciprocal as libdivide does";
    return is_square_root(fix->instruction)
               ? "Do without the square root, as by comparing squares"
               : "If the divisor seldom changes, multiply by its reciprocal, which rounds "
                 "differently";
}

static const char *const PLAIN_TEXTS[FIX_KINDS] = {
    [FIX_POOL] = "Reuse the blocks, or take them from a pool or an arena",
    [FIX_SHARD] = "Give each thread data and a lock of its own, and combine them at the end",
    [FIX_ACCUMULATORS] = "Keep several partial sums in local variables and add them at the end, "
                         "which rounds differently",
    [FIX_INTERLEAVE] = "If there are independent items, work on four in the same loop",
    [FIX_MATCH_STORE] = "Put the value together in a register and store it whole, or load it in "
                        "the pieces that were stored",
    [FIX_ALIGN] = "Align the data to the size of the access",
    [FIX_BRANCHLESS] = "Work out both outcomes and select one, with arithmetic or a conditional "
                       "move, or sort the data so that the branch goes one way for long",
    [FIX_GROUP] = "If their order is free, group the items by where they branch to",
    [FIX_VECTORISE] = "Let the compiler vectorise it, with -O3, restrict pointers in local "
                      "variables or `#pragma omp simd`",
    [FIX_INLINE] = "Let the compiler inline the call, with the definition in a header, a template "
                   "in place of a function pointer, or -flto",
    [FIX_COMPACT_CODE] = "Run each part of the code on many items before the next, or shrink the "
                         "hot code with profile-guided optimisation",
};

char *fix_text(const struct fix *fix)
{
    switch (fix->kind) {
    case FIX_REORDER:
        return reorder_text(fix);
    case FIX_PACK:
        return pack_text(fix);
    case FIX_CLUSTER:
        return cluster_text(fix);
    case FIX_SHRINK:
        return shrink_text(fix);
    case FIX_PAD:
        return pad_text(fix);
    case FIX_PREFETCH:
        return g_strdup_printf("Prefetch the address that is needed %" PRIu64 " iterations ahead",
                               fix->after);
    case FIX_HUGE_PAGES:
        return huge_pages_text(fix);
    case FIX_REUSE:
        return g_strdup("Keep the memory and use it again, instead of freeing it");
    case FIX_BATCH:
        return g_strdup_printf("Move %s or more in each call, through a buffer",
                               text_bytes(fix->after).text);
    case FIX_SEPARATE:
        return g_strdup_printf(
            "Give each thread's data a line of its own, with alignas(%" PRIu64 ")", fix->after);
    case FIX_RECIPROCAL:
        return g_strdup(reciprocal_text(fix));
    default:
        return g_strdup(PLAIN_TEXTS[fix->kind]);
    }
}

/* Two digits, or three where two would hide the gain. */
static int decimals_of(double speedup)
{
    return speedup >= 9.95 ? 0 : speedup >= 1.15 ? 1 : 2;
}

/* The model keeps the instructions as they are. */
static bool may_vectorise(const struct fix *fix)
{
    return fix->kind == FIX_REORDER && fix->form == FORM_LOOPS && fix->after <= sizeof(double);
}

char *offer_sentence(const struct offer *offer)
{
    const struct function *function = offer->fix->instruction->function;
    double own = offer->function_speedup, run = offer->run_speedup;
    const char *more = may_vectorise(offer->fix) ? "; more if the compiler then vectorises it" : "";
    g_autofree char *text = fix_text(offer->fix);
    struct range range = offer->run_range;
    g_autofree char *doubt = g_strdup_printf("(%.*f to %.*f)%s", decimals_of(range.low), range.low,
                                             decimals_of(range.high), range.high, more);
    if (function_is_unknown(function) || fix_is_widespread(offer->fix->kind))
        return g_strdup_printf("%s: the run about %.*f times faster %s.", text, decimals_of(run),
                               run, doubt);
    g_autofree char *name = label_function(function);
    return g_strdup_printf("%s: %s about %.*f times faster, the run %.*f times %s.", text, name,
                           decimals_of(own), own, decimals_of(run), run, doubt);
}
