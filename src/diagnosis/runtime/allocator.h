/* The functions whose time is the kind `allocator`'s. */
#ifndef LINEFILL_DIAGNOSIS_RUNTIME_ALLOCATOR_H
#define LINEFILL_DIAGNOSIS_RUNTIME_ALLOCATOR_H

#include "profile/code.h"

bool function_is_allocator(const struct function *function);

#endif
