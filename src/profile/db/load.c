#include "profile/db/load.h"

#include "base/error.h"
#include "profile/db/migrate.h"
#include "profile/instruction_index.h"
#include "profile/profile.h"

#include <math.h>
#include <sqlite3.h>
#include <string.h>

enum { MOST_SETTINGS = 1000 };
enum { MOST_SLOTS = 1 << 14 }; /* in a file, which may have metrics that we do not know */

struct loader {
    struct profile *sum;
    struct run_facts *facts;
    sqlite3_stmt *row;
    int column; /* the next to be read */

    /* From the file's ids, less 1, to the things in `sum`. */
    GPtrArray *modules;
    GPtrArray *functions;
    GPtrArray *files;
    GPtrArray *frames;
    GPtrArray *processes;
    GPtrArray *call_paths;
    GPtrArray *objects;
    GPtrArray *fields;
    uint16_t slots[MOST_SLOTS];
    struct company company;
    bool takes_only_samples;
    struct old_recording old;
    guint next_thread; /* the place in `sum` of the next to be named */

    /* SQLite has no checksums, but these must agree. */
    struct cost stated;
    struct cost by_instruction;
    struct cost by_thread;
    struct cost by_field; /* if there are any */
    union cost_room room;
};

static uint64_t read_integer(struct loader *loader)
{
    return (uint64_t)sqlite3_column_int64(loader->row, loader->column++);
}

static double read_real(struct loader *loader)
{
    return sqlite3_column_double(loader->row, loader->column++);
}

static double read_share(struct loader *loader)
{
    return fmin(fmax(read_real(loader), 0), 1);
}

/* An amount that cannot be negative, and whose sums must stay finite. */
static double read_amount(struct loader *loader)
{
    return fmin(fmax(read_real(loader), 0), (double)INT64_MAX);
}

/* It lasts until the next row. */
static const char *read_text(struct loader *loader)
{
    return (const char *)sqlite3_column_text(loader->row, loader->column++);
}

static const char *read_string(struct loader *loader)
{
    return profile_string(loader->sum, read_text(loader));
}

static const uint8_t *read_blob(struct loader *loader, size_t *size)
{
    const uint8_t *bytes = sqlite3_column_blob(loader->row, loader->column);
    *size = sqlite3_column_bytes(loader->row, loader->column++);
    return bytes;
}

static void *read_reference(struct loader *loader, const GPtrArray *things)
{
    uint64_t id = read_integer(loader);
    return id - 1 < things->len ? things->pdata[id - 1] : NULL;
}

static bool read_next_id(struct loader *loader, const GPtrArray *things)
{
    return read_integer(loader) == things->len + 1;
}

/* NULL if it is malformed. It lasts until the next is read. */
static const struct packed_cost *read_cost(struct loader *loader, struct cost *check)
{
    size_t size;
    const uint8_t *bytes = read_blob(loader, &size);
    if (!cost_import(bytes, size, loader->slots, MOST_SLOTS, &loader->room))
        return NULL;
    cost_add_packed(check, &loader->room.cost);
    return &loader->room.cost;
}

static bool read_cost_into(struct loader *loader, struct packed_cost **sum, struct cost *check)
{
    const struct packed_cost *cost = read_cost(loader, check);
    cost_merge(sum, cost);
    return cost;
}

static bool load_run(struct loader *loader)
{
    struct run_facts *facts = loader->facts;
    double created = read_real(loader);
    if (loader->sum->created == 0 || created < loader->sum->created)
        loader->sum->created = created;
    facts->command = read_string(loader);
    facts->complete = read_integer(loader);
    facts->modelled = read_integer(loader);
    facts->exact = read_integer(loader);
    facts->machine = read_string(loader);
    facts->machine_description = read_string(loader);
    facts->machine_file = read_string(loader);
    facts->clock_hz = read_real(loader);
    facts->recorded = read_integer(loader);
    facts->sample_event = read_string(loader);
    facts->measured_seconds = read_real(loader);
    loader->takes_only_samples = facts->recorded && loader->company.has_model;
    facts->modelled &= !loader->takes_only_samples;
    return isfinite(facts->clock_hz) && isfinite(facts->measured_seconds) &&
           (!facts->modelled || (facts->machine && facts->clock_hz > 0));
}

static bool load_recording(struct loader *loader)
{
    struct run_facts *facts = loader->facts;
    facts->kernel.is_known = true;
    facts->kernel.seconds = read_real(loader);
    facts->kernel.page_faults = read_integer(loader);
    facts->windows.count = read_integer(loader);
    facts->windows.instructions = read_integer(loader);
    facts->windows.page_faults = read_integer(loader);
    if (loader->takes_only_samples)
        facts->windows = (struct window_facts){0};
    return isfinite(facts->kernel.seconds) && (facts->modelled || !facts->windows.count);
}

static struct time_facts read_seconds(struct loader *loader)
{
    struct time_facts time;
    time.elapsed = read_amount(loader);
    time.user = read_amount(loader);
    time.kernel = read_amount(loader);
    time.blocked = read_amount(loader);
    return time;
}

static bool load_time(struct loader *loader)
{
    loader->facts->time = read_seconds(loader);
    loader->facts->windows.rate_measured = loader->takes_only_samples ? 0 : read_share(loader);
    return true;
}

static bool load_repetition(struct loader *loader)
{
    struct time_facts time = read_seconds(loader);
    g_ptr_array_add(loader->sum->repetitions, g_memdup2(&time, sizeof time));
    return true;
}

static bool load_note(struct loader *loader)
{
    const char *note = read_text(loader);
    if (note)
        profile_note(loader->sum, note);
    return note != NULL;
}

static bool load_setting(struct loader *loader)
{
    const char *name = read_text(loader), *value = read_text(loader);
    if (!name || !value || loader->sum->settings->len >= MOST_SETTINGS)
        return false;
    profile_add_setting(loader->sum, name, value);
    return true;
}

static bool load_metric(struct loader *loader)
{
    uint64_t id = read_integer(loader);
    const char *name = read_text(loader);
    if (id >= MOST_SLOTS || !name)
        return false;
    loader->slots[id] = slot_named(name);
    if (loader->takes_only_samples && loader->slots[id] != metric_slot(METRIC_SAMPLES) &&
        loader->slots[id] != metric_slot(METRIC_RAW_SAMPLES))
        loader->slots[id] = SLOT_UNKNOWN;
    if (loader->slots[id] >= UNCERTAINTY_TERMS && loader->slots[id] != SLOT_UNKNOWN) {
        enum metric metric = loader->slots[id] - UNCERTAINTY_TERMS;
        loader->facts->metrics.has[metric] = true;
        loader->stated.values[metric] = read_integer(loader);
    }
    return true;
}

/* The row is an instruction's address, its function's name as linked, and its bytes. */
static bool contradicts(const struct module *module, sqlite3_stmt *row)
{
    const struct instruction *known =
        instruction_index_find(module->index, (uint64_t)sqlite3_column_int64(row, 0));
    if (!known)
        return false;
    const void *code = sqlite3_column_blob(row, 2);
    size_t size = MIN((size_t)sqlite3_column_bytes(row, 2), sizeof known->code);
    return g_strcmp0(known->function->linked_name, (const char *)sqlite3_column_text(row, 1)) !=
               0 ||
           (code && memcmp(known->code, code, size) != 0);
}

/* Whether the module that is being read has the same code wherever both ran. */
static bool has_code_of(const struct loader *loader, const struct module *module)
{
    sqlite3_stmt *row;
    bool agrees = sqlite3_prepare_v2(sqlite3_db_handle(loader->row),
                                     "SELECT i.address, f.linked_name, i.code FROM instruction i"
                                     " JOIN function f ON f.id = i.function WHERE f.module = ?",
                                     -1, &row, NULL) == SQLITE_OK &&
                  sqlite3_bind_int64(row, 1, loader->modules->len + 1) == SQLITE_OK;
    while (agrees && sqlite3_step(row) == SQLITE_ROW)
        agrees = !contradicts(module, row);
    sqlite3_finalize(row);
    return agrees;
}

/* One build is one module, wherever each computer keeps it. With no build id, only its path and its
 * code tell, and a profile has already told its own apart. */
static struct module *find_module(const struct loader *loader, const char *path,
                                  const char *build_id)
{
    for (guint i = 0; i < loader->sum->modules->len; i++) {
        struct module *module = loader->sum->modules->pdata[i];
        if (g_strcmp0(module->build_id, build_id) != 0 ||
            (!build_id && g_strcmp0(module->path, path) != 0))
            continue;
        if (build_id ||
            (!g_ptr_array_find(loader->modules, module, NULL) && has_code_of(loader, module)))
            return module;
    }
    return NULL;
}

static bool load_module(struct loader *loader)
{
    bool in_order = read_next_id(loader, loader->modules);
    const char *path = read_text(loader), *build_id = read_text(loader);
    bool is_first_file = loader->sum->paths->len == 0;
    struct module *module = is_first_file ? NULL : find_module(loader, path, build_id);
    if (!module)
        module = profile_add_module(loader->sum, path, build_id);
    module->lines_skipped |= read_integer(loader) != 0;
    g_ptr_array_add(loader->modules, module);
    return in_order;
}

static bool load_module_debug_state(struct loader *loader)
{
    struct module *module = read_reference(loader, loader->modules);
    if (module)
        module->debug_unreadable |= read_integer(loader) != 0;
    return module;
}

static bool load_function(struct loader *loader)
{
    bool in_order = read_next_id(loader, loader->functions);
    struct module *module = read_reference(loader, loader->modules);
    uint64_t address = read_integer(loader);
    const char *name = read_text(loader);
    if (!in_order || !module || !name)
        return false;
    g_ptr_array_add(loader->functions,
                    (void *)profile_function(loader->sum, module, address, name));
    return true;
}

static bool load_file(struct loader *loader)
{
    bool in_order = read_next_id(loader, loader->files);
    const char *path = read_text(loader), *name = read_text(loader);
    if (!in_order || !path || !name)
        return false;
    g_ptr_array_add(loader->files, (void *)profile_file(loader->sum, path, name));
    return true;
}

static bool load_file_hash(struct loader *loader)
{
    struct source_file *file = read_reference(loader, loader->files);
    if (file && !file->text_hash)
        file->text_hash = read_integer(loader);
    return file;
}

static bool load_frame(struct loader *loader)
{
    bool in_order = read_next_id(loader, loader->frames);
    const struct source_file *file = read_reference(loader, loader->files);
    unsigned line = read_integer(loader);
    const char *inlined = read_text(loader);
    const struct frame *caller = read_reference(loader, loader->frames);
    if (!in_order || !file)
        return false;
    struct frame *frame = profile_frame(loader->sum, file, line, inlined, caller);
    frame->text_hash = read_integer(loader);
    g_ptr_array_add(loader->frames, frame);
    return true;
}

static bool load_instruction(struct loader *loader)
{
    const struct function *function = read_reference(loader, loader->functions);
    if (!function)
        return false;
    struct instruction *instruction =
        profile_instruction(loader->sum, function, read_integer(loader));
    const struct frame *frame = read_reference(loader, loader->frames);
    if (frame)
        instruction->frame = frame;
    enum isa isa = isa_named(read_text(loader));
    size_t size;
    const uint8_t *code = read_blob(loader, &size);
    if (code) {
        instruction->isa = isa;
        memcpy(instruction->code, code, MIN(size, sizeof instruction->code));
    }
    const struct packed_cost *cost = read_cost(loader, &loader->by_instruction);
    if (!cost)
        return false;
    profile_charge(loader->sum, instruction, cost);
    old_recording_add_instruction(&loader->old, instruction, cost);
    return true;
}

static bool load_process(struct loader *loader)
{
    bool in_order = read_next_id(loader, loader->processes);
    uint32_t pid = read_integer(loader), parent_pid = read_integer(loader);
    const char *command = read_text(loader);
    g_ptr_array_add(loader->processes, profile_add_process(loader->sum, pid, parent_pid, command));
    return in_order && command;
}

static bool load_thread(struct loader *loader)
{
    const struct process *process = read_reference(loader, loader->processes);
    struct thread *thread = profile_add_thread(loader->sum, process, read_integer(loader));
    if (!process || !read_cost_into(loader, &thread->cost, &loader->by_thread))
        return false;
    old_recording_add_thread(&loader->old, thread);
    return true;
}

static bool load_thread_name(struct loader *loader)
{
    const GPtrArray *threads = loader->sum->threads;
    if (loader->next_thread >= threads->len)
        return false;
    ((struct thread *)threads->pdata[loader->next_thread++])->name = read_string(loader);
    return true;
}

static const struct instruction *find_instruction(const struct function *function, uint64_t address)
{
    return function ? instruction_index_find(function->module->index, address) : NULL;
}

static const struct instruction *read_place(struct loader *loader)
{
    const struct function *function = read_reference(loader, loader->functions);
    return find_instruction(function, read_integer(loader));
}

static bool load_call_path(struct loader *loader)
{
    bool in_order = read_next_id(loader, loader->call_paths);
    struct call_path wanted = {.caller = read_reference(loader, loader->call_paths)};
    wanted.call =
        find_instruction(wanted.caller ? wanted.caller->function : NULL, read_integer(loader));
    wanted.function = read_reference(loader, loader->functions);
    wanted.is_cut = read_integer(loader);
    if (!in_order || !wanted.function || (wanted.caller && !wanted.call))
        return false;
    struct call_path *path = profile_call_path(loader->sum, wanted);
    path->cycles += read_integer(loader);
    path->stall_cycles += read_integer(loader);
    g_ptr_array_add(loader->call_paths, path);
    return true;
}

static bool load_kernel_time_of_path(struct loader *loader)
{
    struct call_path *path = read_reference(loader, loader->call_paths);
    if (!path)
        return false;
    path->kernel_cycles += read_integer(loader);
    path->blocked_ns += read_integer(loader);
    return path->kernel_cycles <= path->cycles;
}

static bool load_system_call(struct loader *loader)
{
    struct system_call *call = g_new(struct system_call, 1);
    g_ptr_array_add(loader->sum->system_calls, call);
    call->name = read_string(loader);
    call->path = read_reference(loader, loader->call_paths);
    call->instruction =
        find_instruction(call->path ? call->path->function : NULL, read_integer(loader));
    call->cycles = read_integer(loader);
    call->blocked_ns = read_integer(loader);
    call->count = read_amount(loader);
    call->bytes = read_amount(loader);
    return call->name && call->instruction;
}

static bool load_interval(struct loader *loader)
{
    struct timeline_interval *interval = g_new(struct timeline_interval, 1);
    interval->instructions = read_integer(loader);
    interval->cycles = read_integer(loader);
    interval->stall_cycles = read_integer(loader);
    g_ptr_array_add(loader->sum->timeline, interval);
    return interval->stall_cycles <= interval->cycles;
}

/* In a sum, an object keeps the size and the line use that the first profile gave it. */
static bool load_object(struct loader *loader)
{
    bool in_order = read_next_id(loader, loader->objects);
    struct object wanted = {.kind = object_kind_named(read_text(loader))};
    wanted.name = read_text(loader);
    wanted.site = read_place(loader);
    wanted.frame = read_reference(loader, loader->frames);
    wanted.bytes = read_integer(loader);
    uint64_t blocks = read_integer(loader);
    wanted.type = read_text(loader);
    wanted.element_bytes = read_integer(loader);
    wanted.line_use = read_share(loader);
    if (!in_order || !wanted.name)
        return false;
    struct object *object = profile_object(loader->sum, wanted);
    object->blocks += blocks;
    g_ptr_array_add(loader->objects, object);
    return true;
}

static bool load_field(struct loader *loader)
{
    bool in_order = read_next_id(loader, loader->fields);
    struct object_field wanted = {.object = read_reference(loader, loader->objects)};
    wanted.name = read_text(loader);
    wanted.type = read_text(loader);
    wanted.offset = read_integer(loader);
    wanted.bytes = read_integer(loader);
    if (!in_order || !wanted.object)
        return false;
    struct object_field *field = profile_field(loader->sum, wanted);
    g_ptr_array_add(loader->fields, field);
    return read_cost_into(loader, &field->cost, &loader->by_field);
}

static bool load_pattern(struct loader *loader)
{
    struct pattern *pattern = g_new(struct pattern, 1);
    g_ptr_array_add(loader->sum->patterns, pattern);
    pattern->instruction = read_place(loader);
    pattern->field = read_reference(loader, loader->fields);
    pattern->share = read_share(loader);
    pattern->stride = (int64_t)read_integer(loader);
    pattern->strided = read_share(loader);
    pattern->dependent = read_share(loader);
    pattern->period = read_integer(loader);
    pattern->line_use = read_share(loader);
    pattern->is_prefetch = read_integer(loader);
    return pattern->instruction && pattern->field;
}

static bool read_sharer(struct loader *loader, struct sharer *sharer)
{
    sharer->instruction = read_place(loader);
    sharer->field = read_reference(loader, loader->fields);
    sharer->offset = read_integer(loader);
    sharer->thread = read_integer(loader);
    return sharer->instruction && sharer->field;
}

static bool load_contention(struct loader *loader)
{
    struct contention *contention = g_new(struct contention, 1);
    g_ptr_array_add(loader->sum->contentions, contention);
    bool good =
        read_sharer(loader, &contention->victim) && read_sharer(loader, &contention->writer);
    contention->is_true = read_integer(loader);
    contention->misses = read_integer(loader);
    return good;
}

/* In a sum, the savings of one fix add up, as the cycles do. */
static void add_fix(struct profile *sum, const struct fix *fix)
{
    for (guint i = 0; sum->paths->len > 0 && i < sum->fixes->len; i++) {
        struct fix *known = sum->fixes->pdata[i];
        if (fixes_are_same(known, fix)) {
            known->function_saving += fix->function_saving;
            known->run_saving += fix->run_saving;
            return;
        }
    }
    g_ptr_array_add(sum->fixes, g_memdup2(fix, sizeof *fix));
}

static bool load_fix(struct loader *loader)
{
    struct fix fix = {.kind = fix_kind_named(read_text(loader))};
    uint64_t form = read_integer(loader);
    fix.form = form % FIX_FORMS;
    fix.instruction = read_place(loader);
    fix.object = read_reference(loader, loader->objects);
    fix.function_saving = read_real(loader);
    fix.run_saving = read_real(loader);
    fix.before = read_integer(loader);
    fix.after = read_integer(loader);
    fix.used_mask = read_integer(loader);
    fix.inner_loop = read_place(loader);
    fix.outer_loop = read_place(loader);
    if (!fix.instruction || !fix.object || !isfinite(fix.function_saving + fix.run_saving))
        return false;
    if (fix.kind != FIX_NONE && form < FIX_FORMS)
        add_fix(loader->sum, &fix);
    return true;
}

static bool load_code_fix(struct loader *loader)
{
    struct fix fix = {.kind = fix_kind_named(read_text(loader))};
    fix.instruction = read_place(loader);
    fix.function_saving = read_real(loader);
    fix.run_saving = read_real(loader);
    for (unsigned i = 0; i < FIX_RELATED; i++)
        fix.related[i] = read_place(loader);
    double sum = fix.function_saving + fix.run_saving;
    for (unsigned i = 0; i < FIX_FIGURES; i++)
        sum += fix.figures[i] = read_real(loader);
    if (!fix.instruction || !isfinite(sum))
        return false;
    if (fix_is_for_core(fix.kind))
        add_fix(loader->sum, &fix);
    return true;
}

static const struct {
    const char *select;
    bool (*load_row)(struct loader *loader);
    bool is_optional; /* older files lack it */
} tables[] = {
    {"SELECT created, command, complete, modelled, exact, machine, machine_description,"
     " machine_file, clock_hz, recorded, sample_event, measured_seconds FROM run",
     .load_row = load_run},
    {"SELECT kernel_seconds, page_faults, windows, window_instructions, window_page_faults"
     " FROM recording",
     load_recording, .is_optional = true},
    {"SELECT elapsed, user, kernel, blocked, rate_measured FROM time", load_time,
     .is_optional = true},
    {"SELECT elapsed, user, kernel, blocked FROM repetition", load_repetition, .is_optional = true},
    {"SELECT text FROM note", .load_row = load_note},
    {"SELECT name, value FROM setting", load_setting, .is_optional = true},
    {"SELECT id, name, total FROM metric", .load_row = load_metric},
    {"SELECT id, path, build_id, lines_skipped FROM module ORDER BY id", .load_row = load_module},
    {"SELECT id, debug_unreadable FROM module", load_module_debug_state, .is_optional = true},
    {"SELECT id, module, address, linked_name FROM function ORDER BY id",
     .load_row = load_function},
    {"SELECT id, path, name FROM file ORDER BY id", .load_row = load_file},
    {"SELECT id, text_hash FROM file", load_file_hash, .is_optional = true},
    {"SELECT id, file, line, inlined, caller, text_hash FROM frame ORDER BY id",
     .load_row = load_frame},
    {"SELECT function, address, frame, isa, code, cost FROM instruction",
     .load_row = load_instruction},
    {"SELECT id, pid, parent_pid, command FROM process ORDER BY id", .load_row = load_process},
    {"SELECT process, number, cost FROM thread ORDER BY rowid", .load_row = load_thread},
    {"SELECT name FROM thread ORDER BY rowid", load_thread_name, .is_optional = true},
    {"SELECT id, caller, call, function, cut, cycles, stall_cycles FROM call_path ORDER BY id",
     .load_row = load_call_path},
    {"SELECT id, kernel_cycles, blocked_ns FROM call_path", load_kernel_time_of_path,
     .is_optional = true},
    {"SELECT name, call_path, address, cycles, blocked_ns, count, bytes FROM system_call",
     load_system_call, .is_optional = true},
    {"SELECT instructions, cycles, stall_cycles FROM moment ORDER BY rowid",
     .load_row = load_interval},
    {"SELECT id, kind, name, function, address, frame, bytes, blocks, type, element_bytes,"
     " line_use FROM object ORDER BY id",
     .load_row = load_object},
    {"SELECT id, object, name, type, offset, bytes, cost FROM field ORDER BY id",
     .load_row = load_field},
    {"SELECT function, address, field, share, stride, strided, dependent, period, line_use,"
     " prefetch FROM pattern",
     .load_row = load_pattern},
    {"SELECT function, address, field, offset, thread, writer_function, writer_address,"
     " writer_field, writer_offset, writer_thread, true_sharing, misses FROM contention",
     .load_row = load_contention},
    {"SELECT name, form, function, address, object, function_saving, run_saving, size_before,"
     " size_after, used_mask, inner_function, inner_address, outer_function, outer_address"
     " FROM fix",
     load_fix, .is_optional = true},
    {"SELECT name, function, address, function_saving, run_saving, function_1, address_1,"
     " function_2, address_2, function_3, address_3, function_4, address_4, figure_1, figure_2,"
     " figure_3, figure_4 FROM code_fix",
     load_code_fix, .is_optional = true},
};

static bool load_tables(struct loader *loader, sqlite3 *database)
{
    bool good = true;
    for (size_t i = 0; good && i < G_N_ELEMENTS(tables); i++) {
        if (loader->takes_only_samples && tables[i].load_row == load_call_path)
            break; /* the rest is the model's */
        if (!loader->takes_only_samples && tables[i].load_row == load_instruction)
            loader->old =
                old_recording_begin(loader->facts, &loader->stated, loader->company.clock_hz);
        good = sqlite3_prepare_v2(database, tables[i].select, -1, &loader->row, NULL) == SQLITE_OK;
        if (!good && tables[i].is_optional && sqlite3_errcode(database) == SQLITE_ERROR) {
            good = true;
            continue;
        }
        while (good && sqlite3_step(loader->row) == SQLITE_ROW) {
            loader->column = 0;
            good = tables[i].load_row(loader);
        }
        good &= sqlite3_finalize(loader->row) == SQLITE_OK;
    }
    return good && loader->facts->command &&
           (!loader->facts->metrics.has[METRIC_UNEXPLAINED_CYCLES] || loader->facts->clock_hz > 0);
}

static bool adds_up(const struct loader *loader)
{
    size_t size = sizeof loader->stated.values;
    return memcmp(loader->stated.values, loader->by_instruction.values, size) == 0 &&
           memcmp(loader->stated.values, loader->by_thread.values, size) == 0 &&
           (loader->fields->len == 0 ||
            memcmp(loader->stated.values, loader->by_field.values, size) == 0);
}

static bool load(struct profile *sum, sqlite3 *database, struct company company,
                 struct run_facts *facts)
{
    g_autoptr(GPtrArray) modules = g_ptr_array_new(), functions = g_ptr_array_new(),
                         files = g_ptr_array_new(), frames = g_ptr_array_new(),
                         processes = g_ptr_array_new(), call_paths = g_ptr_array_new(),
                         objects = g_ptr_array_new(), fields = g_ptr_array_new();
    struct loader loader = {sum,    facts,     .modules = modules, functions, files,
                            frames, processes, call_paths,         objects,   fields};
    loader.company = company;
    loader.next_thread = sum->threads->len;
    for (size_t id = 0; id < MOST_SLOTS; id++)
        loader.slots[id] = SLOT_UNKNOWN;
    bool good = load_tables(&loader, database) && adds_up(&loader);
    if (good) {
        cost_add_packed(&sum->total, cost_pack(&loader.by_thread, &loader.room));
        old_recording_migrate(&loader.old, sum, facts);
    }
    old_recording_clear(&loader.old);
    return good;
}

/* The caller closes it, whether or not this succeeds. */
static bool open_database(const char *path, sqlite3 **database)
{
    /* SQLite gives names such as ":memory:" and "file:x" a meaning. */
    g_autofree char *plain = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    return sqlite3_open_v2(plain, database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) ==
               SQLITE_OK &&
           sqlite3_db_config(*database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL) == SQLITE_OK;
}

void company_add(struct company *company, const char *path)
{
    sqlite3 *database;
    sqlite3_stmt *row = NULL;
    if (open_database(path, &database) &&
        sqlite3_prepare_v2(database, "SELECT modelled AND NOT recorded, clock_hz FROM run", -1,
                           &row, NULL) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW) {
        company->has_model |= sqlite3_column_int(row, 0) != 0;
        if (company->clock_hz == 0)
            company->clock_hz = sqlite3_column_double(row, 1);
    }
    sqlite3_finalize(row);
    sqlite3_close(database);
}

bool profile_load(struct profile *sum, const char *path, struct company company,
                  struct run_facts *facts, GError **error)
{
    *facts = (struct run_facts){0};
    sqlite3 *database;
    bool good = open_database(path, &database) && load(sum, database, company, facts);
    sqlite3_close(database);
    return good ||
           failure(error, "%s is damaged or cut short; copy it again, or make it anew", path);
}
