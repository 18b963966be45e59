linefill_library(base)
