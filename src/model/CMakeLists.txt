linefill_library(model USES ledger stream)
file(GLOB analysis CONFIGURE_DEPENDS analysis/*.c)
target_sources(linefill_model PRIVATE ${analysis})

# The general path for a miss is many small functions, which -O3 inlines.
set_source_files_properties(access.c levels.c paging.c PROPERTIES
  COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
