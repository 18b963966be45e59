linefill_library(symbols USES base PACKAGES libdw libelf capstone zlib LIBRARIES iberty)
