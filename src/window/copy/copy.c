#include "window/copy/copy.h"

#include "base/clock.h"
#include "base/error.h"
#include "window/copy/confinement.h"
#include "window/isa/translator.h"
#include "window/proc/proc.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Far from where the kernel puts anything, so that the next copy has it free too. */
static const uint64_t USUAL_STUB_ADDRESS = UINT64_C(0x1f0000000000);

static uint64_t find_gap(const GArray *mappings)
{
    uint64_t start = USUAL_STUB_ADDRESS;
    for (guint i = 0; i < mappings->len; i++) {
        const struct vma *vma = &g_array_index(mappings, struct vma, i);
        if (vma->end > start && vma->start < start + STUB_BYTES + ARENA_BYTES)
            start = vma->end;
    }
    return start;
}

uint64_t copy_arena_address(const struct snapshot *snapshot)
{
    return find_gap(snapshot->memory.mappings) + STUB_BYTES;
}

bool copy_open(struct copy *copy, struct snapshot *snapshot, int arena_file, int64_t tick_us,
               GError **error)
{
    *copy = (struct copy){
        .memory = -1, .snapshot = snapshot, .stub_address = find_gap(snapshot->memory.mappings)};
    struct confinement confinement = {&copy->stub, copy->stub_address, snapshot->slots.file,
                                      arena_file, tick_us};
    bool is_open = shared_memory_open(&copy->stub, "linefill-stub", STUB_BYTES) &&
                   (copy->pid = confined_start(&confinement, &copy->idle_registers)) &&
                   (errno = clock_getcpuclockid(copy->pid, &copy->cpu_clock)) == 0 &&
                   (copy->memory = proc_open(copy->pid, "mem")) >= 0 && copy_map_pages(copy);
    return is_open || failure(error,
                              "linefill cannot start a confined process to copy it into (%s). That "
                              "takes Linux 5.9, with seccomp",
                              g_strerror(errno));
}

void copy_close(struct copy *copy)
{
    if (!copy->snapshot)
        return;
    if (copy->pid)
        confined_end(copy->pid);
    if (copy->memory >= 0)
        close(copy->memory);
    shared_memory_close(&copy->stub);
    *copy = (struct copy){0};
}

static guint runs_to_map(const struct copy *copy)
{
    return copy->snapshot->runs->len - copy->mapped_runs;
}

/* Writable pages are not populated, since that would copy them all. */
static void enter_stub(struct copy *copy, struct registers *registers)
{
    struct system_call calls[STUB_MOST_CALLS];
    size_t count = MIN(runs_to_map(copy), STUB_MOST_CALLS);
    for (size_t i = 0; i < count; i++) {
        const struct page_run *run =
            &g_array_index(copy->snapshot->runs, struct page_run, copy->mapped_runs++);
        calls[i] = (struct system_call){
            SYS_mmap,
            {run->address, (uint64_t)run->pages * PAGE_BYTES, run->protection,
             SNAPSHOT_MAP_FLAGS | (run->protection & PROT_WRITE ? 0 : MAP_POPULATE),
             copy->snapshot->slots.file, (uint64_t)run->slot * PAGE_BYTES}};
    }
    stub_enter(copy->stub.bytes, copy->stub_address, calls, count, registers);
}

static bool is_in_stub(const struct copy *copy, const struct registers *registers)
{
    return registers_pc(registers) - copy->stub_address < STUB_BYTES;
}

/* A tick is passed over inside the stub, where the registers are not the thread's. */
static int run_through_stub(struct copy *copy, struct registers *registers, int64_t deadline_us)
{
    if (runs_to_map(copy))
        enter_stub(copy, registers);
    int signal;
    do
        signal = confined_run(copy->pid, registers);
    while (signal == SIGALRM && is_in_stub(copy, registers) &&
           g_get_monotonic_time() < deadline_us);
    return signal;
}

bool copy_map_pages(struct copy *copy)
{
    uint64_t breakpoint = copy->stub_address + STUB_BREAKPOINT;
    while (runs_to_map(copy)) {
        struct registers registers = copy->idle_registers;
        registers_jump(&registers, breakpoint);
        enter_stub(copy, &registers);
        if (confined_run_calls(copy->pid, &registers) != SIGTRAP ||
            registers_pc(&registers) < breakpoint)
            return false;
    }
    return true;
}

static bool load_vectors(struct copy *copy, struct copy_thread *thread)
{
    if (copy->loaded == thread)
        return true;
    GBytes *vectors = copy->loaded ? tracee_get_vectors(copy->pid) : NULL;
    if (vectors) {
        g_bytes_unref(copy->loaded->vectors);
        copy->loaded->vectors = vectors;
    }
    copy->loaded = thread;
    return tracee_set_vectors(copy->pid, thread->vectors);
}

struct copy_halt copy_run(struct copy *copy, struct copy_thread *thread, int64_t deadline_us)
{
    struct registers *registers = &thread->registers;
    if (!load_vectors(copy, thread) ||
        (runs_to_map(copy) > STUB_MOST_CALLS && !copy_map_pages(copy)))
        return (struct copy_halt){0};
    registers_jump(registers, registers_pc(registers));
    int signal = run_through_stub(copy, registers, deadline_us);
    siginfo_t info = {0};
    bool is_lost = is_in_stub(copy, registers) ||
                   (signal == SIGSEGV && ptrace(PTRACE_GETSIGINFO, copy->pid, NULL, &info) != 0);
    return (struct copy_halt){is_lost ? 0 : signal, GPOINTER_TO_SIZE(info.si_addr)};
}

bool copy_write(struct copy *copy, uint64_t address, const void *bytes, size_t count)
{
    struct iovec here = {(void *)bytes, count}, there = {GSIZE_TO_POINTER(address), count};
    return copy_map_pages(copy) &&
           process_vm_writev(copy->pid, &here, 1, &there, 1, 0) == (ssize_t)count;
}

int64_t copy_cpu_us(const struct copy *copy)
{
    return clock_us(copy->cpu_clock);
}

void copy_share_cpu(const struct copy *copy, int cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) == 0)
        sched_setaffinity(copy->pid, sizeof cpus, &cpus);
}

void copy_set_urgent(const struct copy *copy, bool is_urgent)
{
    struct sched_param lowest = {is_urgent ? sched_get_priority_min(SCHED_FIFO) : 0};
    if (sched_setscheduler(0, is_urgent ? SCHED_FIFO : SCHED_OTHER, &lowest) == 0)
        sched_setscheduler(copy->pid, is_urgent ? SCHED_FIFO : SCHED_OTHER, &lowest);
}
