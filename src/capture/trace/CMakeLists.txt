linefill_library(trace USES base ledger model stream PACKAGES libarchive)
