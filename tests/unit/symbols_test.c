/* Compiles small programs in several ways, and reads them back. */
#include "unit.h"

#include "symbols/functions.h"
#include "symbols/lines.h"
#include "symbols/names.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

static const char PROGRAM[] = "int puts(const char *);\n"
                              "volatile int cell;\n"
                              "static inline __attribute__((always_inline)) void inner(void)\n"
                              "{ cell = 1; }\n"
                              "static inline __attribute__((always_inline)) void outer(void)\n"
                              "{ inner(); }\n"
                              "__attribute__((noinline)) static void hidden(void)\n"
                              "{ outer(); }\n"
                              "int main(void) { hidden(); return puts(\"\") + 1; }\n";

struct scratch {
    char *folder;
    struct binary *binary;
    struct function_table *table;
};

static void shell(const struct scratch *scratch, const char *script)
{
    int status;
    assert_true(g_spawn_sync(scratch->folder, (char *[]){"sh", "-ec", (char *)script, NULL}, NULL,
                             G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status, NULL));
    assert_int_equal(status, 0);
}

static int enter(void **state)
{
    struct scratch *scratch = *state = g_new0(struct scratch, 1);
    scratch->folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *source = g_build_filename(scratch->folder, "p.c", NULL);
    return !g_file_set_contents(source, PROGRAM, -1, NULL);
}

static int leave(void **state)
{
    struct scratch *scratch = *state;
    function_table_free(scratch->table);
    binary_close(scratch->binary);
    shell(scratch, "rm -f ./*");
    g_rmdir(scratch->folder);
    g_free(scratch->folder);
    g_free(scratch);
    return 0;
}

/* `script` starts with a compiler, and leaves the program in p. */
static void build(struct scratch *scratch, const char *script)
{
    g_autofree char *compiler = g_strndup(script, strcspn(script, " "));
    char *found = g_find_program_in_path(compiler);
    if (!found) {
        g_clear_pointer(&compiler, g_free);
        skip();
    }
    g_free(found);
    function_table_free(scratch->table);
    binary_close(scratch->binary);
    shell(scratch, script);
    g_autofree char *program = g_build_filename(scratch->folder, "p", NULL);
    scratch->binary = binary_open(program, NULL);
    assert_non_null(scratch->binary);
    scratch->table = function_table_read(scratch->binary);
}

static const struct function_symbol *named(const struct scratch *scratch, const char *name)
{
    size_t count;
    const struct function_symbol *all = function_table_all(scratch->table, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(all[i].name, name) == 0)
            return &all[i];
    return NULL;
}

static void write_chain(void *context, size_t index, const struct source_position *chain,
                        size_t depth)
{
    for (size_t i = 0; i < depth; i++)
        g_string_append_printf(context, "%s:%u %s%s", chain[i].name, chain[i].line,
                               chain[i].inlined ? chain[i].inlined : "-",
                               i + 1 < depth ? ", " : "\n");
}

static char *chains_of(const struct scratch *scratch, const struct function_symbol *function)
{
    g_autofree uint64_t *addresses = g_new(uint64_t, function->size);
    for (uint64_t i = 0; i < function->size; i++)
        addresses[i] = function->address + i;
    GString *chains = g_string_new(NULL);
    lines_resolve(scratch->binary, addresses, function->size, write_chain, chains, NULL);
    return g_string_free(chains, FALSE);
}

static void assert_fully_read(struct scratch *scratch, const char *script)
{
    build(scratch, script);
    const struct function_symbol *hidden = named(scratch, "hidden");
    const struct function_symbol *stub = named(scratch, "puts@plt");
    assert_true(hidden && stub);
    assert_ptr_equal(function_table_at(scratch->table, hidden->address + hidden->size - 1), hidden);
    assert_ptr_equal(function_table_at(scratch->table, stub->address + 4), stub);
    uint64_t address;
    assert_true(binary_address(scratch->binary, hidden->file_offset, &address));
    assert_int_equal(address, hidden->address);
    g_autofree char *chains = chains_of(scratch, hidden);
    assert_contains(chains, "p.c:4 inner, p.c:6 outer, p.c:8 -\n");
}

static void reads_what_each_toolchain_writes(void **state)
{
    assert_fully_read(*state, "gcc -O2 -g p.c -o p");
    assert_fully_read(*state, "gcc -O2 -gdwarf-4 -gz -no-pie -Wl,-z,ibtplt p.c -o p");
    assert_fully_read(*state, "gcc -O2 -g -gsplit-dwarf p.c -o p");
    assert_fully_read(*state, "clang -O2 -g p.c -o p");
}

/* Each template is in a section of its own, so its range lists set a base address. */
static void every_byte_of_a_template_has_a_line(void **state)
{
    const struct scratch *scratch = *state;
    shell(scratch,
          "printf '#include <algorithm>\\nint main(int n, char **v) { std::sort(v, v + n); }'"
          " >s.cpp");
    build(*state, "clang++ -O2 -g s.cpp -o p");
    g_autoptr(GPtrArray) found = function_table_find(scratch->table, "std::__introsort_loop");
    assert_int_equal(found->len, 1);
    const struct function_symbol *loop = found->pdata[0];
    g_autofree char *chains = chains_of(scratch, loop);
    g_auto(GStrv) lines = g_strsplit(chains, "\n", -1);
    assert_int_equal(g_strv_length(lines) - 1, loop->size);
}

static void reads_aarch64(void **state)
{
    assert_fully_read(*state, "aarch64-linux-gnu-gcc -O2 -g p.c -o p");
}

static void tells_thumb_from_arm(void **state)
{
    const struct scratch *scratch = *state;
    assert_fully_read(*state, "arm-linux-gnueabihf-gcc -O2 -g -mthumb p.c -o p");
    assert_int_equal(named(scratch, "hidden")->address % 2, 0);
    assert_int_equal(function_table_isa(scratch->table, named(scratch, "hidden")->address),
                     ISA_THUMB);
    assert_int_equal(function_table_isa(scratch->table, named(scratch, "puts@plt")->address),
                     ISA_ARM);
}

#define SPLIT_OFF "objcopy --only-keep-debug p p.dbg; objcopy -S --add-gnu-debuglink=p.dbg p"

static void follows_a_debug_link_to_the_same_build_only(void **state)
{
    assert_fully_read(*state, "gcc -O2 -g p.c -o p;" SPLIT_OFF);
    assert_fully_read(*state, "gcc -O2 -g -Wl,--build-id=none p.c -o p;" SPLIT_OFF);
    build(*state, "gcc -O2 -g p.c -o p;" SPLIT_OFF "; gcc -O0 -g p.c -o p.dbg");
    assert_null(named(*state, "hidden"));
}

static void stripped_code_keeps_the_extent_that_its_unwind_table_gives(void **state)
{
    static const char *const builds[] = {"gcc -O2 -rdynamic p.c -o p", "gcc -O2 -no-pie p.c -o p",
                                         "gcc -O2 -static p.c -o p",
                                         "aarch64-linux-gnu-gcc -O2 p.c -o p"};
    const struct scratch *scratch = *state;
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        build(*state, builds[i]);
        struct function_symbol hidden = *named(scratch, "hidden");
        build(*state, g_str_has_prefix(builds[i], "gcc") ? "strip p" : "aarch64-linux-gnu-strip p");
        const struct function_symbol *found =
            function_table_at(scratch->table, hidden.address + hidden.size - 1);
        g_autofree char *name = g_strdup_printf("???+0x%x", (unsigned)hidden.file_offset);
        assert_non_null(found);
        assert_string_equal(found->name, name);
        assert_int_equal(found->address, hidden.address);
        assert_int_equal(found->size, hidden.size);
    }
}

static void stripped_code_is_not_given_to_its_neighbour(void **state)
{
    const struct scratch *scratch = *state;
    build(*state, "gcc -O2 -rdynamic -fno-asynchronous-unwind-tables -fno-unwind-tables p.c -o p");
    uint64_t hidden = named(scratch, "hidden")->address;
    build(*state, "strip p");
    assert_non_null(named(scratch, "main"));
    assert_null(function_table_at(scratch->table, hidden));
}

static void finds_a_function_but_not_its_stub(void **state)
{
    const struct scratch *scratch = *state;
    build(*state, "gcc -O2 p.c -o p");
    g_autoptr(GPtrArray) hidden = function_table_find(scratch->table, "hidden");
    g_autoptr(GPtrArray) stubs = function_table_find(scratch->table, "puts");
    assert_int_equal(hidden->len, 1);
    assert_ptr_equal(hidden->pdata[0], named(scratch, "hidden"));
    assert_int_equal(stubs->len, 0);
}

static void demangles(void **state)
{
    static const char *const cases[][3] = {
        {"walk.isra.0", "walk.isra.0", "walk.isra.0"},
        {"_ZN2ns4walkEP4node", "ns::walk(node*)", "ns::walk"},
        {"_Z3sumIiET_PS0_", "sum<int>(int*)", "sum"},
        {"_ZN1AltERKS_", "A::operator<(A const&)", "A::operator<"},
        {"_Znwm@plt", "operator new(unsigned long)@plt", "operator new@plt"},
        {"_ZN4list4walk17h0123456789abcdefE", "list::walk", "list::walk"},
        {"_RNvCs1234_4list4walk", "list::walk", "list::walk"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *full = name_demangle(cases[i][0]), *brief = name_brief(cases[i][0]);
        assert_string_equal(full, cases[i][1]);
        assert_string_equal(brief, cases[i][2]);
    }
}

static void matches_names_as_people_type_them(void **state)
{
    static const struct {
        const char *linked, *wanted;
        bool matches;
    } cases[] = {
        {"walk.constprop.0.isra.0", "walk", true},
        {"walk.cold", "walk", false},
        {"walk.cold", "walk.cold", true},
        {"sidewalk", "walk", false},
        {"walker", "walk", false},
        {"_ZN2ns4walkEP4node", "_ZN2ns4walkEP4node", true},
        {"_ZN2ns4walkEP4node", "walk", true},
        {"_ZN2ns4walkEP4node", "ns::walk(node *)", true},
        {"_ZN2ns4walkEP4node", "walk(int)", false},
        {"_ZN2ns4walkEP4node", "s::walk", false},
        {"_ZN2ns4walkEP4node.isra.0", "ns::walk(node*)", true},
        {"_ZN2ns4walkEP4node.cold", "ns::walk", false},
        {"_Z3sumIiET_PS0_", "sum", true},
        {"_Z3sumIiET_PS0_", "sum<int>", true},
        {"_Z3sumIiET_PS0_", "sum<long>", false},
        {"_ZN4list4walk17h0123456789abcdefE.llvm.77", "list::walk", true},
        {"_RNvCs1234_4list4walk", "walk", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (name_matches(cases[i].linked, cases[i].wanted) != cases[i].matches)
            fail_msg("%s against %s", cases[i].wanted, cases[i].linked);
}

static void disassembles_each_instruction_set(void **state)
{
    static const struct {
        enum isa isa;
        uint8_t code[4];
        size_t length;
        const char *text;
    } cases[] = {
        {ISA_X86_64, {0x48, 0x8b, 0x40, 0x08}, 4, "movq 8(%rax), %rax"},
        {ISA_X86_64, {0x75, 0x10}, 2, "jne 0x12"},
        {ISA_X86_64, {0xc5, 0xfb, 0x93, 0xc0}, 4, "kmovd %k0, %eax"},
        {ISA_I386, {0x8b, 0x40, 0x08}, 3, "movl 8(%eax), %eax"},
        {ISA_ARM, {0x08, 0x00, 0x90, 0xe5}, 4, "ldr r0, [r0, #8]"},
        {ISA_THUMB, {0x80, 0x68}, 2, "ldr r0, [r0, #8]"},
        {ISA_AARCH64, {0x00, 0x04, 0x40, 0xf9}, 4, "ldr x0, [x0, #8]"},
    };
    struct disassembler *disassembler = disassembler_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        size_t length;
        g_autofree char *text =
            disassemble(disassembler, cases[i].isa, cases[i].code, 4, 0, &length);
        assert_string_equal(text, cases[i].text);
        assert_int_equal(length, cases[i].length);
    }
    disassembler_free(disassembler);
}

/* The assembler is the judge: each line must come back as it was written. */
static void x86_reads_as_it_is_written(void **state)
{
    static const char *const lines[] = {"kmovd %k0, %eax",
                                        "vpternlogd $0xfe, %ymm2, %ymm3, %ymm4",
                                        "vpcmpub $4, (%rdi), %ymm18, %k1 {%k2}",
                                        "vpdpbusd 0x40(%rsi, %rax), %zmm1, %zmm0",
                                        "vgf2p8mulb %zmm1, %zmm2, %zmm3 {%k1} {z}",
                                        "vaesenc %ymm1, %ymm2, %ymm3",
                                        "vaddps (%rax){1to16}, %zmm1, %zmm2",
                                        "vaddps {rz-sae}, %zmm0, %zmm1, %zmm2",
                                        "vpgatherdd (%rax, %zmm1, 4), %zmm0 {%k1}",
                                        "movzbl -1(, %rcx, 8), %eax",
                                        "movslq %edi, %rdi",
                                        "movabsq $0xfff7ffffffffbff8, %r11",
                                        "movq %fs:0x28, %rax",
                                        "leaq 0x10(%rip), %rsi",
                                        "andq $0xfffffffffffffff0, %rsp",
                                        "addl $-1, %eax",
                                        "cmpb $0x80, (%rsi)",
                                        "cmovael %ecx, %eax",
                                        "setg %al",
                                        "cltq",
                                        "cvtsi2sdl (%rax), %xmm0",
                                        "lock xaddl %eax, (%rdx)",
                                        "rep stosq %rax, (%rdi)",
                                        "callq *8(%rax)",
                                        "fildll (%rsp)",
                                        "fsubrp %st(0), %st(1)",
                                        "retq",
                                        NULL};
    const struct scratch *scratch = *state;
#ifndef __x86_64__
    skip();
#endif
    g_autofree char *body = g_strjoinv("\n", (char **)lines);
    g_autofree char *script = g_strdup_printf(
        "gcc -nostdlib -x assembler - -o p <<'E'\n.globl _start\n_start:\n%s\nE", body);
    build(*state, script);
    size_t size, length;
    const uint8_t *code = binary_bytes(scratch->binary, named(scratch, "_start")->address, &size);
    struct disassembler *disassembler = disassembler_new();
    for (const char *const *line = lines; *line; line++, code += length, size -= length) {
        g_autofree char *text = disassemble(disassembler, ISA_X86_64, code, size, 0, &length);
        assert_non_null(text);
        assert_string_equal(text, *line);
    }
    disassembler_free(disassembler);
}

/* As the dynamic loader's is, which takes the first page fault of every program. */
static void an_entry_point_that_is_a_local_label_is_a_function(void **state)
{
    struct scratch *scratch = *state;
    build(scratch, "gcc -nostdlib -static -Wl,-e,0x500000,-Ttext,0x500000 -x assembler - -o p <<E\n"
                   "begin: nop\nloop: nop\nE");
    size_t count;
    function_table_all(scratch->table, &count);
    assert_int_equal(count, 1);
    assert_string_equal(function_table_at(scratch->table, 0x500001)->name, "begin");
}

static void a_body_in_the_vdso_is_named_after_the_entry_that_jumps_to_it(void **state)
{
    struct scratch *scratch = *state;
    build(scratch, "x86_64-linux-gnu-gcc -O2 -shared -nostdlib -s -xc -o p - <<END\n"
                   "__attribute__((noipa)) static int body(int x) { return 3 * x; }\n"
                   "int entry(int x) { return body(x); }\nEND\n");
    size_t count;
    const struct function_symbol *body = function_table_all(scratch->table, &count);
    assert_int_equal(count, 2);
    assert_true(body->unnamed);

    int fd = open(binary_path(scratch->binary), O_RDONLY);
    struct binary *vdso = binary_borrow(fd, VDSO_PATH, NULL);
    struct function_table *table = function_table_read(vdso);
    assert_string_equal(function_table_at(table, body->address)->name, "entry");
    function_table_free(table);
    binary_close(vdso);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(reads_what_each_toolchain_writes, enter, leave),
        cmocka_unit_test_setup_teardown(every_byte_of_a_template_has_a_line, enter, leave),
        cmocka_unit_test_setup_teardown(reads_aarch64, enter, leave),
        cmocka_unit_test_setup_teardown(tells_thumb_from_arm, enter, leave),
        cmocka_unit_test_setup_teardown(follows_a_debug_link_to_the_same_build_only, enter, leave),
        cmocka_unit_test_setup_teardown(stripped_code_keeps_the_extent_that_its_unwind_table_gives,
                                        enter, leave),
        cmocka_unit_test_setup_teardown(stripped_code_is_not_given_to_its_neighbour, enter, leave),
        cmocka_unit_test_setup_teardown(finds_a_function_but_not_its_stub, enter, leave),
        cmocka_unit_test_setup_teardown(an_entry_point_that_is_a_local_label_is_a_function, enter,
                                        leave),
        cmocka_unit_test_setup_teardown(
            a_body_in_the_vdso_is_named_after_the_entry_that_jumps_to_it, enter, leave),
        cmocka_unit_test(demangles),
        cmocka_unit_test(matches_names_as_people_type_them),
        cmocka_unit_test(disassembles_each_instruction_set),
        cmocka_unit_test_setup_teardown(x86_reads_as_it_is_written, enter, leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
