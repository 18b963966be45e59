/* The identities of ledger/metric.h. */
#ifndef LINEFILL_TESTS_BALANCE_H
#define LINEFILL_TESTS_BALANCE_H

#include "machine/machine.h"

/* NULL if the ledger balances, or else the identity that it breaks. Caller frees. */
char *balance_fault(const struct machine *machine, const uint64_t values[METRIC_COUNT]);

#endif
