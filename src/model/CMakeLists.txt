linefill_library(model USES ledger stream)
file(GLOB analysis CONFIGURE_DEPENDS analysis/*.c)
target_sources(linefill_model PRIVATE ${analysis})
