#include "symbols/plt.h"

#include <gelf.h>
#include <string.h>

enum { X86_STUB_ALIGNMENT = 8, ARM_STUB_ALIGNMENT = 4, SHORTEST_STUB = 8 }; /* bytes */

struct code {
    const uint8_t *bytes;
    size_t size; /* at least SHORTEST_STUB */
    uint64_t address;
};

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT32_FROM_LE(word);
}

/* [endbr] [bnd] jmp *SLOT. On i386, %ebx holds `got`. */
static uint64_t x86_slot(struct code code, enum isa isa, uint64_t got)
{
    size_t at = memcmp(code.bytes, "\xf3\x0f\x1e", 3) == 0 ? 4 : 0;
    at += code.bytes[at] == 0xf2;
    if (at + 6 > code.size || code.bytes[at] != 0xff)
        return 0;
    int32_t displacement = (int32_t)word_at(code.bytes + at + 2);
    if (code.bytes[at + 1] == 0x25)
        return isa == ISA_I386 ? (uint32_t)displacement : code.address + at + 6 + displacement;
    return code.bytes[at + 1] == 0xa3 ? got + displacement : 0;
}

/* adrp x16, PAGE; ldr x17, [x16, #OFFSET] */
static uint64_t aarch64_slot(struct code code)
{
    uint32_t adrp = word_at(code.bytes), ldr = word_at(code.bytes + 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    return ((code.address >> 12) + pages) * 4096 + (ldr >> 10 & 0xfff) * 8;
}

/* add ip, pc, #HIGH << 20; add ip, ip, #MIDDLE << 12; ldr pc, [ip, #LOW]! */
static uint64_t arm_slot(struct code code)
{
    if (code.size < 12 || word_at(code.bytes) >> 8 != 0xe28fc6)
        return 0;
    return code.address + 8 + (code.bytes[0] << 20) + (code.bytes[4] << 12) +
           (word_at(code.bytes + 8) & 0xfff);
}

static uint64_t got_address(Elf *elf)
{
    GElf_Shdr header;
    return gelf_getshdr(elf_section_named(elf, ".got.plt"), &header) ||
                   gelf_getshdr(elf_section_named(elf, ".got"), &header)
               ? header.sh_addr
               : 0;
}

/* Each stub runs up to the next. */
static void scan_section(const struct binary *binary, const char *name, GArray *stubs)
{
    GElf_Shdr header;
    size_t size;
    if (!gelf_getshdr(elf_section_named(binary_elf(binary), name), &header))
        return;
    const uint8_t *bytes = binary_bytes(binary, header.sh_addr, &size);
    if (!bytes || header.sh_size > size)
        return;
    enum isa isa = binary_isa(binary);
    bool x86 = isa == ISA_X86_64 || isa == ISA_I386;
    uint64_t got = got_address(binary_elf(binary));
    guint first = stubs->len;
    for (size_t at = 0; at + SHORTEST_STUB <= header.sh_size;
         at += x86 ? X86_STUB_ALIGNMENT : ARM_STUB_ALIGNMENT) {
        struct code code = {bytes + at, header.sh_size - at, header.sh_addr + at};
        struct plt_stub stub = {.address = code.address, .size = code.size};
        stub.slot = x86              ? x86_slot(code, isa, got)
                    : isa == ISA_ARM ? arm_slot(code)
                                     : aarch64_slot(code);
        if (!stub.slot)
            continue;
        if (stubs->len > first)
            g_array_index(stubs, struct plt_stub, stubs->len - 1).size -= code.size;
        g_array_append_val(stubs, stub);
    }
}

static bool read_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
    if (data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation) != NULL;
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

static const char *symbol_name(Elf *elf, size_t table, int index)
{
    Elf_Scn *section = elf_getscn(elf, table);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (index == 0 || !gelf_getshdr(section, &header) ||
        !gelf_getsym(elf_getdata(section, NULL), index, &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void name_stubs(Elf *elf, GHashTable *by_slot)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
            (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; data && read_relocation(data, i, &relocation); i++) {
            struct plt_stub *stub = g_hash_table_lookup(by_slot, &relocation.r_offset);
            if (!stub)
                continue;
            stub->target = symbol_name(elf, header.sh_link, GELF_R_SYM(relocation.r_info));
            stub->resolver = relocation.r_addend;
        }
    }
}

GArray *plt_stubs(const struct binary *binary)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    GArray *stubs = g_array_new(FALSE, FALSE, sizeof(struct plt_stub));
    for (size_t i = 0; i < G_N_ELEMENTS(sections) && binary_isa(binary) != ISA_UNKNOWN; i++)
        scan_section(binary, sections[i], stubs);
    g_autoptr(GHashTable) by_slot = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < stubs->len; i++) {
        struct plt_stub *stub = &g_array_index(stubs, struct plt_stub, i);
        g_hash_table_insert(by_slot, &stub->slot, stub);
    }
    name_stubs(binary_elf(binary), by_slot);
    return stubs;
}
