#include "window/copy/confinement.h"

#include "window/isa/translator.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAUNCH_STACK_BYTES = 64 << 10, FILTER_LENGTH = 15, MOST_SETUP_CALLS = 16 };

static const uint64_t USER_SPACE_END = (UINT64_C(1) << 47) - ARENA_PAGE;
static const rlim_t MOST_ADDRESS_SPACE = 256 << 20; /* the snapshot and the arena, and to spare */

/* What the calls that set it up point to. */
struct setup_data {
    char name[16];
    struct __user_cap_header_struct capability_header;
    struct __user_cap_data_struct no_capabilities[_LINUX_CAPABILITY_U32S_3];
    struct itimerval tick;
    struct sock_fprog program;
    struct sock_filter filter[FILTER_LENGTH];
};

/* It runs in linefill's memory, while its parent waits. */
static int launch(void *data)
{
    const struct confinement *confinement = data;
    sigset_t all_but_trap;
    sigfillset(&all_but_trap);
    sigdelset(&all_but_trap, SIGTRAP);
    sigprocmask(SIG_SETMASK, &all_but_trap, NULL);
    setpgid(0, 0);
    fcntl(confinement->stub->file, F_SETFD, 0);
    fcntl(confinement->snapshot_file, F_SETFD, 0);
    fcntl(confinement->arena_file, F_SETFD, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
        execve("/proc/self/exe", (char *[]){"linefill", NULL}, (char *[]){NULL});
    return errno;
}

/* With errno for one that has exited. */
static int await_signal(pid_t pid)
{
    siginfo_t info;
    while (waitid(P_PID, pid, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL) != 0)
        if (errno != EINTR)
            return 0;
    errno = info.si_code == CLD_EXITED ? info.si_status : ESRCH;
    return info.si_code == CLD_TRAPPED ? info.si_status : 0;
}

int confined_run(pid_t pid, struct registers *registers)
{
    int signal =
        tracee_set(pid, registers) && tracee_request(PTRACE_CONT, pid, 0) ? await_signal(pid) : 0;
    return signal && tracee_get(pid, registers) ? signal : 0;
}

static bool block_signals(pid_t pid, uint64_t mask)
{
    return ptrace(PTRACE_SETSIGMASK, pid, sizeof mask, &mask) == 0;
}

int confined_run_calls(pid_t pid, struct registers *registers)
{
    int signal = block_signals(pid, 1 << (SIGALRM - 1)) ? confined_run(pid, registers) : 0;
    return signal && block_signals(pid, 0) ? signal : 0;
}

void confined_end(pid_t pid)
{
    int cause = errno;
    kill(pid, SIGKILL);
    while (waitpid(pid, NULL, __WALL) < 0 && errno == EINTR)
        continue;
    errno = cause;
}

static struct system_call map_call(uint64_t address, uint64_t bytes, int protection, int file,
                                   uint64_t offset)
{
    return (struct system_call){SYS_mmap,
                                {address, bytes, protection, MAP_SHARED | MAP_FIXED, file, offset}};
}

static bool map_stub(pid_t pid, const struct confinement *confinement, struct registers *registers)
{
    if (!tracee_request(PTRACE_SETOPTIONS, pid, PTRACE_O_EXITKILL) || !tracee_get(pid, registers) ||
        ptrace(PTRACE_POKETEXT, pid, registers_pc(registers), stub_first_code) != 0)
        return false;
    registers_jump(registers, registers_pc(registers));
    registers_set_next_call(registers, map_call(confinement->stub_address, STUB_BYTES,
                                                PROT_READ | PROT_EXEC, confinement->stub->file, 0));
    if (confined_run_calls(pid, registers) != SIGTRAP)
        return false;
    errno = (int)-registers_result(registers);
    return registers_result(registers) > 0;
}

static void write_filter(struct sock_filter *filter, const struct confinement *confinement)
{
#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define REQUIRE(place, value)                                                                      \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, FILTER_LENGTH - 2 - (place))
    uint64_t pc = confinement->stub_address + STUB_AFTER_CALL;
    const struct sock_filter rules[FILTER_LENGTH] = {
        LOAD(offsetof(struct seccomp_data, arch)),
        REQUIRE(1, stub_audit_arch),
        LOAD(offsetof(struct seccomp_data, nr)),
        REQUIRE(3, SYS_mmap),
        LOAD(offsetof(struct seccomp_data, instruction_pointer)),
        REQUIRE(5, (uint32_t)pc),
        LOAD(offsetof(struct seccomp_data, instruction_pointer) + sizeof(uint32_t)),
        REQUIRE(7, pc >> 32),
        LOAD(offsetof(struct seccomp_data, args[3])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~MAP_POPULATE),
        REQUIRE(10, SNAPSHOT_MAP_FLAGS),
        LOAD(offsetof(struct seccomp_data, args[4])),
        REQUIRE(12, confinement->snapshot_file),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP)};
#undef LOAD
#undef REQUIRE
    memcpy(filter, rules, sizeof rules);
}

/* Returns how many there are. */
static size_t list_setup_calls(const struct confinement *confinement, struct system_call *calls)
{
    uint64_t stub = confinement->stub_address, arena = stub + STUB_BYTES, data = stub + STUB_SPARE;
    int kept = confinement->snapshot_file;
    struct system_call *next = calls;
#define ADD(...) (*next++ = (struct system_call){__VA_ARGS__})
#define AT(member) (data + offsetof(struct setup_data, member))
    ADD(SYS_munmap, {0, stub});
    ADD(SYS_munmap, {arena, USER_SPACE_END - arena});
    if (confinement->arena_file >= 0) {
        *next++ = map_call(arena, ARENA_GUARD, PROT_READ | PROT_WRITE, confinement->arena_file, 0);
        *next++ = map_call(arena + ARENA_TABLE, ARENA_BYTES - ARENA_TABLE, PROT_READ | PROT_EXEC,
                           confinement->arena_file, ARENA_TABLE);
    }
    if (kept > 0)
        ADD(SYS_close_range, {0, kept - 1});
    ADD(SYS_close_range, {kept + 1, ~0U});
    ADD(SYS_prctl, {PR_SET_NAME, AT(name)});
    ADD(SYS_capset, {AT(capability_header), AT(no_capabilities)});
    ADD(SYS_setitimer, {ITIMER_REAL, AT(tick)});
    ADD(SYS_prctl, {PR_SET_SECCOMP, SECCOMP_MODE_FILTER, AT(program)});
    struct timeval tick = {0, confinement->tick_us};
    struct setup_data setup = {"linefill-copy",
                               {_LINUX_CAPABILITY_VERSION_3, 0},
                               .tick = {tick, tick},
                               .program = {FILTER_LENGTH, GSIZE_TO_POINTER(AT(filter))}};
#undef ADD
#undef AT
    write_filter(setup.filter, confinement);
    memcpy(confinement->stub->bytes + STUB_SPARE, &setup, sizeof setup);
    return next - calls;
}

static bool set_up(pid_t pid, const struct confinement *confinement, struct registers *registers)
{
    struct system_call calls[MOST_SETUP_CALLS];
    uint64_t stub = confinement->stub_address;
    stub_build(confinement->stub->bytes);
    registers_jump(registers, stub + STUB_BREAKPOINT);
    stub_enter(confinement->stub->bytes, stub, calls, list_setup_calls(confinement, calls),
               registers);
    if (confined_run_calls(pid, registers) != SIGTRAP)
        return false;
    errno = (int)-registers_result(registers);
    return registers_pc(registers) > stub + STUB_BREAKPOINT;
}

/* A limit that is lower already serves as well. */
static void limit(pid_t pid)
{
    prlimit(pid, RLIMIT_CORE, &(struct rlimit){0}, NULL);
    prlimit(pid, RLIMIT_AS, &(struct rlimit){MOST_ADDRESS_SPACE, MOST_ADDRESS_SPACE}, NULL);
}

pid_t confined_start(const struct confinement *confinement, struct registers *registers)
{
    g_autofree char *stack = g_malloc(LAUNCH_STACK_BYTES);
    pid_t pid = clone(launch, stack + LAUNCH_STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD,
                      (void *)confinement);
    if (pid < 0)
        return 0;
    if (!await_signal(pid) || !map_stub(pid, confinement, registers) ||
        !set_up(pid, confinement, registers)) {
        confined_end(pid);
        return 0;
    }
    limit(pid);
    return pid;
}
