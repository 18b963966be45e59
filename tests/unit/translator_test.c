/* The translator against the CPU. Two copies are made of one snapshot of a running program. One
 * runs translated and the other is single-stepped: they must run the same instructions, touch the
 * same addresses, and have the same registers after each turn. */
#include "unit.h"

#if defined(__x86_64__)

#include "window/copy/replay.h"
#include "window/isa/x86_64/dataflow.h"
#include "window/isa/x86_64/instrument.h"
#include "window/pause.h"
#include "window/proc/proc.h"

#include <cpuid.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TURN_WORDS = 512,
    USUAL_STEPS = 12000,
    MOST_ATTEMPTS = 200,
    STATUS_FLAGS = 0xcd5,
    REPEAT_STEP = 1 << 15
};
enum { XMM_OFFSET = 160, XMM_BYTES = 16, YMM_BYTES = 32, ZMM_BYTES = 64, VECTORS = 16 };

/* The parts of the XSAVE area. */
enum { YMM_HIGH = 2, MASKS = 5, ZMM_HIGH, LAST_16_ZMM };

struct stepper {
    struct copy copy;
    struct registers registers;
    unsigned steps;
};

/* LINEFILL_STEPS asks for a longer comparison. */
static unsigned enough_steps(void)
{
    const char *steps = g_getenv("LINEFILL_STEPS");
    return steps ? g_ascii_strtoull(steps, NULL, 10) : USUAL_STEPS;
}

static uint64_t gpr_of(const struct stepper *stepper, ZydisRegister reg)
{
    const struct user_regs_struct *r = &stepper->registers.all;
    const uint64_t values[] = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
                               r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15};
    return reg == ZYDIS_REGISTER_NONE ? 0 : values[ZydisRegisterGetId(reg)];
}

static const char *part_of(GBytes *state, unsigned part, unsigned *bytes)
{
    unsigned size, offset, flags, unused;
    __cpuid_count(0xd, part, size, offset, flags, unused);
    if (bytes)
        *bytes = size;
    return (const char *)g_bytes_get_data(state, NULL) + offset;
}

static const char *vector_byte(GBytes *state, unsigned id, unsigned at)
{
    if (id >= VECTORS)
        return part_of(state, LAST_16_ZMM, NULL) + (id - VECTORS) * ZMM_BYTES + at;
    if (at >= YMM_BYTES)
        return part_of(state, ZMM_HIGH, NULL) + id * YMM_BYTES + at - YMM_BYTES;
    if (at >= XMM_BYTES)
        return part_of(state, YMM_HIGH, NULL) + id * XMM_BYTES + at - XMM_BYTES;
    return (const char *)g_bytes_get_data(state, NULL) + XMM_OFFSET + id * XMM_BYTES + at;
}

static int64_t lane_of(const struct stepper *stepper, ZydisRegister reg, unsigned lane,
                       unsigned bytes)
{
    g_autoptr(GBytes) state = tracee_get_vectors(stepper->copy.pid);
    const char *value = vector_byte(state, ZydisRegisterGetId(reg), lane * bytes);
    return bytes == 4 ? *(const int32_t *)value : *(const int64_t *)value;
}

static bool is_lane_active(const struct stepper *stepper, const struct x86_instruction *instruction,
                           unsigned lane, unsigned bytes)
{
    if (instruction->decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return lane_of(stepper, instruction->operands[2].reg.value, lane, bytes) < 0;
    g_autoptr(GBytes) state = tracee_get_vectors(stepper->copy.pid);
    const uint64_t *masks = (const uint64_t *)part_of(state, MASKS, NULL);
    return masks[instruction->decoded.avx.mask.reg - ZYDIS_REGISTER_K0] >> lane & 1;
}

static uint64_t address_of(const struct stepper *stepper, const struct x86_instruction *instruction,
                           const struct x86_access *access, unsigned lane)
{
    const ZydisDecodedOperand *operand = &instruction->operands[access->operand];
    const ZydisDecodedOperandMem *memory = &operand->mem;
    if (access->index_bytes && !is_lane_active(stepper, instruction, lane, access->bytes))
        return STREAM_NO_ACCESS;
    uint64_t index = access->index_bytes
                         ? (uint64_t)lane_of(stepper, memory->index, lane, access->index_bytes)
                         : gpr_of(stepper, memory->index);
    uint64_t address = (memory->base == ZYDIS_REGISTER_RIP ? x86_next(instruction)
                                                           : gpr_of(stepper, memory->base)) +
                       index * memory->scale + memory->disp.value;
    address = instruction->decoded.address_width == 32 ? (uint32_t)address : address;
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    if (access->kind == OP_STORE &&
        (category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_CALL))
        address -= access->bytes;
    return address + (memory->segment == ZYDIS_REGISTER_FS ? stepper->registers.all.fs_base : 0);
}

/* Ticks are passed over. */
static void step(struct stepper *stepper)
{
    pid_t pid = stepper->copy.pid;
    int status;
    do {
        assert_true(tracee_request(PTRACE_SINGLESTEP, pid, 0));
        assert_int_equal(waitpid(pid, &status, 0), pid);
    } while (WSTOPSIG(status) == SIGALRM);
    assert_int_equal(WSTOPSIG(status), SIGTRAP);
    assert_true(tracee_get(pid, &stepper->registers));
    stepper->steps++;
}

static void decode_next(const struct stepper *stepper, uint8_t *code,
                        struct x86_instruction *instruction)
{
    uint64_t pc = registers_pc(&stepper->registers);
    ssize_t size = pread(stepper->copy.memory, code, ZYDIS_MAX_INSTRUCTION_LENGTH, (off_t)pc);
    x86_decode(instruction, pc, code, MAX(size, 0));
}

static bool is_repeatable(const struct x86_instruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    return mnemonic != ZYDIS_MNEMONIC_RDTSC && mnemonic != ZYDIS_MNEMONIC_RDTSCP &&
           mnemonic != ZYDIS_MNEMONIC_RDPID && mnemonic != ZYDIS_MNEMONIC_RDRAND &&
           mnemonic != ZYDIS_MNEMONIC_CPUID && mnemonic != ZYDIS_MNEMONIC_PUSHFQ &&
           instruction->flow != FLOW_SYSTEM_CALL;
}

/* Each round's addresses must lie in one of the pieces that follow the instruction's run. */
static void step_repeat(struct stepper *stepper, const struct x86_instruction *instruction,
                        const uint64_t *pieces, size_t piece_count)
{
    unsigned stride = 1 + instruction->access_count;
    bool is_cut = instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_REP &&
                  stepper->registers.all.rcx >= 2 * REPEAT_STEP;
    for (unsigned round = 0; registers_pc(&stepper->registers) == instruction->address &&
                             !(is_cut && round == REPEAT_STEP);
         round++) {
        for (unsigned i = 0; stepper->registers.all.rcx && i < instruction->access_count; i++) {
            uint64_t address = address_of(stepper, instruction, &instruction->accesses[i], 0);
            size_t piece = (address - pieces[1 + i]) / PIECE_BYTES;
            assert_true(piece < piece_count);
            assert_int_equal(pieces[piece * stride + 1 + i], address - address % PIECE_BYTES);
        }
        step(stepper);
    }
}

/* Returns the next run, or NULL at an instruction whose result differs from run to run. */
static const uint64_t *step_block(struct stepper *stepper, const struct trace *trace,
                                  const uint64_t *run)
{
    uint32_t id = stream_argument(*run);
    const struct trace_block *block = &g_array_index(trace->blocks, struct trace_block, id);
    const uint64_t *word = run + 1, *next = word + stream_words(*run);
    assert_int_equal(registers_pc(&stepper->registers), block->address);
    for (uint64_t pc = block->address; pc < block->address + block->bytes;) {
        uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
        struct x86_instruction instruction;
        decode_next(stepper, code, &instruction);
        pc = x86_next(&instruction);
        if (!is_repeatable(&instruction))
            return NULL;
        if (instruction.flow == FLOW_REPEAT) {
            size_t count = 0;
            for (; next < trace->words + trace->count && stream_argument(*next) == id + 1; count++)
                next += 1 + stream_words(*next);
            step_repeat(stepper, &instruction, word, count);
            return next;
        }
        for (unsigned i = 0; i < instruction.access_count; i++)
            for (unsigned lane = 0; lane < instruction.accesses[i].lanes; lane++)
                assert_int_equal(*word++,
                                 address_of(stepper, &instruction, &instruction.accesses[i], lane));
        /* A page fault in the middle of a gather or scatter ends the step early. */
        do
            step(stepper);
        while (instruction.flow == FLOW_NEXT &&
               registers_pc(&stepper->registers) == instruction.address);
    }
    if (block->ending >= ENDS_CALL && block->ending != ENDS_RETURN)
        assert_int_equal(*word, registers_stack(&stepper->registers));
    assert_ptr_equal(word + block_trailing_words(block->ending), next);
    return next;
}

static void assert_same_state(const struct stepper *stepper, const struct window_replay *replay)
{
    struct user_regs_struct a = stepper->registers.all, b = replay->threads->state.registers.all;
    assert_memory_equal(&a, &b, offsetof(struct user_regs_struct, orig_rax));
    assert_int_equal(a.rip, b.rip);
    assert_int_equal(a.rsp, b.rsp);
    assert_int_equal(a.eflags & STATUS_FLAGS, b.eflags & STATUS_FLAGS);
    g_autoptr(GBytes) own = tracee_get_vectors(stepper->copy.pid),
                      translated = tracee_get_vectors(replay->copy.pid);
    assert_memory_equal((const char *)g_bytes_get_data(own, NULL) + XMM_OFFSET,
                        (const char *)g_bytes_get_data(translated, NULL) + XMM_OFFSET,
                        VECTORS * XMM_BYTES);
    static const unsigned parts[] = {YMM_HIGH, MASKS, ZMM_HIGH, LAST_16_ZMM};
    unsigned count = __builtin_cpu_supports("avx512f") ? G_N_ELEMENTS(parts)
                                                       : __builtin_cpu_supports("avx") != 0;
    for (unsigned i = 0, bytes; i < count; i++) {
        const char *expected = part_of(own, parts[i], &bytes);
        assert_memory_equal(expected, part_of(translated, parts[i], NULL), bytes);
    }
}

/* The translated copy may have been given more pages. */
static bool catch_up(struct stepper *stepper)
{
    return copy_map_pages(&stepper->copy) && tracee_set(stepper->copy.pid, &stepper->registers);
}

/* Returns how many turns were compared to their end. */
static unsigned compare(struct stepper *stepper, struct window_replay *replay)
{
    struct window *window = window_new(1 << 20);
    struct trace *trace = &window->trace;
    const uint64_t *run = trace->words + 1; /* after the thread's number */
    unsigned turns = 0;
    while (run && stepper->steps < enough_steps() && window_replay_round(replay, trace)) {
        assert_true(catch_up(stepper));
        while (run && run < trace->words + trace->count)
            run = step_block(stepper, trace, run);
        run = replay->threads->state.has_ended ? NULL : run; /* in the middle of a block */
        if (run)
            assert_same_state(stepper, replay);
        turns += run != NULL;
    }
    window_free(window);
    return turns;
}

static unsigned compare_copies(struct pause *pause, struct translator *translator, unsigned *steps)
{
    struct snapshot *snapshot = pause->snapshot;
    const GArray *starts = pause->starts;
    const struct copy_thread *start = &g_array_index(starts, struct thread_start, 0).state;
    struct stepper stepper = {.registers = start->registers};
    struct window_replay replay;
    assert_true(window_replay_open(&replay, snapshot, starts, translator, NULL));
    assert_true(copy_open(&stepper.copy, snapshot, -1, G_USEC_PER_SEC / 2, NULL));
    assert_true(tracee_set_vectors(stepper.copy.pid, start->vectors));
    registers_jump(&stepper.registers, registers_pc(&stepper.registers));
    translator_watch(translator, pause->pace.watches, pause->pace.count);
    replay.turn_words = TURN_WORDS;
    unsigned turns = compare(&stepper, &replay);
    *steps += stepper.steps;
    copy_close(&stepper.copy);
    window_replay_close(&replay);
    return turns;
}

static unsigned pause_and_compare(pid_t pid, struct snapshot *snapshot,
                                  struct translator *translator, unsigned *steps)
{
    static const atomic_bool never;
    struct window_request request = {pid, {{pid, 1}}, 1, .should_end = &never};
    struct pause pause = {&request, snapshot, &(struct window_toll){0},
                          .starts = thread_starts_new()};
    assert_true(snapshot_begin(snapshot, pid));
    bool is_taken = pause_take(&pause, NULL);
    pace_meter_stop(&pause.pace);
    unsigned turns = is_taken ? compare_copies(&pause, translator, steps) : 0;
    snapshot_end(snapshot);
    g_array_unref(pause.starts);
    g_free(pause.obstacle);
    return turns;
}

/* The child runs `body`, or else the shell's `command`, until it is killed. */
static void check_program(void (*body)(void), const char *command)
{
    skip_unless_ptrace_works();
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        while (body)
            body();
        execlp("bash", "bash", "-c", command, NULL);
        _exit(1);
    }
    g_usleep(G_USEC_PER_SEC / 4);
    struct translator *translator = translator_new();
    struct snapshot *snapshot = snapshot_new();
    unsigned turns = 0, steps = 0;
    for (unsigned i = 0; i < MOST_ATTEMPTS && (turns == 0 || steps < enough_steps()); i++)
        turns += pause_and_compare(pid, snapshot, translator, &steps);
    snapshot_free(snapshot);
    translator_free(translator);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    print_message("%u instructions were stepped\n", steps);
    assert_true(turns > 0 && steps >= enough_steps());
}

static void test_gzip(void **state)
{
    check_program(NULL, "exec gzip -9 < <(seq 1000000000) > /dev/null");
}

static void test_python(void **state)
{
    check_program(NULL,
                  "exec /usr/bin/python3 -c 'while 1: sorted({str(i): i / 7 for i in range(99)})'");
}

static void test_bash(void **state)
{
    check_program(NULL, "while :; do x=$((x + 1)); y=${x//1/two}; done");
}

__attribute__((used)) static uint64_t cells[64], big[9000];

/* Forms that compilers seldom make, and flags that live across every kind of block ending. */
static void rare_forms(void)
{
    __asm__ volatile("lea -256(%%rsp), %%rsp\n"
                     "lea cells(%%rip), %%rsi; lea 100(%%rsi), %%rdi; mov $77, %%ecx; rep movsb\n"
                     "xor %%ecx, %%ecx; rep stosq\n"
                     "lea cells(%%rip), %%rdi; mov $200, %%ecx; mov $0x5a, %%al; repne scasb\n"
                     "movsq; mov $3, %%ecx; 1: adcq $5, cells+8(%%rip); loop 1b; jrcxz 2f; ud2\n"
                     "2: mov $0x7fffffffffffffff, %%rax; add $1, %%rax\n"
                     "pushq cells(%%rip); lea 3f(%%rip), %%rax; mov %%rax, cells+16(%%rip)\n"
                     "call *cells+16(%%rip); jmp 4f; 3: ret $8\n"
                     "4: jo 5f; ud2; 5: stc; lea 6f(%%rip), %%r8; jmp *%%r8; 6: jc 7f; ud2\n"
                     "7: mov %%fs:0, %%r9; xchg %%r9, cells+24(%%rip); lock incl cells+32(%%rip)\n"
                     "mov cells+8(%%rip), %%ah; cmpb $1, cells(%%rip); prefetcht0 (%%eax,%%ecx,2)\n"
                     "lea cells(%%rip), %%r12; lea 8(%%r12), %%r13; xor %%r10d, %%r10d\n"
                     "add (%%r12), %%rbx; add (%%r13), %%rdx; add (%%r13,%%r10,8), %%r11\n"
                     "add %%rbp, %%r14; add %%r15, %%r8; add %%rsi, %%rdi; add %%r9, %%rcx\n"
                     "add %%rax, cells+40(%%rip); movnti %%rax, cells+48(%%rip)\n"
                     "fldl cells+8(%%rip); fstpl cells+56(%%rip); pshufd $1, %%xmm1, %%xmm9\n"
                     "lea 256(%%rsp), %%rsp"
                     :
                     :
                     : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12",
                       "r13", "r14", "xmm9", "memory", "cc");
}

static void test_rare_forms(void **state)
{
    check_program(rare_forms, NULL);
}

static void long_fill(void)
{
    __asm__ volatile("lea big(%%rip), %%rdi; mov $66000, %%ecx; rep stosb"
                     :
                     :
                     : "rcx", "rdi", "memory");
}

static void test_a_long_rep_goes_in_steps(void **state)
{
    check_program(long_fill, NULL);
}

__attribute__((used)) static const int32_t indices[8] = {5, 0, -3, 9, 2, 40, 7, 1},
                                           masks[8] = {-1, 0, -1, -1, 0, -1, -1, -1};

static void gathers(void)
{
    __asm__ volatile("lea cells+64(%%rip), %%r9; vmovdqu indices(%%rip), %%ymm10\n"
                     "vmovdqu masks(%%rip), %%ymm2; vpgatherdd %%ymm2, 4(%%r9,%%ymm10,4), %%ymm0\n"
                     "vmovdqu masks(%%rip), %%ymm2; vgatherdpd %%ymm2, (%%r9,%%xmm10,8), %%ymm0\n"
                     "vpmovsxdq indices(%%rip), %%ymm3; vpcmpeqd %%xmm2, %%xmm2, %%xmm2\n"
                     "vpgatherqd %%xmm2, (%%r9,%%ymm3,2), %%xmm0; vpaddd %%ymm0, %%ymm1, %%ymm1"
                     :
                     :
                     : "r9", "xmm0", "xmm1", "xmm2", "xmm3", "xmm10", "memory");
}

static void test_gathers(void **state)
{
    if (!__builtin_cpu_supports("avx2"))
        skip();
    check_program(gathers, NULL);
}

__attribute__((used)) static const int32_t wide_indices[16] = {5, 0, -3, 9,  2,  40, 7,  1,
                                                               8, 8, 31, -9, 17, 3,  22, 6};

__attribute__((target("avx512f"))) static void wide_forms(void)
{
    __asm__ volatile("lea cells+128(%%rip), %%r9; vmovdqu32 wide_indices(%%rip), %%zmm18\n"
                     "vmovdqa32 %%zmm18, %%zmm3; mov $0xb6d9, %%eax; kmovw %%eax, %%k1\n"
                     "vpgatherdd 4(%%r9,%%zmm18,4), %%zmm0%{%%k1%}; kmovw %%eax, %%k2\n"
                     "vpaddd wide_indices(%%rip)%{1to16%}, %%zmm0, %%zmm1%{%%k2%}%{z%}\n"
                     "vpscatterdd %%zmm1, 64(%%r9,%%zmm3,2)%{%%k2%}; kmovw %%eax, %%k1\n"
                     "vpmovsxdq %%ymm3, %%zmm19; vgatherqpd (%%r9,%%zmm19,8), %%zmm0%{%%k1%}\n"
                     "vpaddq 128(%%r9), %%zmm0, %%zmm1; vmovdqu64 %%zmm1, cells(%%rip)"
                     :
                     :
                     : "rax", "r9", "xmm0", "xmm1", "xmm3", "xmm18", "xmm19", "k1", "k2", "memory");
}

static void test_avx512(void **state)
{
    if (!__builtin_cpu_supports("avx512f"))
        skip();
    check_program(wide_forms, NULL);
}

/* Not every CPU can run these, so their translation is read instead. */
static void test_avx512_is_translated(void **state)
{
    static const uint8_t code[] = {
        0x62, 0xf1, 0x7c, 0x48, 0x58, 0x05, 0x00, 0x01,
        0x00, 0x00,                                     /* vaddps zmm0, zmm0, [rip+256] */
        0x62, 0xf2, 0x7d, 0x41, 0x90, 0x4c, 0x97, 0x01, /* vpgatherdd zmm1{k1}, [rdi+zmm18*4+4] */
        0xc3};
    static const char *const wanted[] = {
        "mov eax, 0x110A",      "vaddps zmm0, zmm0, [rax]",
        "lea rax, [rdi+0x04]",  "vmovdqu64 [r15+0x18], zmm18",
        "kmovw [r15+0x58], k1", "vpgatherdd zmm1 {k1}, [rdi+zmm18*4+0x04]"};
    uint8_t translated[LONGEST_TRANSLATION];
    struct emitter out = {translated, 0};
    struct translation translation = {.address = 0x1000};
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(struct field));
    g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) definitions = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    assert_true(instrument_block(&out, &(struct instrumentation){0, fields, definitions, watched},
                                 code, sizeof code - 1, 1, &translation));
    g_autoptr(GString) listing = g_string_new(NULL);
    ZydisDisassembledInstruction one;
    for (size_t at = 0; at < out.at; at += one.info.length) {
        assert_true(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at,
                                                       translated + at, out.at - at, &one)));
        g_string_append_printf(listing, "%s\n", one.text);
    }
    g_string_replace(listing, "zmmword ptr ", "", 0);
    g_string_replace(listing, "dword ptr ", "", 0);
    g_string_replace(listing, "word ptr ", "", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        if (!strstr(listing->str, wanted[i]))
            fail_msg("no '%s' in\n%s", wanted[i], listing->str);
    struct field gather = g_array_index(fields, struct field, 1);
    assert_true(gather.kind == FIELD_BIT_MASKED && gather.lanes == 16 && gather.index_bytes == 4 &&
                gather.element_bytes == 4 && gather.scale == 4);
}

static void test_an_access_of_unknown_size_ends_a_window(void **state)
{
    static const uint8_t tileloadd[] = {0xc4, 0xe2, 0x7b, 0x4b, 0x04, 0x08},
                         ldtilecfg[] = {0xc4, 0xe2, 0x78, 0x49, 0x00};
    struct x86_instruction instruction;
    x86_decode(&instruction, 0, tileloadd, sizeof tileloadd);
    assert_int_equal(instruction.flow, FLOW_UNKNOWN);
    x86_decode(&instruction, 0, ldtilecfg, sizeof ldtilecfg);
    assert_int_not_equal(instruction.flow, FLOW_UNKNOWN);
}

int main(void)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gzip),
        cmocka_unit_test(test_python),
        cmocka_unit_test(test_bash),
        cmocka_unit_test(test_rare_forms),
        cmocka_unit_test(test_a_long_rep_goes_in_steps),
        cmocka_unit_test(test_gathers),
        cmocka_unit_test(test_an_access_of_unknown_size_ends_a_window),
        cmocka_unit_test(test_avx512),
        cmocka_unit_test(test_avx512_is_translated)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

static void test_translator(void **state)
{
    skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_translator)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
