#include "capture/producer/producer.h"

/* For their types and constants only. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { NO_FD = -1, LINE_WORDS = 8 };

struct stream_writer producer_stream;

static struct ring *ring; /* NULL once the model is gone */
static int model_socket = NO_FD;
static int child_socket = NO_FD;

static void close_fd(long fd)
{
    emulator_syscall(SYS_close, fd, 0, 0, 0, 0);
}

static void disconnect(void)
{
    static uint64_t discarded[2 * (1 + STREAM_MAX_PAYLOAD)];
    if (ring)
        emulator_unmap_ring(ring);
    ring = NULL;
    stream_use_buffer(&producer_stream, discarded, sizeof discarded / sizeof *discarded);
}

static bool send_request(const struct request *request, int fd)
{
    union {
        struct cmsghdr head;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.head = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    __builtin_memcpy(CMSG_DATA(&control.head), &fd, sizeof fd);
    struct iovec data = {(void *)request, sizeof *request};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (fd != NO_FD) {
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    long sent;
    do
        sent = emulator_syscall(SYS_sendmsg, model_socket, (long)&message, MSG_NOSIGNAL, 0, 0);
    while (sent == -EINTR);
    return sent > 0;
}

static unsigned chunks_waiting(void)
{
    return atomic_load_explicit(&ring->published, memory_order_relaxed) -
           atomic_load_explicit(&ring->consumed, memory_order_acquire);
}

/* False if the model has died. */
static bool wait_for_room(void)
{
    for (long nap = RING_NAP_NS; chunks_waiting() == RING_CHUNKS; nap = ring_next_nap(nap)) {
        struct pollfd watch = {.fd = model_socket};
        long timeout[2] = {0, nap};
        if (emulator_syscall(SYS_ppoll, (long)&watch, 1, (long)timeout, 0, 0) > 0)
            return false;
    }
    return true;
}

static struct chunk *current_chunk(void)
{
    return &ring->chunks[atomic_load_explicit(&ring->published, memory_order_relaxed) %
                         RING_CHUNKS];
}

/* The model's core holds the chunk's lines. Taking them back one at a time, as the program writes,
 * doubles the emulator's time; writing to them all at once does not. */
static void begin_chunk(void)
{
    uint64_t *words = current_chunk()->word;
#if defined(__x86_64__) || defined(__i386__)
    void *to = words;
    size_t bytes = CHUNK_WORDS * sizeof *words;
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(bytes) : "a"(0) : "memory");
#else
    for (size_t at = 0; at < CHUNK_WORDS; at += LINE_WORDS)
        ((volatile uint64_t *)words)[at] = 0;
#endif
    stream_use_buffer(&producer_stream, words, CHUNK_WORDS);
}

/* Hands over the chunk, and then `request`, if there is one. */
static void publish(const struct request *request, int fd)
{
    if (ring) {
        struct chunk *chunk = current_chunk();
        chunk->words = producer_stream.cursor - chunk->word;
        chunk->has_request = request != NULL;
        atomic_fetch_add_explicit(&ring->published, 1, memory_order_release);
    }
    if (ring && (!request || send_request(request, fd)) && wait_for_room())
        begin_chunk();
    else
        disconnect();
}

void producer_flush(void)
{
    publish(NULL, NO_FD);
}

static void drain(struct stream_writer *writer)
{
    (void)writer;
    producer_flush();
}

/* Shared memory counts as a file, and going past `ulimit -f` would kill the program. */
static bool may_hold_ring(void)
{
    uint64_t limits[2] = {UINT64_MAX, UINT64_MAX};
    emulator_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, (long)limits, 0);
    return limits[0] >= sizeof *ring;
}

void producer_open(int socket)
{
    static const struct request request = {.type = REQUEST_RING};
    model_socket = socket;
    producer_stream.drain = drain;
    long memory = emulator_syscall(SYS_memfd_create, (long)"linefill", MFD_CLOEXEC, 0, 0, 0);
    if (may_hold_ring() && emulator_syscall(SYS_ftruncate, memory, sizeof *ring, 0, 0, 0) == 0)
        ring = emulator_map_ring(memory);
    if (ring && send_request(&request, memory))
        begin_chunk();
    else
        disconnect();
    close_fd(memory);
}

static void receive_hooks(struct hook *hooks)
{
    long got;
    do
        got =
            emulator_syscall(SYS_read, model_socket, (long)hooks, MAX_HOOKS * sizeof *hooks, 0, 0);
    while (got == -EINTR);
}

const struct hook *producer_map(uint64_t start, uint64_t bytes, unsigned flags,
                                uint64_t file_offset, const char *path)
{
    static struct hook hooks[MAX_HOOKS];
    static struct request request = {.type = REQUEST_HOOKS};
    stream_put_text(&producer_stream, STREAM_MAP, flags,
                    (const uint64_t[]){start, bytes, file_offset}, 3, path);
    hooks[0].address = 0;
    if (!(flags & MAPPED_CODE) || !*path)
        return hooks;

    request.range = (struct stream_range){start, bytes};
    request.file_offset = file_offset;
    size_t length = 0;
    for (; path[length] && length < sizeof request.path - 1; length++)
        request.path[length] = path[length];
    request.path[length] = '\0';
    /* Only here does the path mean what it meant to the program. */
    long file = emulator_syscall(SYS_openat, AT_FDCWD, (long)request.path,
                                 O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0, 0);
    publish(&request, file < 0 ? NO_FD : (int)file);
    if (file >= 0)
        close_fd(file);
    if (ring)
        receive_hooks(hooks);
    return hooks;
}

void producer_notice(enum notice notice, uint64_t value, const char *text)
{
    stream_put_text(&producer_stream, STREAM_NOTICE, notice, &value, 1, text);
}

void producer_before_fork(void)
{
    static const struct request request = {.type = REQUEST_FORK};
    int ends[2];
    /* A failed fork calls no handler afterwards. */
    producer_after_fork(false);
    if (!ring || emulator_syscall(SYS_socketpair, AF_UNIX, SOCK_SEQPACKET, 0, (long)ends, 0) != 0)
        return;
    publish(&request, ends[0]);
    close_fd(ends[0]);
    child_socket = ends[1];
}

void producer_after_fork(bool in_child)
{
    if (in_child) {
        disconnect();
        /* The number stays the same, since an exec passes it on. */
        if (emulator_syscall(SYS_dup3, child_socket, model_socket, 0, 0, 0) < 0)
            close_fd(model_socket);
        else
            producer_open(model_socket);
        stream_put(&producer_stream, STREAM_FORKED, emulator_syscall(SYS_getpid, 0, 0, 0, 0, 0), 0);
    }
    if (child_socket != NO_FD)
        close_fd(child_socket);
    child_socket = NO_FD;
}
