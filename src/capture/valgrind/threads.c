#include "threads.h"

#include "capture/producer/producer.h"
#include "rep_string.h"

#include "pub_tool_libcbase.h"
#include "pub_tool_machine.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"

/* Valgrind's own turn is 100,000 blocks, too long to show threads contending. The model
 * interleaves the turns more finely still. */
enum { TURN_BLOCKS = 2000, YIELDING_TURNS = 8 };

struct thread {
    UInt number; /* Valgrind reuses its ids */
    HWord repeat_under_way;
    Addr interrupted; /* by a signal whose handler is about to start; else 0 */
};

static struct thread *threads;
static ThreadId running = 1;
static UInt started, alive;
static UInt turns_in_a_row;
static HChar tools_name[VKI_TASK_COMM_LEN]; /* which a thread has until it is given another */

static void on_create(ThreadId parent, ThreadId child)
{
    if (!threads)
        threads = VG_(calloc)("linefill.threads", VG_N_THREADS, sizeof *threads);
    threads[child] = (struct thread){.number = ++started};
    alive++;
    if (child == running && started > 1)
        running = VG_INVALID_THREADID;
}

static void on_first_instruction(ThreadId id)
{
    SizeT bytes = VG_(thread_get_stack_size)(id);
    stream_put_range(&producer_stream, STREAM_THREAD_STACK, threads[id].number,
                     VG_(thread_get_stack_max)(id) + 1 - bytes, bytes);
}

static void end_thread(ThreadId id)
{
    stream_put(&producer_stream, STREAM_THREAD_END, threads[id].number, 0);
    threads[id].number = 0;
    alive--;
}

static void read_own_name(HChar name[VKI_TASK_COMM_LEN])
{
    emulator_syscall(__NR_prctl, VKI_PR_GET_NAME, (long)name, 0, 0, 0);
}

/* It runs in the thread that ends. */
static void on_end(ThreadId id)
{
    HChar name[VKI_TASK_COMM_LEN] = "";
    read_own_name(name);
    if (*name && VG_(strcmp)(name, tools_name) != 0)
        stream_put_text(&producer_stream, STREAM_THREAD_NAME, threads[id].number,
                        (const uint64_t[]){0}, 0, name);
    end_thread(id);
}

static void on_signal(ThreadId id, Int signal, Bool is_on_alternate_stack)
{
    threads[id].interrupted = VG_(get_IP)(id);
}

/* A thread that hands over is often preempted by the one that it wakes, before it can queue again.
 * The woken one would then have every turn for a whole time slice. The yields stop soon, in case
 * the others are blocked. */
static void let_others_queue(void)
{
    if (turns_in_a_row++ < YIELDING_TURNS)
        emulator_syscall(__NR_sched_yield, 0, 0, 0, 0, 0);
}

static void shorten_turn(ThreadId id)
{
    PtrdiffT offset = __builtin_offsetof(VexGuestArchState, host_EvC_COUNTER);
    Int blocks;
    VG_(get_shadow_regs_area)(id, (UChar *)&blocks, 0, offset, sizeof blocks);
    if (blocks > TURN_BLOCKS) {
        let_others_queue();
        blocks = TURN_BLOCKS;
        VG_(set_shadow_regs_area)(id, 0, offset, sizeof blocks, (const UChar *)&blocks);
    }
}

static void on_resume(ThreadId id, ULong blocks_so_far)
{
    /* A signal may have cut short a row of blocks that do not check. */
    if (producer_stream.cursor > producer_stream.limit)
        producer_flush();
    if (id != running) {
        threads[running].repeat_under_way = repeat_under_way;
        repeat_under_way = threads[id].repeat_under_way;
        running = id;
        turns_in_a_row = 0;
        stream_put(&producer_stream, STREAM_THREAD, threads[id].number, 0);
    }
    if (threads[id].interrupted) {
        uint64_t *payload = stream_put(&producer_stream, STREAM_SIGNAL, 0, 2);
        payload[0] = VG_(get_SP)(id);
        payload[1] = threads[id].interrupted;
        threads[id].interrupted = 0;
    }
    if (alive > 1)
        shorten_turn(id);
}

void threads_keep_only(ThreadId survivor)
{
    for (ThreadId id = 1; id < VG_N_THREADS; id++)
        if (id != survivor && threads[id].number)
            end_thread(id);
}

void threads_track(void)
{
    read_own_name(tools_name);
    VG_(track_pre_thread_ll_create)(on_create);
    VG_(track_pre_thread_first_insn)(on_first_instruction);
    VG_(track_pre_thread_ll_exit)(on_end);
    VG_(track_pre_deliver_signal)(on_signal);
    VG_(track_start_client_code)(on_resume);
}
