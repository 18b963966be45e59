linefill_library(govern USES base PACKAGES jansson)
# The very file that the kernel module is built from.
target_sources(linefill_govern PRIVATE "${PROJECT_SOURCE_DIR}/kernel/policy.c")
target_include_directories(linefill_govern PUBLIC "${PROJECT_SOURCE_DIR}")
