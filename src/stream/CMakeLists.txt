linefill_library(stream USES base)
