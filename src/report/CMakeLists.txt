linefill_library(report USES base ledger machine profile symbols PACKAGES jansson)
