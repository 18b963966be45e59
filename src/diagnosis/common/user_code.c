#include "diagnosis/common/user_code.h"

/* Go links its own in. */
bool function_is_of_runtime(const struct function *function)
{
    return module_is_runtime(function->module) || g_str_has_prefix(function->name, "runtime.") ||
           g_str_has_prefix(function->name, "runtime/") ||
           g_str_has_prefix(function->name, "internal/runtime/");
}

bool is_library_code(const struct instruction *instruction)
{
    const struct frame *own = frame_own(instruction->frame);
    return (own && own->file->system) || function_is_of_runtime(instruction->function);
}

const struct instruction *user_call_on(const struct call_path *path)
{
    while (path->call && is_library_code(path->call))
        path = path->caller;
    return path->call;
}

static const struct instruction *heaviest_call(const struct profile *profile,
                                               const struct function *function, bool by_kernel)
{
    g_autoptr(GHashTable) cycles = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct instruction *best = NULL;
    double most = 0;
    for (guint i = 0; i < profile->call_paths->len; i++) {
        const struct call_path *path = profile->call_paths->pdata[i];
        if (path->function != function)
            continue;
        const struct instruction *call = user_call_on(path);
        double *sum = g_hash_table_lookup(cycles, call);
        if (!sum)
            g_hash_table_insert(cycles, (void *)call, sum = g_new0(double, 1));
        *sum += (double)(by_kernel ? path->kernel_cycles : path->cycles - path->kernel_cycles);
        best = *sum > most ? call : best;
        most = MAX(most, *sum);
    }
    return best;
}

const struct instruction *user_call_of(const struct profile *profile,
                                       const struct instruction *instruction)
{
    return is_library_code(instruction) ? heaviest_call(profile, instruction->function, false)
                                        : NULL;
}

const struct instruction *user_call_into_kernel(const struct profile *profile,
                                                const struct instruction *instruction)
{
    return is_library_code(instruction) ? heaviest_call(profile, instruction->function, true)
                                        : NULL;
}

guint place_hash(const void *subject)
{
    const struct instruction *instruction = subject;
    const struct frame *own = frame_own(instruction->frame);
    if (own)
        return instruction->function->id * 40503 + own->line;
    return function_is_unknown(instruction->function) ? (guint)instruction->address
                                                      : instruction->function->id;
}

gboolean place_equal(const void *left, const void *right)
{
    const struct instruction *a = left, *b = right;
    const struct frame *a_own = frame_own(a->frame), *b_own = frame_own(b->frame);
    if (a->function != b->function)
        return false;
    if (a_own && b_own)
        return a_own->file == b_own->file && a_own->line == b_own->line;
    return !a_own && !b_own && (a == b || !function_is_unknown(a->function));
}
