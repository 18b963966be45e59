/* Fixes that visit data in another order, or store it in the order of the visits. */
#ifndef LINEFILL_MODEL_WHAT_IF_ORDER_FIXES_H
#define LINEFILL_MODEL_WHAT_IF_ORDER_FIXES_H

#include "model/what_if/subject.h"

fix_planner plan_loop_interchange, plan_node_order, plan_pointer_order;

#endif
