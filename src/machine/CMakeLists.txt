linefill_library(machine USES base ledger PACKAGES inih hwloc)
