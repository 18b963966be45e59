linefill_library(model USES ledger stream)
