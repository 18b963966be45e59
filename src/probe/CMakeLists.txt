linefill_library(probe USES base machine model stream PACKAGES jansson LIBRARIES pthread)

# These loops are the instrument: they must be the same instructions in every kind of build.
set_source_files_properties(loops.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
