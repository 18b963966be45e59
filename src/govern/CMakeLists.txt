linefill_library(govern USES base PACKAGES jansson)
# The very files that the kernel module is built from.
target_sources(linefill_govern PRIVATE
  "${PROJECT_SOURCE_DIR}/kernel/policy.c" "${PROJECT_SOURCE_DIR}/kernel/policy_phase.c")
target_include_directories(linefill_govern PUBLIC "${PROJECT_SOURCE_DIR}")
