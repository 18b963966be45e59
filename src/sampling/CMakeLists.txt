linefill_library(sampling USES base counters ledger symbols PACKAGES capstone)
