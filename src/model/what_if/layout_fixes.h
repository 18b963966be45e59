/* Fixes that move data. Each gives the accesses new addresses, and
 * says which level would hold their lines, from the bytes that are used between two uses of one. */
#ifndef LINEFILL_MODEL_WHAT_IF_LAYOUT_FIXES_H
#define LINEFILL_MODEL_WHAT_IF_LAYOUT_FIXES_H

#include "model/what_if/subject.h"

fix_planner plan_pack, plan_cluster, plan_shrink, plan_pad;

#endif
