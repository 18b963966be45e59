/* Code that the user cannot edit, and the line of theirs that leads to it. */
#ifndef LINEFILL_DIAGNOSIS_COMMON_USER_CODE_H
#define LINEFILL_DIAGNOSIS_COMMON_USER_CODE_H

#include "profile/profile.h"

bool function_is_of_runtime(const struct function *function);

/* In a language's runtime, or in a system header with no line of the user's around it. */
bool is_library_code(const struct instruction *instruction);

/* For library code, the user's call that most of its function's user time is under; else NULL. */
const struct instruction *user_call_of(const struct profile *profile,
                                       const struct instruction *instruction);

/* The same for its function's time in the kernel. */
const struct instruction *user_call_into_kernel(const struct profile *profile,
                                                const struct instruction *instruction);

/* The innermost call on the path that is the user's; or NULL. */
const struct instruction *user_call_on(const struct call_path *path);

/* For tables of instructions by place: a line, however it was inlined; with no line, a function;
 * with no symbol, an instruction. */
guint place_hash(const void *subject);
gboolean place_equal(const void *left, const void *right);

#endif
