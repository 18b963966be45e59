#include "capture/model_process.h"

#include "capture/allocator_symbols.h"
#include "capture/descriptor_passing.h"
#include "capture/notices.h"
#include "symbols/jit/jit_names.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHUNKS_BETWEEN_LOOKS = 64 }; /* at the launcher, while there is work */

struct model_process {
    const struct capture_options *options;
    struct scoreboard *scoreboard;
    int socket;
    struct ring *ring;   /* NULL until an image has begun */
    struct model *model; /* with no ring, the parent's, which a forked child carries on from */
    uint32_t image;
    GArray *mappings;
    GArray *files; /* the key of each of those; see held_files.h */
    uint64_t instructions_told;
    unsigned notices_told;
    struct outbox outbox;
};

/* False if the program has gone. `fd` is -1 if none came. */
static bool receive_request(int socket, struct request *request, int *fd)
{
    if (receive_with_descriptor(socket, request, sizeof *request, fd) != sizeof *request)
        return false;
    request->path[REQUEST_MAX_PATH - 1] = '\0';
    return true;
}

static void tell_progress(struct model_process *process)
{
    struct model_status status = model_status(process->model);
    /* The count starts again at a fork and at the first marker. */
    if (status.instructions > process->instructions_told)
        process->scoreboard->instructions += status.instructions - process->instructions_told;
    process->instructions_told = status.instructions;
    for (; process->notices_told < status.notice_count; process->notices_told++) {
        const struct model_notice *notice = &status.notices[process->notices_told];
        g_autofree char *note = notice_explain(notice, process->mappings);
        if (note)
            outbox_note(&process->outbox, note);
    }
}

static void leave_ring(struct model_process *process)
{
    munmap(process->ring, sizeof *process->ring);
    process->ring = NULL;
}

/* Of the files that were mapped there by that path; 0 if there were none. Two builds of a library
 * that were loaded in turn cannot be told apart, so that neither is named. */
static uint64_t file_of(struct model_process *process, const struct record_mapping *mapping)
{
    uint64_t key = 0;
    for (guint i = 0; i < process->mappings->len; i++) {
        const struct request *request = &g_array_index(process->mappings, struct request, i);
        uint64_t file = g_array_index(process->files, uint64_t, i);
        if (request->range.start != mapping->start || !g_str_equal(request->path, mapping->path))
            continue;
        if (key && key != file)
            return outbox_lose_file(&process->outbox, mapping->path,
                                    "was replaced and loaded again at the same address");
        key = file;
    }
    return key;
}

static void put_generated_names(struct model_process *process, const struct record_sink *sink)
{
    g_autoptr(GArray) addresses = model_generated_code(process->model), names = jit_names_new();
    for (guint i = 0; i < addresses->len; i++)
        g_array_append_val(names,
                           (struct jit_name){.address = g_array_index(addresses, uint64_t, i)});
    if (names->len > 0)
        jit_names_read(&(struct jit_map){-1, (pid_t)model_status(process->model).pid, geteuid()},
                       names);
    for (guint i = 0; i < names->len; i++) {
        const struct jit_name *name = &g_array_index(names, struct jit_name, i);
        if (!name->name)
            continue;
        size_t text_bytes = strlen(name->name) + 1;
        g_autofree struct record_function *record = g_malloc(sizeof *record + text_bytes);
        *record = (struct record_function){name->address, name->start};
        memcpy(record->name, name->name, text_bytes);
        sink->put(sink->context, process->image, RECORD_FUNCTION, record,
                  sizeof *record + text_bytes);
    }
}

/* The model knows a file only by its path, and generated code only by its address. */
static void put_record(void *context, uint32_t image, enum record_kind kind, const void *record,
                       size_t bytes)
{
    struct model_process *process = context;
    struct record_sink sink = outbox_sink(&process->outbox);
    g_autofree struct record_mapping *mapping =
        kind == RECORD_MAPPING ? g_memdup2(record, bytes) : NULL;
    if (mapping)
        mapping->file = file_of(process, mapping);
    sink.put(sink.context, image, kind, mapping ? mapping : record, bytes);
    if (kind == RECORD_IMAGE)
        put_generated_names(process, &sink);
}

static void report_image(struct model_process *process)
{
    struct model_status status = model_status(process->model);
    if (status.function_ran)
        process->scoreboard->function_ran = true;
    if (status.is_marked)
        outbox_mark_image(&process->outbox, process->image);
    model_report(process->model, process->image, &(struct record_sink){put_record, process});
    outbox_flush(&process->outbox);
    process->scoreboard->images_reported++;
    process->scoreboard->images_cut_short += !status.is_complete;
    leave_ring(process);
}

static bool begin_image(struct model_process *process, int memory)
{
    if (process->ring) {
        report_image(process);
        g_clear_pointer(&process->model, model_free);
        g_array_set_size(process->mappings, 0);
        g_array_set_size(process->files, 0);
    }
    struct model_options options = {.exact = process->options->exact,
                                    .only_function = process->options->function != NULL};
    if (!process->model)
        process->model = model_new(process->options->machine, &options);
    process->image = ++process->scoreboard->images_begun;
    process->notices_told = 0;
    void *ring = mmap(NULL, sizeof *process->ring, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    close(memory);
    process->ring = ring == MAP_FAILED ? NULL : ring;
    return process->ring != NULL;
}

static void follow_fork(struct model_process *process, int child_socket)
{
    pid_t pid = fork();
    /* A child that cannot be followed counts as an image that was lost. */
    process->scoreboard->images_begun += pid < 0;
    close(pid == 0 ? process->socket : child_socket);
    if (pid == 0) {
        process->socket = child_socket;
        leave_ring(process);
    }
}

static void answer(struct model_process *process, const struct request *mapping, int file)
{
    struct hooks hooks;
    uint64_t key = file < 0 ? outbox_lose_file(&process->outbox, mapping->path,
                                               "could not be opened once it was mapped")
                            : outbox_hold_file(&process->outbox, file, mapping->path);
    g_array_append_val(process->files, key);
    g_array_append_vals(process->mappings, mapping, 1);
    allocator_symbols_find(&hooks, mapping, file, process->options->function, process->model);
    if (hooks.has_function)
        process->scoreboard->function_found = true;
    send(process->socket, hooks.allocators, (hooks.count + 1) * sizeof *hooks.allocators,
         MSG_NOSIGNAL);
}

static bool serve_request(struct model_process *process)
{
    struct request request;
    int fd;
    if (!receive_request(process->socket, &request, &fd))
        return false;
    if (request.type == REQUEST_RING)
        return begin_image(process, fd);
    if (request.type == REQUEST_FORK) {
        follow_fork(process, fd);
        return true;
    }
    if (process->ring)
        answer(process, &request, fd);
    if (fd >= 0)
        close(fd);
    return true;
}

static bool has_chunk(const struct model_process *process)
{
    return process->ring && process->ring->published != process->ring->consumed;
}

static bool consume_chunk(struct model_process *process)
{
    struct ring *ring = process->ring;
    const struct chunk *chunk = &ring->chunks[ring->consumed % RING_CHUNKS];
    bool has_request = chunk->has_request;
    if (!model_consume(process->model, chunk->word, MIN(chunk->words, CHUNK_WORDS))) {
        outbox_note(
            &process->outbox,
            "The emulator's stream was damaged, perhaps by a stray write of the program's.");
        return false;
    }
    ring->consumed++;
    tell_progress(process);
    return !has_request || serve_request(process);
}

/* Waits for up to `nap_ns`, and serves what came. False if it is time to stop. */
static bool look_around(struct model_process *process, long nap_ns)
{
    struct pollfd watched[] = {{process->socket, POLLIN, 0}, {process->outbox.socket, POLLIN, 0}};
    ppoll(watched, G_N_ELEMENTS(watched), &(struct timespec){.tv_nsec = nap_ns}, NULL);
    if (watched[1].revents)
        return false;
    /* A chunk is published before whatever follows it on the socket. */
    return !watched[0].revents || has_chunk(process) || serve_request(process);
}

static void ignore_signals(void)
{
    /* Whatever ends the program must leave its results standing. */
    static const int ignored[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD};
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);
}

void model_process_run(const struct capture_options *options, struct scoreboard *scoreboard,
                       int socket, int launcher)
{
    struct model_process process = {.options = options,
                                    .scoreboard = scoreboard,
                                    .socket = socket,
                                    .mappings = g_array_new(FALSE, FALSE, sizeof(struct request)),
                                    .files = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                    .outbox.socket = launcher};
    ignore_signals();
    long nap = RING_NAP_NS;
    for (bool going = true; going;) {
        if (has_chunk(&process)) {
            nap = RING_NAP_NS;
            bool should_look = process.ring->consumed % CHUNKS_BETWEEN_LOOKS == 0;
            going = consume_chunk(&process) && (!should_look || look_around(&process, 0));
        } else {
            going = look_around(&process, nap);
            nap = ring_next_nap(nap);
        }
    }
    /* Nothing waits for an answer now. */
    close(process.socket);
    if (process.ring)
        report_image(&process);
}
