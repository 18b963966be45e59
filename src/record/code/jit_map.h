/* Where a live process would keep its perf map. That can be read even after its container has gone.
 */
#ifndef LINEFILL_RECORD_CODE_JIT_MAP_H
#define LINEFILL_RECORD_CODE_JIT_MAP_H

#include "symbols/jit/jit_names.h"

struct jit_map *jit_map_find(pid_t pid);
void jit_map_free(struct jit_map *map);

#endif
