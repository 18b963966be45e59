#include "diagnosis/kinds.h"

#include <stddef.h>

/* Of the kinds that are exclusive, an earlier row wins. */
#define KINDS(ROW)                                                                                 \
    ROW(blocked_kind)                                                                              \
    ROW(system_calls_kind)                                                                         \
    ROW(page_faults_kind)                                                                          \
    ROW(zero_page_kind)                                                                            \
    ROW(late_prefetch_kind)                                                                        \
    ROW(pointer_chase_kind)                                                                        \
    ROW(set_conflict_kind)                                                                         \
    ROW(large_stride_kind)                                                                         \
    ROW(poor_line_use_kind)                                                                        \
    ROW(bandwidth_kind)                                                                            \
    ROW(capacity_kind)                                                                             \
    ROW(tlb_kind)                                                                                  \
    ROW(wasted_prefetch_kind)                                                                      \
    ROW(false_sharing_kind)                                                                        \
    ROW(true_sharing_kind)                                                                         \
    ROW(allocator_kind)                                                                            \
    ROW(lock_contention_kind)                                                                      \
    ROW(padding_kind)                                                                              \
    ROW(gather_kind)                                                                               \
    ROW(dependency_chain_kind)                                                                     \
    ROW(store_forwarding_kind)                                                                     \
    ROW(split_access_kind)                                                                         \
    ROW(mispredicted_branch_kind)                                                                  \
    ROW(division_kind)                                                                             \
    ROW(instruction_fetch_kind)                                                                    \
    ROW(scalar_loop_kind)                                                                          \
    ROW(call_overhead_kind)

#define DECLARE(kind) extern const struct finding_kind kind;
KINDS(DECLARE)

#define ADDRESS(kind) &(kind),
const struct finding_kind *const finding_kinds[] = {KINDS(ADDRESS) NULL};
