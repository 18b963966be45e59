linefill_library(report USES base ledger profile symbols PACKAGES jansson)
