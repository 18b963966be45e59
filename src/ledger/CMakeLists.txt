linefill_library(ledger)
