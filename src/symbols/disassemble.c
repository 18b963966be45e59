#include "symbols/disassemble.h"

#include <capstone.h>
#include <glib.h>

static const struct {
    const char *name;
    cs_arch architecture;
    cs_mode mode;
    size_t longest;
} isas[ISA_COUNT] = {
    [ISA_X86_64] = {"x86-64", CS_ARCH_X86, CS_MODE_64, LONGEST_INSTRUCTION},
    [ISA_I386] = {"i386", CS_ARCH_X86, CS_MODE_32, LONGEST_INSTRUCTION},
    [ISA_ARM] = {"arm", CS_ARCH_ARM, CS_MODE_ARM, 4},
    [ISA_THUMB] = {"thumb", CS_ARCH_ARM, CS_MODE_THUMB, 4},
    [ISA_AARCH64] = {"aarch64", CS_ARCH_ARM64, CS_MODE_ARM, 4},
};

struct disassembler {
    csh handles[ISA_COUNT]; /* each opened when first needed */
};

const char *isa_name(enum isa isa)
{
    return isas[isa].name;
}

enum isa isa_named(const char *name)
{
    for (enum isa isa = ISA_UNKNOWN; isa < ISA_COUNT; isa++)
        if (g_strcmp0(name, isas[isa].name) == 0)
            return isa;
    return ISA_UNKNOWN;
}

size_t isa_longest(enum isa isa)
{
    return isas[isa].longest;
}

struct disassembler *disassembler_new(void)
{
    return g_new0(struct disassembler, 1);
}

void disassembler_free(struct disassembler *disassembler)
{
    if (!disassembler)
        return;
    for (enum isa isa = ISA_UNKNOWN; isa < ISA_COUNT; isa++)
        if (disassembler->handles[isa])
            cs_close(&disassembler->handles[isa]);
    g_free(disassembler);
}

static csh handle_for(struct disassembler *disassembler, enum isa isa)
{
    csh *handle = &disassembler->handles[isa];
    if (!*handle && cs_open(isas[isa].architecture, isas[isa].mode, handle) == CS_ERR_OK &&
        isas[isa].architecture == CS_ARCH_X86)
        cs_option(*handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    return *handle;
}

char *disassemble(struct disassembler *disassembler, enum isa isa, const uint8_t *code, size_t size,
                  uint64_t address, size_t *length)
{
    csh handle = isa != ISA_UNKNOWN ? handle_for(disassembler, isa) : 0;
    cs_insn *decoded;
    if (!handle || cs_disasm(handle, code, size, address, 1, &decoded) != 1)
        return NULL;
    char *text = g_strchomp(g_strjoin(" ", decoded->mnemonic, decoded->op_str, NULL));
    if (length)
        *length = decoded->size;
    cs_free(decoded, 1);
    return text;
}
