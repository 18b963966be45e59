linefill_library(report USES base counters ledger machine profile symbols PACKAGES jansson)
