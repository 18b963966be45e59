#include "translate.h"

#include "capture/producer/producer.h"
#include "decode.h"
#include "guest.h"
#include "mappings.h"
#include "runs.h"
#include "turns.h"

#include <glib.h>

struct translation {
    struct qemu_block *block;
    unsigned count;
    struct effect *effects;
    enum instruction_set set;
};

static struct qemu_instruction *instruction_at(const struct translation *t, unsigned index)
{
    return qemu_plugin_tb_get_insn(t->block, index);
}

static uint64_t address_at(const struct translation *t, unsigned index)
{
    return qemu_plugin_insn_vaddr(instruction_at(t, index));
}

static unsigned thumb_length(uint64_t address)
{
    return *(const uint16_t *)guest_memory(address) >= 0xe800 ? 4 : 2;
}

/* Returns how many instructions made no sense. */
static unsigned decode_as(struct translation *t, enum instruction_set set)
{
    t->set = set;
    for (unsigned i = 0; i < t->count; i++)
        t->effects[i].length = set == SET_THUMB ? thumb_length(address_at(t, i)) : 4;
    return decode(set, guest_memory(address_at(t, 0)), t->effects, t->count);
}

static bool has_lengths_of(const struct translation *t, enum instruction_set set)
{
    for (unsigned i = 0; i < t->count; i++) {
        uint64_t address = address_at(t, i);
        size_t size = qemu_plugin_insn_size(instruction_at(t, i));
        if (set == SET_ARM ? size != 4 || address % 4 : size > thumb_length(address))
            return false;
    }
    return true;
}

/* A block never has a branch before its end, and seldom ends without one. */
static unsigned oddness_as(struct translation *t, enum instruction_set set)
{
    unsigned impossible = decode_as(t, set);
    for (unsigned i = 0; i + 1 < t->count; i++)
        impossible += t->effects[i].ending != ENDS_PLAIN;
    return 2 * impossible + (t->effects[t->count - 1].ending == ENDS_PLAIN);
}

/* QEMU does not say whether code is Arm or Thumb. The lengths settle all but a few short blocks.
 * Those stay in the set of the block before, unless it could switch and they read better so. */
static enum instruction_set set_of(struct translation *t)
{
    if (guest.is_64_bit)
        return SET_A64;
    if (!has_lengths_of(t, SET_ARM))
        return SET_THUMB;
    if (!has_lengths_of(t, SET_THUMB))
        return SET_ARM;
    const struct known_block *before = runs_latest_block();
    enum instruction_set same = before && before->is_thumb ? SET_THUMB : SET_ARM;
    enum instruction_set other = same == SET_ARM ? SET_THUMB : SET_ARM;
    if (before && before->ending < ENDS_INDIRECT)
        return same;
    return oddness_as(t, other) < oddness_as(t, same) ? other : same;
}

/* Whether it is the load and the first rotations of a marker in include/linefill.h. */
static bool is_marker(const struct translation *t, unsigned index)
{
    static const uint16_t markers[SET_COUNT][7] = {
        [SET_ARM] = {0x3000, 0xe594, 0xc1ec, 0xe1a0, 0xc6ec, 0xe1a0},
        [SET_THUMB] = {0x6823, 0xea4f, 0x0cfc, 0xea4f, 0x3c7c},
        [SET_A64] = {0x0083, 0xf940, 0x0d8c, 0x93cc, 0x358c, 0x93cc},
    };
    const uint16_t *code = guest_memory(address_at(t, index)), *marker = markers[t->set];
    /* None of them branches, so whatever follows a match is mapped. */
    while (*marker && *marker == *code++)
        marker++;
    return !*marker;
}

static uint64_t define(const struct block_builder *builder, enum block_ending ending)
{
    return stream_header(STREAM_RUN, stream_put_block(&producer_stream, builder, ending),
                         builder->access_count + block_trailing_words(ending));
}

static void watch_accesses(const struct translation *t, unsigned index, unsigned earlier_accesses,
                           bool marks)
{
    const struct effect *effect = &t->effects[index];
    qemu_on_access *call =
        effect->loads && effect->stores ? runs_on_load_and_store : runs_on_access;
    if (effect->loads || effect->stores)
        qemu_plugin_register_vcpu_mem_cb(instruction_at(t, index), marks ? runs_on_marker : call,
                                         QEMU_NO_REGISTERS, QEMU_LOADS_AND_STORES,
                                         GUINT_TO_POINTER(earlier_accesses));
}

/* QEMU's blocks can be longer than the stream's. Returns the index after this one. */
static unsigned add_block(const struct translation *t, unsigned first)
{
    static struct block_builder builder;
    block_begin(&builder, address_at(t, first), 0);
    unsigned next = first;
    for (bool full = false; !full && next < t->count; next++) {
        const struct effect *effect = &t->effects[next];
        bool marks = is_marker(t, next);
        watch_accesses(t, next, builder.access_count, marks);
        effect_add(effect, &builder);
        full = marks || builder.head.instruction_count == BLOCK_MAX_INSTRUCTIONS ||
               builder.head.op_count > BLOCK_MAX_OPS - EFFECT_MAX_OPS;
    }
    const struct effect *last = &t->effects[next - 1];
    /* It lasts for ever, as the model's copy does. */
    struct known_block *known = g_new(struct known_block, 1);
    *known = (struct known_block){.address = builder.head.address,
                                  .following = address_at(t, next - 1) + last->length,
                                  .header = define(&builder, last->ending),
                                  .access_count = builder.access_count,
                                  .ending = last->ending,
                                  .is_thumb = t->set == SET_THUMB};
    if (last->is_conditional && last->ending >= ENDS_CALL)
        known->untaken_header = define(&builder, ENDS_CONDITIONAL);
    qemu_plugin_register_vcpu_insn_exec_cb(instruction_at(t, first), runs_on_block,
                                           QEMU_NO_REGISTERS, known);
    return next;
}

static void on_translation(uint64_t plugin, struct qemu_block *block)
{
    struct translation t = {.block = block, .count = qemu_plugin_tb_n_insns(block)};
    const void *code = t.count ? qemu_plugin_insn_haddr(instruction_at(&t, 0)) : NULL;
    if (!code)
        return;
    t.effects = g_new(struct effect, t.count);
    turn_take();
    guest.base = (uintptr_t)code - address_at(&t, 0);
    mappings_report_code(address_at(&t, 0));
    decode_as(&t, set_of(&t));
    for (unsigned first = 0; first < t.count;)
        first = add_block(&t, first);
    turn_end();
    g_free(t.effects);
}

bool translate_start(uint64_t plugin)
{
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    return decode_start();
}
